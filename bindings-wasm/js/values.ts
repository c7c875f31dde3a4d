// Converts the caller's values to the few kinds that the core reads. Only the core judges their types.

import { input_limit, Policy, parse_policy, refuse_large_input } from "#wasm";
import { call, callLater } from "./core.js";
import type { Exchange } from "./exchange.js";
import { isKubernetesObject, jsonOf, textOf } from "./files.js";
import { isBlob, isBytes, kindOf, POLICY_SOURCE, properties, publicCryptoKey } from "./kinds.js";

/** No argument is nested deeper, so this only ends a cycle. */
const MAX_DEPTH = 4;
/** The core refuses this value for every argument. */
const INVALID = Number.NaN;
/** Shorter input is far below the core's limit, which then need not be looked up. */
const SMALL_INPUT = 1 << 20;

const encoder = new TextEncoder();

/** This module's handle for each `Policy`, which may come from another entry of the package. */
const policies = new WeakMap<object, Policy>();

/** The bytes that an asynchronous call has copied from its arguments, and the Blobs and CryptoKeys that it is still reading. */
interface Copies {
  all: Uint8Array[];
  reads: Promise<unknown>[];
}

/** Calls a function of the core that takes and gives plain values. */
export function invoke<T>(action: (...values: unknown[]) => T, ...values: unknown[]): T {
  return call(() => action(...values.map((value) => plain(value))));
}

/** Like `invoke`, for an asynchronous call. It also takes Blobs, and what the caller changes later has no effect. */
export async function invokeLater<T>(
  action: (...values: unknown[]) => T,
  values: unknown[],
  exchange?: Exchange,
): Promise<T> {
  const copies: Copies = { all: [], reads: [] };
  try {
    const given = values.map((value) => plain(value, 0, copies));
    if (copies.reads.length) await Promise.all(copies.reads);
    return await callLater(() => action(...given), exchange);
  } finally {
    // One of them may be a private key.
    for (const bytes of copies.all) bytes.fill(0);
  }
}

export function plain(value: unknown, depth = 0, copies?: Copies): unknown {
  if (typeof value === "string") return withinLimit(value, value.length);
  if (typeof value !== "object" || value === null || value instanceof Policy) return value;
  if (depth > MAX_DEPTH) return INVALID;
  if (isBytes(value)) return copies ? keep(toBytes(value).slice(), copies) : toBytes(value);
  if (isBlob(value)) return copies ? readBlob(value, copies) : INVALID;
  if (Array.isArray(value)) return Array.from(value, (item) => plain(item, depth + 1, copies));
  const kind = kindOf(value);
  if (kind === "Date") return (value as Date).toJSON() ?? INVALID;
  if (POLICY_SOURCE in value) return handleOf(value);
  const text = kind === "Map" ? undefined : textOf(value);
  // It goes as bytes, which the core takes only for a file, and never for a name.
  if (text !== undefined) return plain(encoder.encode(text), depth, copies);
  if (kind !== "Map" && kind !== "Object") return INVALID;

  const result = new Map<string, unknown>();
  for (const [name, item] of entriesOf(value)) {
    const option = depth === 0 ? name : undefined;
    if (option === "claims" && isMapping(item)) result.set(name, claimsOf(item));
    else if (option === "password" && typeof item === "object" && item && !isBytes(item)) result.set(name, INVALID);
    else if (copies && (option === "key" || option === "publicKey") && publicCryptoKey(item)) {
      const exported = crypto.subtle.exportKey("spki", publicCryptoKey(item) as CryptoKey);
      copies.reads.push(exported.then((der) => result.set(name, new Uint8Array(der))));
    } else result.set(name, plain(option === "policy" ? policyFile(item) : item, depth + 1, copies));
  }
  return result;
}

/** A policy may be written as an object. It gets one line for each value, since an error names the line. */
export function policyFile(policy: unknown): unknown {
  const isWrittenOut =
    kindOf(policy) === "Object" && !(POLICY_SOURCE in (policy as object) || policy instanceof Policy);
  return isWrittenOut && !isKubernetesObject(policy) ? jsonOf(policy, 1) : policy;
}

/** Returns this module's handle for a `Policy`, and parses it at its first use here. */
export function handleOf(policy: { [POLICY_SOURCE]?: unknown }): Policy {
  const handle = policies.get(policy) ?? call(() => parse_policy(policy[POLICY_SOURCE]));
  policies.set(policy, handle);
  return handle;
}

export function toBytes(value: ArrayBufferView | ArrayBuffer): Uint8Array {
  const { buffer, byteOffset } = ArrayBuffer.isView(value) ? value : { buffer: value, byteOffset: 0 };
  return new Uint8Array(buffer, byteOffset, withinLimit(value, value.byteLength).byteLength);
}

/** Refuses input before it is copied, since WebAssembly memory never shrinks. */
export function withinLimit<T>(value: T, size: number): T {
  if (size > SMALL_INPUT && size > call(input_limit)) call(refuse_large_input);
  return value;
}

/** A token's payload may hold anything, and a policy can use only its plain values. */
function claimsOf(claims: object): Map<string, unknown> {
  return new Map(entriesOf(claims).filter(([, value]) => typeof value !== "object"));
}

function isMapping(value: unknown): value is object {
  return kindOf(value) === "Object" || kindOf(value) === "Map";
}

function entriesOf(mapping: object): [string, unknown][] {
  if (kindOf(mapping) !== "Map") return properties(mapping);
  return Array.from(mapping as Map<unknown, unknown>, ([name, value]) => [String(name), value]);
}

function keep(bytes: Uint8Array, copies: Copies): Uint8Array {
  copies.all.push(bytes);
  return bytes;
}

function readBlob(blob: Blob, copies: Copies): Uint8Array {
  const bytes = keep(new Uint8Array(withinLimit(blob, blob.size).size), copies);
  copies.reads.push(blob.arrayBuffer().then((content) => bytes.set(new Uint8Array(content))));
  return bytes;
}

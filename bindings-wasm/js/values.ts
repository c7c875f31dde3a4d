// Converts the caller's values to the few kinds that the core reads. Only the core judges their types.

import { input_limit, Policy } from "#wasm";
import { call } from "./core.js";
import { isBytes, kindOf, properties } from "./kinds.js";

/** No argument is nested deeper, so this only ends a cycle. */
const MAX_DEPTH = 4;
/** The core refuses this value for every argument. */
const INVALID = Number.NaN;

/** The core's handle for each `Policy`. */
export const policies = new WeakMap<object, Policy>();

/** Calls a function of the core that takes and gives plain values. */
export function invoke<T>(action: (...values: unknown[]) => T, ...values: unknown[]): T {
  return call(() => action(...values.map((value) => plain(value))));
}

export function plain(value: unknown, depth = 0): unknown {
  if (typeof value === "string") return value.slice(0, call(input_limit) + 1);
  if (typeof value !== "object" || value === null) return value;
  if (depth > MAX_DEPTH) return INVALID;
  if (isBytes(value)) return toBytes(value);
  if (Array.isArray(value)) return Array.from(value, (item) => plain(item, depth + 1));
  if (kindOf(value) === "Date") return (value as Date).toJSON() ?? INVALID;
  const policy = value instanceof Policy ? value : policies.get(value);
  if (policy) return policy.share();
  if (kindOf(value) !== "Map" && kindOf(value) !== "Object") return INVALID;
  const entries = kindOf(value) === "Map" ? [...(value as Map<unknown, unknown>)] : properties(value);
  return new Map(entries.map(([key, item]) => [String(key), plain(item, depth + 1)]));
}

/** WebAssembly memory never shrinks, and one byte past the limit is enough to be refused. */
export function toBytes(value: ArrayBufferView | ArrayBuffer): Uint8Array {
  const { buffer, byteOffset } = ArrayBuffer.isView(value) ? value : { buffer: value, byteOffset: 0 };
  return new Uint8Array(buffer, byteOffset, Math.min(value.byteLength, call(input_limit) + 1));
}

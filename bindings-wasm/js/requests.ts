// From JavaScript values to the core's requests, which are freed here so that no caller has to.

import type { Request, Requests } from "../build/csrkit_wasm.js";
import { call, host } from "./core.js";
import { InputError } from "./errors.js";

const encoder = new TextEncoder();

export function isBytes(value: unknown): value is ArrayBufferView | ArrayBuffer {
  // Not `instanceof`, which fails for a buffer from another realm, as under Jest.
  return ArrayBuffer.isView(value) || Object.prototype.toString.call(value) === "[object ArrayBuffer]";
}

export function toBytes(value: unknown, what: string): Uint8Array {
  if (typeof value !== "string" && !isBytes(value)) throw new InputError(`${what} must be a string or bytes`);
  let bytes: Uint8Array;
  if (typeof value === "string") bytes = encoder.encode(value);
  else if (ArrayBuffer.isView(value)) bytes = new Uint8Array(value.buffer, value.byteOffset, value.byteLength);
  else bytes = new Uint8Array(value);
  // WebAssembly memory never shrinks, and one byte past the limit is enough to be refused.
  return bytes.subarray(0, call((core) => core.inputLimit()) + 1);
}

/** The only request in `data`. The caller frees it. */
export function single(data: unknown): Request {
  return call(() => read(data).single());
}

export function withSingle<T>(data: unknown, action: (request: Request) => T): T {
  const request = single(data);
  try {
    return call(() => action(request));
  } finally {
    request.free();
  }
}

export function verifiedNow(request: Request): boolean {
  const proof = host().isSynchronous && request.proof();
  return Boolean(proof) && host().verify(proof) === true;
}

/** Each request of each item in turn, or the error in the place of an item that cannot be read. */
export function* each(items: unknown): Generator<Request | InputError> {
  const isList = typeof items === "object" && items !== null && !isBytes(items) && Symbol.iterator in items;
  for (const item of isList ? (items as Iterable<unknown>) : [items]) {
    const requests = orInputError(() => call(() => read(item).all()));
    if (requests instanceof InputError) {
      yield requests;
      continue;
    }
    try {
      yield* requests;
    } finally {
      for (const request of requests) request.free();
    }
  }
}

export function orInputError<T>(action: () => T): T | InputError {
  try {
    return action();
  } catch (error) {
    if (error instanceof InputError) return error;
    throw error;
  }
}

function read(data: unknown): Requests {
  if (typeof data === "string" || isBytes(data))
    return call((core) => core.Requests.fromFile(toBytes(data, "the request")));
  if (typeof data !== "object" || data === null)
    throw new InputError("the request must be a string, bytes or an object");
  let json: string;
  try {
    json = JSON.stringify(data) ?? "null";
  } catch (cause) {
    throw new InputError("the object cannot be turned into JSON", { cause });
  }
  return call((core) => core.Requests.fromObject(json));
}

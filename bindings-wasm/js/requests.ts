// From JavaScript values to the core's requests, which are freed here so that no caller has to.

import { type Request, Requests } from "../build/csrkit_wasm.js";
import { call, host } from "./core.js";
import { InputError } from "./errors.js";
import type { Results } from "./types.js";
import { isBytes, toBytes } from "./values.js";

const encoder = new TextEncoder();

/** The only request in `data`. The caller frees it. */
export function single(data: unknown): Request {
  return call(() => read(data).single());
}

/** Calls into the core with a handle, and frees it. */
export function using<H extends { free(): void }, T>(handle: H, action: (handle: H) => T): T {
  try {
    return call(() => action(handle));
  } finally {
    handle.free();
  }
}

export function verifiedNow(request: Request): boolean {
  const proof = host().isSynchronous && request.proof();
  return Boolean(proof) && host().verify(proof) === true;
}

/** The count is not enumerable, so that they compare and print as any array. */
export function newResults<T>(): Results<T> {
  return Object.defineProperty([] as T[], "skipped", { value: 0, writable: true }) as Results<T>;
}

/** Each request of each item in turn, or the error in the place of one that cannot be read. It counts other objects. */
export function* each(items: unknown, results: Results<unknown>): Generator<Request | InputError> {
  const isList = typeof items === "object" && items !== null && !isBytes(items) && Symbol.iterator in items;
  for (const item of isList ? (items as Iterable<unknown>) : [items]) {
    const requests = orInputError(() =>
      call(() => {
        const found = read(item);
        results.skipped += found.skipped();
        return found.all();
      }),
    );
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
  if (typeof data === "string") return read(encoder.encode(data));
  if (isBytes(data)) return Requests.from_file(toBytes(data));
  const wrongType = { code: "option-type", option: "data" } as const;
  if (typeof data !== "object" || data === null)
    throw new InputError("the request must be a string, bytes or an object", wrongType);
  let json: string;
  try {
    json = JSON.stringify(data) ?? "null";
  } catch (cause) {
    throw new InputError("the object cannot be turned into JSON", { ...wrongType, cause });
  }
  return Requests.from_object(json);
}

// Converts JavaScript values to the core's requests, which are freed here so that no caller has to.

import { type Request, Requests } from "#wasm";
import { call } from "./core.js";
import { InputError } from "./errors.js";
import { isBytes, isList } from "./kinds.js";
import type { Results } from "./types.js";
import { toBytes } from "./values.js";

const WRONG_TYPE = { code: "option-type", option: "data" } as const;
const encoder = new TextEncoder();

/** Returns the only request in `data`. The caller must free it. */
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

/** The count is not enumerable, so that the results compare and print as any array. */
export function newResults<T>(): Results<T> {
  return Object.defineProperty([] as T[], "skipped", { value: 0, writable: true }) as Results<T>;
}

/** Yields each request of each item, or an error for an item that cannot be read. `tally` counts other objects. */
export function* each(items: unknown, tally: { skipped: number }): Generator<Request | InputError> {
  for (const item of isList(items) ? items : [items]) {
    const requests = readItem(item, tally);
    try {
      yield* requests;
    } finally {
      for (const request of requests) if (!(request instanceof InputError)) request.free();
    }
  }
}

/** Like `each`, but reads all items at once. The caller must free the requests. */
export function readAll(items: unknown, tally: { skipped: number }): (Request | InputError)[] {
  return [...(isList(items) ? items : [items])].flatMap((item) => readItem(item, tally));
}

function readItem(item: unknown, tally: { skipped: number }): (Request | InputError)[] {
  const requests = orInputError(() =>
    call(() => {
      const found = read(item);
      tally.skipped += found.skipped();
      return found.all();
    }),
  );
  return requests instanceof InputError ? [requests] : requests;
}

export function orInputError<T>(action: () => T): T | InputError {
  try {
    return action();
  } catch (error) {
    return inputErrorAsValue(error);
  }
}

export function inputErrorAsValue(error: unknown): InputError {
  if (error instanceof InputError) return error;
  throw error;
}

function read(data: unknown): Requests {
  if (typeof data === "string") return read(encoder.encode(data));
  if (isBytes(data)) return Requests.from_file(toBytes(data));
  if (typeof data !== "object" || data === null)
    throw new InputError("the request must be a string, bytes or an object", WRONG_TYPE);
  return Requests.from_object(jsonOf(data));
}

export function jsonOf(data: unknown): string {
  try {
    return JSON.stringify(data) ?? "null";
  } catch (cause) {
    throw new InputError("the object cannot be turned into JSON", { ...WRONG_TYPE, cause });
  }
}

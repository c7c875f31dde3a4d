// Converts JavaScript values to the core's requests, which are freed here so that no caller has to.

import { type Request, Requests } from "#wasm";
import { call } from "./core.js";
import { InputError } from "./errors.js";
import { isKubernetesObject, jsonOf, textOf } from "./files.js";
import { isBlob, isBytes, isList } from "./kinds.js";
import type { Results } from "./types.js";
import { toBytes, withinLimit } from "./values.js";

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

/** Replaces a Blob, or each Blob of a list, with its bytes. It returns at once if there is none. */
export function withBlobsRead(data: unknown): unknown {
  const read = async (item: unknown): Promise<unknown> => {
    if (!isBlob(item)) return item;
    // A Blob that is past the limit is not read. Its place in a batch gets the error.
    return orInputError(() => withinLimit(item, item.size).arrayBuffer());
  };
  if (!isList(data)) return isBlob(data) ? read(data) : data;
  const items = Array.isArray(data) ? data : Array.from(data);
  return items.some(isBlob) ? Promise.all(items.map(read)) : items;
}

function read(data: unknown): Requests {
  if (typeof data === "string") return read(encoder.encode(withinLimit(data, data.length)));
  if (isBytes(data)) return Requests.from_file(toBytes(data));
  if (data instanceof InputError) throw data;
  if (isBlob(data)) throw new InputError("a Blob can be read only by a call that returns a promise", WRONG_TYPE);
  if (typeof data !== "object" || data === null)
    throw new InputError("the request must be a string, bytes or an object", WRONG_TYPE);
  // The result of `createRequest` stands for its manifest, which names the signer.
  const { manifest, pem } = data as { manifest?: object; pem?: string };
  if (pem && manifest) return read(manifest);
  const text = isKubernetesObject(data) ? undefined : textOf(data);
  if (text !== undefined) return read(text);
  const json = jsonOf(data);
  return Requests.from_object(withinLimit(json, json.length));
}

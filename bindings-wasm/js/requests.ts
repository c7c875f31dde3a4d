// Converts JavaScript values to the core's requests, which are freed here so that no caller has to.

import { runtime } from "#runtime";
import { type Request, Requests } from "#wasm";
import { call, callLater, release } from "./core.js";
import { InputError } from "./errors.js";
import { isKubernetesObject, jsonOf, textOf } from "./files.js";
import { isBlob, isBytes, isList } from "./kinds.js";
import { copyOfData } from "./snapshot.js";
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
      releaseAll(requests);
    }
  }
}

/** Like `each`, for a call that can wait. */
export async function* eachLater(items: unknown[], tally: { skipped: number }): AsyncGenerator<Request | InputError> {
  for (const item of items) {
    const requests = await callLater(() => readItem(item, tally));
    try {
      yield* requests;
    } finally {
      releaseAll(requests);
    }
  }
}

/** Frees what `readItem` has returned. */
export function releaseAll(items: (Request | InputError)[]): void {
  for (const item of items) if (!(item instanceof InputError)) release(item);
}

/** Reads a call's options and then its only request, runs the action, and frees both. */
export async function withRequest<Options extends { free(): void }, T>(
  data: unknown,
  readOptions: () => Options,
  action: (request: Request, options: Options) => T | Promise<T>,
): Promise<T> {
  let options: Options | undefined;
  let request: Request | undefined;
  try {
    // A module that loads in parts may read the input only later.
    const input = isBlob(data) ? await readIfBlob(data) : runtime.parts ? copyOfData(data) : data;
    const reading = callLater(() => {
      options ??= readOptions();
      request = single(input);
    });
    if (reading) await reading;
    return await action(request as Request, options as Options);
  } finally {
    release(request, options);
  }
}

/** Reads one item of a batch. The caller must free the requests. */
export function readItem(item: unknown, tally: { skipped: number }): (Request | InputError)[] {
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

/** Returns the items of a batch, with the bytes of each Blob in its place. It returns at once if there is no Blob. */
export function itemsOf(items: unknown): unknown[] | Promise<unknown[]> {
  const all = isList(items) ? Array.from(items) : [items];
  return all.some(isBlob) ? Promise.all(all.map(readIfBlob)) : all;
}

/** A Blob that is past the limit is not read, and its error takes its place. */
export function readIfBlob(item: unknown): unknown {
  return isBlob(item) ? orInputError(() => withinLimit(item, item.size).arrayBuffer()) : item;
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

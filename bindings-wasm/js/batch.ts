// Checks many requests while the runtime verifies their signatures.

import * as core from "#wasm";
import { call, callLater, release } from "./core.js";
import { InputError } from "./errors.js";
import type { CheckOptions, Report } from "./generated.js";
import { inputErrorAsValue, itemsOf, readItem, releaseAll } from "./requests.js";
import { plain } from "./values.js";

/** This many verifications at once keep the runtime's threads busy. */
const VERIFY_CONCURRENCY = 64;

/** The caller must free the handle. */
export function readOptions(options: CheckOptions | undefined): core.CheckOptions {
  return call(() => new core.CheckOptions(plain(options)));
}

/** Yields each request's result in order. `tally` counts other objects. */
export async function* checkInOrder(
  items: unknown,
  options: CheckOptions | undefined,
  tally: { skipped: number },
): AsyncGenerator<Report | InputError> {
  const all: (core.Request | InputError)[] = [];
  const running: Promise<Report | InputError>[] = [];
  const list = itemsOf(items);
  const given = await callLater(() => readOptions(options));
  const check = async (item: core.Request | InputError): Promise<Report | InputError> =>
    item instanceof InputError ? item : callLater(() => item.check(given));
  try {
    for (const item of await list) {
      for (const request of await callLater(() => readItem(item, tally))) all.push(request);
    }
    for (const item of all) {
      running.push(check(item).catch(inputErrorAsValue));
      if (running.length > VERIFY_CONCURRENCY) yield await (running.shift() as Promise<Report | InputError>);
    }
    while (running.length) yield await (running.shift() as Promise<Report | InputError>);
  } finally {
    // If the caller has stopped early, a check may still have to run again.
    await Promise.allSettled(running);
    releaseAll(all);
    release(given);
  }
}

// Has the host verify a request's signature, before the core judges it or while it does.

import { host } from "#runtime";
import * as core from "#wasm";
import { call } from "./core.js";
import { InputError } from "./errors.js";
import type { CheckOptions, Report } from "./generated.js";
import type { Host } from "./host.js";
import { orInputError, readAll } from "./requests.js";
import { plain } from "./values.js";

/** This many verifications at once keep the host's threads busy. */
const VERIFY_CONCURRENCY = 64;

interface Checked {
  result: Report | InputError;
  /** Whether the host has verified its signature, or there was none to verify. */
  isVerified: boolean;
}

/** The core takes this as `verified` in a synchronous call. */
export const verifiedNow: Host["verify"] | false = host.isSynchronous && host.verify;

/** Says whether the host has verified the signature. It is also true if there is nothing to verify. */
export async function verifiedLater(request: core.Request): Promise<boolean> {
  const proof = request.proof();
  return proof === null || (proof !== false && host.verify(proof));
}

/** The caller must free the handle. */
export function readOptions(options: CheckOptions | undefined): core.CheckOptions {
  return call(() => new core.CheckOptions(plain(options)));
}

/** Yields each request's result in order, while the host verifies the next ones. `tally` counts other objects. */
export async function* checkInOrder(
  items: unknown,
  options: CheckOptions | undefined,
  tally: { skipped: number },
): AsyncGenerator<Checked> {
  const given = readOptions(options);
  let all: (core.Request | InputError)[] = [];
  try {
    all = readAll(items, tally);
    const verify = (item?: core.Request | InputError): Promise<boolean> | boolean =>
      !item || item instanceof InputError || verifiedLater(item);
    const answers = all.slice(0, VERIFY_CONCURRENCY).map(verify);
    for (const [index, item] of all.entries()) {
      answers.push(verify(all[index + VERIFY_CONCURRENCY]));
      const isVerified = (await answers[index]) === true;
      const result = item instanceof InputError ? item : orInputError(() => call(() => item.check(given, isVerified)));
      yield { result, isVerified };
    }
  } finally {
    for (const handle of [given, ...all]) if (!(handle instanceof InputError)) handle.free();
  }
}

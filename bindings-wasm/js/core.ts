// Starts the WebAssembly, and calls into it.

import { runtime } from "#runtime";
import * as wasm from "#wasm";
import { AuthorityError, InputError, type InputErrorDetails, Refused } from "./errors.js";
import { Exchange } from "./exchange.js";
import type { Report } from "./generated.js";
import { loadPartFor, setInstance } from "./parts.js";
import { takeFailure } from "./runtime-crypto.js";

/** The plain object that the Rust half throws. */
interface Thrown {
  input?: InputErrorDetails & { message: string; isAuthority: boolean; transient: boolean };
  refused?: { message: string; report: Report };
}

let isStarted = false;
if (runtime.startsAtImport) start(runtime.module());

export function start(module: object): void {
  setInstance(wasm.initSync({ module: module as wasm.SyncInitInput }));
  isStarted = true;
}

/** Calls into the core, and turns what it throws into the public errors. */
export function call<T>(action: () => T): T {
  // It does not start at import, so that a Content-Security-Policy fails this call and not the whole app.
  if (!isStarted) start(runtime.module());
  let result: T;
  try {
    result = action();
  } catch (thrown) {
    throw takeFailure() ?? toError(thrown);
  }
  const failure = takeFailure();
  if (failure) throw failure;
  return result;
}

/** Like `call`, but the core may wait for the runtime or for a part of itself. The action then runs several times. */
export function callLater<T>(action: () => T, exchange = new Exchange()): T | Promise<T> {
  return exchange.run(() => {
    try {
      return call(action);
    } catch (error) {
      const part = loadPartFor(error);
      if (part) exchange.runAgainAfter(part);
      throw error;
    }
  });
}

/** Frees handles that were used in `callLater`. */
export function release(...handles: ({ free(): void } | undefined)[]): void {
  for (const handle of handles) {
    try {
      handle?.free();
    } catch {
      // A call that had to wait for a part has left it borrowed.
    }
  }
}

function toError(thrown: unknown): unknown {
  const { input, refused } = (thrown ?? {}) as Thrown;
  if (refused) return new Refused(refused.message, refused.report);
  if (!input) return thrown;
  return input.isAuthority ? new AuthorityError(input.message, input) : new InputError(input.message, input);
}

// Starts the WebAssembly, and calls into it.

import { compiled } from "#runtime";
import * as wasm from "#wasm";
import { AuthorityError, InputError, type InputErrorDetails, Refused } from "./errors.js";
import type { Report } from "./generated.js";

/** The plain object that the Rust half throws. */
interface Thrown {
  input?: InputErrorDetails & { message: string; isAuthority: boolean; transient: boolean };
  refused?: { message: string; report: Report };
}

let isStarted = false;

export function start(module: object): void {
  wasm.initSync({ module: module as wasm.SyncInitInput });
  isStarted = true;
}

/** Calls into the core, and turns what it throws into the public errors. */
export function call<T>(action: () => T): T {
  // It does not start at import, so that a Content-Security-Policy fails this call and not the whole app.
  if (!isStarted) start(compiled());
  try {
    return action();
  } catch (thrown) {
    const { input, refused } = (thrown ?? {}) as Thrown;
    if (refused) throw new Refused(refused.message, refused.report);
    if (!input) throw thrown;
    throw input.isAuthority ? new AuthorityError(input.message, input) : new InputError(input.message, input);
  }
}

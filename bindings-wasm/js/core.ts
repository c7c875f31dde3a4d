// The way into the WebAssembly.

import { compiled } from "#runtime";
import * as wasm from "#wasm";
import { AuthorityError, InputError, type InputErrorDetails, Refused } from "./errors.js";
import type { Report } from "./generated.js";

/** The plain object that the Rust half throws. */
interface Thrown {
  fault?: InputErrorDetails & { message: string; isAuthority: boolean; transient: boolean };
  refused?: { message: string; report: Report };
}

let isStarted = false;

export function start(module: object): void {
  wasm.initSync({ module: module as wasm.SyncInitInput });
  isStarted = true;
}

/** Calls into the core, and turns what it throws into the public errors. */
export function call<T>(action: () => T): T {
  // Not at import, so that a Content-Security-Policy fails this call and not the whole app.
  if (!isStarted) start(compiled());
  try {
    return action();
  } catch (thrown) {
    const { fault, refused } = (thrown ?? {}) as Thrown;
    if (refused) throw new Refused(refused.message, refused.report);
    if (!fault) throw thrown;
    throw fault.isAuthority ? new AuthorityError(fault.message, fault) : new InputError(fault.message, fault);
  }
}

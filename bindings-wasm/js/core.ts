// The way into the WebAssembly.

import * as wasm from "../build/csrkit_wasm.js";
import { AuthorityError, InputError, type InputErrorDetails, Refused } from "./errors.js";
import type { Report } from "./generated.js";
import type { Host } from "./host.js";

/** The plain object that the Rust half throws. */
interface Thrown {
  fault?: InputErrorDetails & { message: string; isAuthority: boolean; transient: boolean };
  refused?: { message: string; report: Report };
}

let currentHost: Host | undefined;

export function start(module: object, host: Host): void {
  wasm.initSync({ module: module as wasm.SyncInitInput });
  currentHost = host;
}

export function host(): Host {
  if (!currentHost) throw new InputError("csrkit/slim has not been started: call init(wasm) first");
  return currentHost;
}

/** Calls into the core, and turns what it throws into the public errors. */
export function call<T>(action: () => T): T {
  host();
  try {
    return action();
  } catch (thrown) {
    const { fault, refused } = (thrown ?? {}) as Thrown;
    if (refused) throw new Refused(refused.message, refused.report);
    if (!fault) throw thrown;
    throw fault.isAuthority ? new AuthorityError(fault.message, fault) : new InputError(fault.message, fault);
  }
}

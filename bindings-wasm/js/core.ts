// The way into the WebAssembly.

import * as wasm from "../build/csrkit_wasm.js";
import { InputError, Refused } from "./errors.js";
import type { Host } from "./host.js";
import type { Report } from "./types.js";

/** The plain object that the Rust half throws. */
export interface Thrown {
  inputError?: string;
  refused?: { message: string; report: Report; manifest: string | null };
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
export function call<T>(action: (core: typeof wasm) => T): T {
  host();
  try {
    return action(wasm);
  } catch (thrown) {
    const { inputError, refused } = thrown as Thrown;
    if (refused) throw new Refused(refused.message, refused.report);
    throw inputError === undefined ? thrown : new InputError(inputError);
  }
}

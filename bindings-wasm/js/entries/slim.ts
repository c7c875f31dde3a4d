import { start } from "../core.js";

/** Starts the package with `csrkit/csrkit.wasm`, as bytes or as a `WebAssembly.Module`. */
export function init(wasm: object): void {
  start(wasm);
}

export * from "../index.js";

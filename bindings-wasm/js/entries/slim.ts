import { start } from "../core.js";
import { webCrypto } from "../host-web.js";

/** Starts the package with `csrkit/csrkit.wasm`, as bytes or as a `WebAssembly.Module`. */
export function init(wasm: object): void {
  start(wasm, webCrypto);
}

export * from "../index.js";

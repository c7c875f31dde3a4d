// The runtime for an entry that starts the WebAssembly itself.

import { InputError } from "../errors.js";

export { webCrypto as host } from "../host-web.js";

export function compiled(): object {
  throw new InputError("csrkit/slim has not been started: call init(wasm) first");
}

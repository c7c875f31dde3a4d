// The runtime for an entry that starts the WebAssembly itself.

import { InputError } from "../errors.js";
import { webCrypto } from "../host-web.js";
import type { Runtime } from "../runtime.js";

export const runtime: Runtime = {
  host: webCrypto,
  module() {
    throw new InputError("csrkit/slim has not been started: call init(wasm) first");
  },
};

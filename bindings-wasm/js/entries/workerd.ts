// workerd refuses to compile bytes, and hands over an imported file compiled.

import { start } from "../core.js";
import { webCrypto } from "../host-web.js";
import compiled from "./csrkit.wasm";

start(compiled, webCrypto);

export * from "../index.js";

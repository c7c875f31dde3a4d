// Inlined bytes, unlike a file beside the script, survive being bundled into a server.

import { Buffer } from "node:buffer";
import base64 from "../../build/base64.js";
import { start } from "../core.js";
import { nodeCrypto } from "../host-node.js";

start(Buffer.from(base64, "base64"), nodeCrypto);

export * from "../index.js";

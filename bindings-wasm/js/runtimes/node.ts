// Inlined bytes, unlike a file beside the script, survive being bundled into a server.

import { Buffer } from "node:buffer";
import base64 from "#base64";
import { nodeCrypto } from "../host-node.js";
import type { Runtime } from "../runtime.js";

export const runtime: Runtime = { host: nodeCrypto, module: () => Buffer.from(base64, "base64") };

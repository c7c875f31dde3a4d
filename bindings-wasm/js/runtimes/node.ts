// Inlined bytes, unlike a file beside the script, survive being bundled into a server.

import { Buffer } from "node:buffer";
import base64 from "#base64";

export { nodeCrypto as host } from "../host-node.js";

export function compiled(): object {
  return Buffer.from(base64, "base64");
}

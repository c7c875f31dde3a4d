// Inlined bytes are the one form that every bundler, and no bundler, loads without help.

import base64 from "#base64";
import { fromBase64 } from "../base64.js";

export { webCrypto as host } from "../host-web.js";

export function compiled(): object {
  return fromBase64(base64);
}

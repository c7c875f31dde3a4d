// Inlined bytes are the one form that every bundler, and no bundler, loads without help.

import { gunzipSync } from "fflate";
import gzipped from "#base64";
import { fromBase64 } from "../base64.js";

export { webCrypto as host } from "../host-web.js";

/** The calls are synchronous, and the browser's own DecompressionStream is not. */
export function compiled(): object {
  return gunzipSync(fromBase64(gzipped));
}

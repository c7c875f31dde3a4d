// Inlined bytes are the one form that every bundler, and no bundler, loads without help.

import { gunzipSync } from "fflate";
import gzipped from "#base64";
import { fromBase64 } from "../base64.js";
import { webCrypto } from "../host-web.js";
import type { Runtime } from "../runtime.js";

/** Some calls are synchronous, and the browser's own DecompressionStream is not. */
export function unpack(base64: string): Uint8Array<ArrayBuffer> {
  return gunzipSync(fromBase64(base64)) as Uint8Array<ArrayBuffer>;
}

export const runtime: Runtime = { host: webCrypto, module: () => unpack(gzipped) };

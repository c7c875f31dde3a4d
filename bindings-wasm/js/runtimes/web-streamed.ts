// csrkit/check in a page. It has no synchronous call, so the browser can unpack it, which saves the code to do that.

import gzipped from "#base64";
import { fromBase64 } from "../base64.js";
import { webCrypto } from "../host-web.js";
import type { Runtime } from "../runtime.js";

let compiled: WebAssembly.Module | undefined;
let compiling: Promise<void> | undefined;

/** Every call must wait for this. */
export function ready(): Promise<void> {
  compiling ??= unpack(gzipped).then(async (bytes) => {
    compiled = await WebAssembly.compile(bytes);
  });
  return compiling;
}

async function unpack(base64: string): Promise<Uint8Array<ArrayBuffer>> {
  const stream = new Blob([fromBase64(base64)]).stream().pipeThrough(new DecompressionStream("gzip"));
  return new Uint8Array(await new Response(stream).arrayBuffer());
}

export const runtime: Runtime = {
  host: webCrypto,
  module: () => compiled as WebAssembly.Module,
  parts: [async () => unpack((await import("#part-1")).default), async () => unpack((await import("#part-2")).default)],
};

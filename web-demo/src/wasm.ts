// The whole core, compiled once for this thread and for the workers.

import gzipped from "virtual:gzipped-core";
import { init } from "csrkit/slim";

const binary = atob(gzipped);
const bytes = new Uint8Array(binary.length);
for (let i = 0; i < bytes.length; i++) bytes[i] = binary.charCodeAt(i);
const unpacked = new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip")));

export const core = await WebAssembly.compile(await unpacked.arrayBuffer());
init(core);

// csrkit/check falls back on this module in place of its own copy.
export { check } from "csrkit/slim";

import { readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { gzipSync } from "node:zlib";
import { defineConfig } from "vite";

const CORE = "virtual:gzipped-core";

/** The WebAssembly is inlined, so that the page needs no permission to connect anywhere. */
const inlinedCore = {
  name: "inlined-core",
  resolveId: (id) => (id === CORE ? id : null),
  load(id) {
    if (id !== CORE) return null;
    const wasm = readFileSync(new URL(import.meta.resolve("csrkit/csrkit.wasm")));
    return `export default "${gzipSync(wasm, { level: 9 }).toString("base64")}";`;
  },
};

export default defineConfig({
  // Relative, so that the page works from any sub-path.
  base: "./",
  plugins: [inlinedCore],
  // That is csrkit/check's way to the whole package, which the page has already.
  resolve: { alias: { "./web.js": fileURLToPath(new URL("src/wasm.ts", import.meta.url)) } },
  build: { outDir: "../dist/demo", emptyOutDir: true, chunkSizeWarningLimit: 3000, modulePreload: false },
});

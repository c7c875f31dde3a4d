import { defineConfig } from "vite";

export default defineConfig({
  // Relative, so that the page works from any sub-path.
  base: "./",
  // The WebAssembly is inlined, so that the page needs no permission to connect anywhere.
  assetsInclude: ["**/*.wasm"],
  build: { outDir: "../dist/demo", emptyOutDir: true, chunkSizeWarningLimit: 3000, modulePreload: false },
});

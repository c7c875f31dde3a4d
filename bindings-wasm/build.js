// Turns js/ and the two compiled modules, whose paths are the arguments, into the package's dist/.

import { execFileSync } from "node:child_process";
import { cpSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { resolve } from "node:path";
import { gzipAsync } from "@gfx/zopfli";
import { build } from "esbuild";

const run = (program, ...args) => execFileSync(program, args, { stdio: "inherit" });
const [full, small] = process.argv.slice(2);
process.chdir(import.meta.dirname);
for (const folder of ["build", "dist"]) rmSync(folder, { recursive: true, force: true });

/** Writes the module's glue to build/NAME, and returns its bytes. */
function bind(compiled, name) {
  run(
    "wasm-bindgen",
    compiled,
    "--target=web",
    "--omit-default-module-path",
    `--out-dir=build/${name}`,
    "--out-name=csrkit_wasm",
  );
  const path = `build/${name}/csrkit_wasm_bg.wasm`;
  // Functions with like names have like code, and compress better side by side.
  run("wasm-opt", path, "-Oz", "--reorder-functions-by-name", "--strip-debug", "--strip-producers", "-o", path);
  return readFileSync(path);
}

/**
 * Bundles one file, and returns the names that it exports. `inside` maps an import to a file to put in, and `beside` to
 * another file of dist/. The errors are always beside, so that all entries share their classes.
 */
async function bundle(entry, name, { inside = {}, beside = {} } = {}) {
  const isCommonJs = name.endsWith(".cjs");
  const errors = entry === "errors" ? {} : { errors: isCommonJs ? "./errors.cjs" : "./errors.js" };
  const place = ({ path }) => {
    const key = path.endsWith("/errors.js") ? "errors" : path;
    if (inside[key]) return { path: resolve(inside[key]) };
    return { path: { ...beside, ...errors }[key], external: true };
  };
  const { metafile } = await build({
    absWorkingDir: process.cwd(),
    entryPoints: [`js/${entry}.ts`],
    outfile: `dist/${name}`,
    bundle: true,
    metafile: true,
    minify: name === "small.js",
    target: "es2022",
    format: isCommonJs ? "cjs" : "esm",
    external: ["node:*", "*.wasm"],
    // jsdom hides these two.
    banner: { js: isCommonJs ? '"use strict";\nconst { TextDecoder, TextEncoder } = require("node:util");' : "" },
    plugins: [{ name: "places", setup: ({ onResolve }) => onResolve({ filter: /^#|\/errors\.js$/ }, place) }],
  });
  return metafile.outputs[`dist/${name}`].exports;
}

/** For Node also as CommonJS, and as a module that passes that on, so that `import` and `require` share one copy. */
async function bundleForNode(entry, name, places) {
  const names = await bundle(entry, `${name}.js`, places(".js"));
  await bundle(entry, `${name}.cjs`, places(".cjs"));
  writeFileSync(`dist/${name}.mjs`, `import all from "./${name}.cjs";\nexport const { ${names.join(", ")} } = all;\n`);
}

const inlined = (bytes) => `export default "${bytes.toString("base64")}";\n`;
// A server's gzip cannot win back what base64 adds to plain bytes, so a page gets them compressed first.
const packed = async (bytes, numiterations) => inlined(Buffer.from(await gzipAsync(bytes, { numiterations })));
const wasm = bind(full, "full");
writeFileSync("build/small.js", await packed(bind(small, "small"), 5));
const on = (runtime, size = "full") => ({
  "#runtime": `js/runtimes/${runtime}.ts`,
  "#wasm": `build/${size}/csrkit_wasm.js`,
});

await bundleForNode("errors", "errors", () => ({}));
writeFileSync("dist/csrkit.wasm", wasm);
writeFileSync("dist/base64.js", inlined(wasm));
writeFileSync("dist/gzipped.js", await packed(wasm, 1));
// Node reads a long string several times as fast from JSON as from a script.
writeFileSync("dist/base64.json", JSON.stringify(wasm.toString("base64")));
await bundleForNode("index", "node", (ending) => ({
  inside: on("node"),
  beside: { "#base64": ending === ".cjs" ? "./base64.json" : "./base64.js" },
}));
await bundleForNode("entries/slim", "slim", () => ({ inside: on("given") }));
await bundleForNode("entries/check", "check", () => ({ beside: { "#full": "csrkit" } }));
await bundle("index", "web.js", { inside: on("web"), beside: { "#base64": "./gzipped.js" } });
await bundle("entries/workerd", "workerd.js", { inside: on("given") });
await bundle("entries/small", "small.js", { inside: { ...on("given", "small"), "#base64": "build/small.js" } });
await bundle("entries/check-web", "check-web.js", { beside: { "#small": "./small.js", "#full": "./web.js" } });

for (const name of readdirSync("..").filter((name) => name.startsWith("LICENSE"))) cpSync(`../${name}`, `dist/${name}`);
cpSync("../node_modules/fflate/LICENSE", "dist/LICENSE-fflate");
run("../node_modules/.bin/tsc");
cpSync("dist/types", "dist/types-cjs", { recursive: true });
writeFileSync("dist/types-cjs/package.json", '{ "type": "commonjs" }\n');

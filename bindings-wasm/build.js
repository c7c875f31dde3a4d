// Turns js/ and the three compiled modules into the package's dist/. The argument is the folder that has the modules.

import { execFileSync } from "node:child_process";
import { cpSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { resolve } from "node:path";
import { gzipAsync } from "@gfx/zopfli";
import { build } from "esbuild";

const run = (program, ...args) => execFileSync(program, args, { stdio: "inherit" });
const modules = resolve(process.argv[2]);
process.chdir(import.meta.dirname);
for (const folder of ["build", "dist"]) rmSync(folder, { recursive: true, force: true });

/** Writes a module's glue to build/NAME, and the module to dist/ in each form that a runtime loads. */
async function bind(name, file) {
  const glue = [`--out-dir=build/${name}`, "--out-name=csrkit_wasm", "--target=web", "--omit-default-module-path"];
  run("wasm-bindgen", `${modules}/${name}.wasm`, ...glue);
  const path = `build/${name}/csrkit_wasm_bg.wasm`;
  // Functions with like names have like code, and compress better side by side.
  const passes = ["--zero-filled-memory", "-Oz", "--reorder-functions-by-name", "--strip-debug", "--strip-producers"];
  run("wasm-opt", path, ...passes, "-o", path);

  const wasm = readFileSync(path);
  const inlined = (bytes) => `export default "${Buffer.from(bytes).toString("base64")}";\n`;
  writeFileSync(`dist/${file}.wasm`, wasm);
  writeFileSync(`dist/${file}-base64.js`, inlined(wasm));
  // Node reads a long string several times as fast from JSON as from a script.
  writeFileSync(`dist/${file}-base64.json`, JSON.stringify(wasm.toString("base64")));
  // A server's gzip cannot win back what base64 adds to plain bytes, so a page gets them compressed first.
  writeFileSync(`dist/${file}-gzipped.js`, inlined(await gzipAsync(wasm, { numiterations: name === "full" ? 1 : 5 })));
}

/**
 * Bundles one file, and returns the names that it exports. `inside` maps an import to a file to put in, and `beside` to
 * another file of dist/. The errors are always beside, so that all entries share their classes.
 */
async function bundle(entry, name, { inside = {}, beside = {}, inject = [] } = {}) {
  const isCommonJs = name.endsWith(".cjs");
  const errors = entry === "errors" ? {} : { errors: isCommonJs ? "./errors.cjs" : "./errors.js" };
  const place = ({ path }) => {
    const key = path.endsWith("/errors.js") ? "errors" : path;
    if (inside[key]) return { path: resolve(inside[key]) };
    return { path: { ...beside, ...errors }[key], external: true };
  };
  const setup = ({ onResolve, onLoad }) => {
    onResolve({ filter: /^#|\/errors\.js$/ }, place);
    if (!isCommonJs) return;
    onResolve({ filter: /^node:/, namespace: "file" }, ({ path }) => ({ path, namespace: "builtin" }));
    onLoad({ filter: /./, namespace: "builtin" }, ({ path }) => ({ contents: `module.exports = ${builtin(path)};` }));
  };
  // jsdom hides these two.
  const textCoders = `"use strict";\nconst { TextDecoder, TextEncoder } = ${builtin("node:util")};`;
  const { metafile } = await build({
    absWorkingDir: process.cwd(),
    entryPoints: [`js/${entry}.ts`],
    outfile: `dist/${name}`,
    inject,
    bundle: true,
    metafile: true,
    target: "es2022",
    format: isCommonJs ? "cjs" : "esm",
    external: ["node:*"],
    banner: { js: isCommonJs && entry !== "errors" ? textCoders : "" },
    plugins: [{ name: "places", setup }],
  });
  return metafile.outputs[`dist/${name}`].exports;
}

/** A user's bundler may turn our CommonJS into a module, where `require` fails. Node 20.16 has another way. */
function builtin(name) {
  return `(process.getBuiltinModule?.("${name}") ?? require("${name}"))`;
}

/** For Node also as CommonJS, and as a module that passes that on, so that `import` and `require` share one copy. */
async function bundleForNode(entry, name, places) {
  const names = await bundle(entry, `${name}.js`, places(".js"));
  await bundle(entry, `${name}.cjs`, places(".json"));
  writeFileSync(`dist/${name}.mjs`, `import all from "./${name}.cjs";\nexport const { ${names.join(", ")} } = all;\n`);
}

function on(runtime, module) {
  return {
    "#runtime": `js/runtimes/${runtime}.ts`,
    "#wasm": `build/${module}/csrkit_wasm.js`,
    "#crypto": "js/runtime-crypto.ts",
  };
}

await bundleForNode("errors", "errors", () => ({}));
for (const { module, file, entry, names } of [
  { module: "full", file: "csrkit", entry: "index", names: ["node", "web", "workerd"] },
  { module: "sign", file: "csrkit-sign", entry: "entries/sign", names: ["sign", "sign-web", "sign-workerd"] },
  { module: "check", file: "csrkit-check", entry: "entries/check", names: ["check", "check-lazy", "check-workerd"] },
]) {
  const [node, web, workerd] = names;
  await bind(module, file);
  const inNode = (ending) => ({ inside: on("node", module), beside: { "#base64": `./${file}-base64${ending}` } });
  await bundleForNode(entry, node, inNode);
  const inPage = { inside: on("web", module), beside: { "#base64": `./${file}-gzipped.js` } };
  await bundle(module === "check" ? "entries/check-lazy" : entry, `${web}.js`, inPage);
  const inWorker = { inside: on("workerd", module), beside: { "#module": `./${file}.wasm` } };
  await bundle(entry, `${workerd}.js`, { ...inWorker, inject: ["js/start-now.ts"] });
}
await bundleForNode("entries/slim", "slim", () => ({ inside: on("given", "full") }));
await bundle("entries/check-web", "check-web.js", { beside: { "#small": "./check-lazy.js", "#full": "./web.js" } });

for (const name of readdirSync("..").filter((name) => name.startsWith("LICENSE"))) cpSync(`../${name}`, `dist/${name}`);
cpSync("../node_modules/fflate/LICENSE", "dist/LICENSE-fflate");
run("../node_modules/.bin/tsc");
cpSync("dist/types", "dist/types-cjs", { recursive: true });
writeFileSync("dist/types-cjs/package.json", '{ "type": "commonjs" }\n');

// Turns js/ and the compiled modules into the package's dist/. The argument is the folder that has the modules.

import { execFile, execFileSync } from "node:child_process";
import { cpSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { resolve } from "node:path";
import { promisify } from "node:util";
import { gzipAsync } from "@gfx/zopfli";
import { build } from "esbuild";
import { split } from "./split.js";

const run = (program, ...args) => execFileSync(program, args, { stdio: "inherit" });
const modules = resolve(process.argv[2]);
process.chdir(import.meta.dirname);
for (const folder of ["build", "dist"]) rmSync(folder, { recursive: true, force: true });

// The glue copies ASCII one character at a time, which takes longer than parsing it. Text that fits its length is ASCII.
const SLOW_COPY = "let offset = 0;";
const FAST_COPY =
  "let offset = len > 128 && cachedTextEncoder.encodeInto(arg, mem.subarray(ptr, ptr + len)).read === len ? len : 0;";

/** Writes a module's glue to build/NAME, and returns the path of the module that goes with it. */
function bind(name) {
  const glue = [`--out-dir=build/${name}`, "--out-name=csrkit_wasm", "--target=web", "--omit-default-module-path"];
  run("wasm-bindgen", `${modules}/${name}.wasm`, ...glue);
  const script = `build/${name}/csrkit_wasm.js`;
  // It lists an imported module once for each of its functions, and every user's bundler would warn of the repeats.
  const text = readFileSync(script, "utf8").replace(/("#crypto": \w+,)(\s+"#crypto": \w+,)+/, "$1");
  if (text.split(SLOW_COPY).length !== 2) throw new Error("wasm-bindgen's glue copies text in another way now");
  writeFileSync(script, text.replace(SLOW_COPY, FAST_COPY));
  return `build/${name}/csrkit_wasm_bg.wasm`;
}

async function optimize(path) {
  // Functions with like names have like code, and compress better side by side.
  const passes = [
    "--zero-filled-memory",
    "--low-memory-unused",
    "-Oz",
    "-Oz",
    "--reorder-functions-by-name",
    "--strip-debug",
    "--strip-producers",
  ];
  await promisify(execFile)("wasm-opt", [path, ...passes, "-o", `${path}.optimized`]);
  return readFileSync(`${path}.optimized`);
}

const inlined = (bytes) => `export default "${Buffer.from(bytes).toString("base64")}";\n`;

function writeForNode(file, wasm) {
  writeFileSync(`dist/${file}-base64.js`, inlined(wasm));
  // Node reads a long string several times as fast from JSON as from a script.
  writeFileSync(`dist/${file}-base64.json`, JSON.stringify(wasm.toString("base64")));
}

/** A server's gzip cannot win back what base64 adds to plain bytes, so a page gets them compressed first. */
async function writeForPage(file, wasm) {
  writeFileSync(`dist/${file}-gzipped.js`, inlined(await gzipAsync(wasm, { numiterations: 5 })));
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
  // Node searches all of a CommonJS file that is imported for its exports, so a short one stands in between.
  writeFileSync(`dist/${name}-import.cjs`, `exports.all = require("./${name}.cjs");\n`);
  const exported = `export const { ${names.join(", ")} } = commonJs.all;`;
  writeFileSync(`dist/${name}.mjs`, `import commonJs from "./${name}-import.cjs";\n${exported}\n`);
}

function on(runtime, module) {
  return {
    "#runtime": `js/runtimes/${runtime}.ts`,
    "#wasm": `build/${module}/csrkit_wasm.js`,
    "#crypto": "js/runtime-crypto.ts",
  };
}

function inNode(module, file) {
  return (ending) => ({ inside: on("node", module), beside: { "#base64": `./${file}-base64${ending}` } });
}

function inWorker(module, file) {
  return { inside: on("workerd", module), beside: { "#module": `./${file}.wasm` } };
}

async function buildWholePackage() {
  const [forNode, small] = await Promise.all([optimize(bind("node")), optimize(bind("full"))]);
  writeForNode("csrkit", forNode);
  await writeForPage("csrkit", small);
  writeFileSync("dist/csrkit.wasm", small);
  await bundleForNode("index", "node", inNode("node", "csrkit"));
  await bundle("index", "web.js", { inside: on("web", "full"), beside: { "#base64": "./csrkit-gzipped.js" } });
  await bundle("index", "workerd.js", inWorker("full", "csrkit"));
  await bundleForNode("entries/slim", "slim", () => ({ inside: on("given", "full") }));
}

/** Only a page loads the module in parts. A Worker is uploaded and started as a whole. */
async function buildSmallEntry(name, pageEntry, pageRuntime, pageFile) {
  const [file, path] = [`csrkit-${name}`, bind(name)];
  const [whole, ...pieces] = await Promise.all([path, ...split(name, path)].map(optimize));
  writeForNode(file, whole);
  writeFileSync(`dist/${file}.wasm`, whole);
  const beside = {};
  for (const [index, piece] of pieces.entries()) {
    await writeForPage(`${file}-${index}`, piece);
    beside[index ? `#part-${index}` : "#base64"] = `./${file}-${index}-gzipped.js`;
  }
  await bundleForNode(`entries/${name}`, name, inNode(name, file));
  await bundle(`entries/${name}`, `${name}-workerd.js`, inWorker(name, file));
  await bundle(`entries/${pageEntry}`, pageFile, { inside: on(pageRuntime, name), beside });
}

await bundleForNode("errors", "errors", () => ({}));
await buildWholePackage();
await buildSmallEntry("sign", "sign", "web-parts", "sign-web.js");
await buildSmallEntry("check", "check-lazy", "web-streamed", "check-lazy.js");
await bundle("entries/check-web", "check-web.js", { beside: { "#small": "./check-lazy.js", "#full": "./web.js" } });

for (const name of readdirSync("..").filter((name) => name.startsWith("LICENSE"))) cpSync(`../${name}`, `dist/${name}`);
cpSync("../node_modules/fflate/LICENSE", "dist/LICENSE-fflate");
run("../node_modules/.bin/tsc");
cpSync("dist/types", "dist/types-cjs", { recursive: true });
writeFileSync("dist/types-cjs/package.json", '{ "type": "commonjs" }\n');

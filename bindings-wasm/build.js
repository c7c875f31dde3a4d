// Turns the compiled WebAssembly, whose path is the argument, and js/ into the package's dist/.

import { execFileSync } from "node:child_process";
import { cpSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { build } from "esbuild";

const run = (program, ...args) => execFileSync(program, args, { stdio: "inherit" });
const [compiled] = process.argv.slice(2);
process.chdir(import.meta.dirname);
for (const folder of ["build", "dist"]) rmSync(folder, { recursive: true, force: true });

run("wasm-bindgen", compiled, "--target=web", "--omit-default-module-path", "--out-dir=build");
const bytes = "build/csrkit_wasm_bg.wasm";
run("wasm-opt", bytes, "-Oz", "--strip-debug", "--strip-producers", "-o", bytes);
cpSync(bytes, "dist/csrkit.wasm");
for (const name of readdirSync("..").filter((name) => name.startsWith("LICENSE"))) cpSync(`../${name}`, `dist/${name}`);
writeFileSync("build/base64.js", `export default "${readFileSync(bytes).toString("base64")}";\n`);
writeFileSync("build/base64.d.ts", "declare const base64: string;\nexport default base64;\n");

const common = {
  absWorkingDir: process.cwd(),
  bundle: true,
  outdir: "dist",
  target: "es2022",
  external: ["node:*", "*.wasm"],
};
const entries = (...names) => names.map((name) => `js/entries/${name}.ts`);
await build({ ...common, entryPoints: entries("node", "web", "workerd", "slim"), format: "esm", splitting: true });
await build({ ...common, entryPoints: entries("node", "slim"), format: "cjs", outExtension: { ".js": ".cjs" } });

run("../node_modules/.bin/tsc");
cpSync("dist/types", "dist/types-cjs", { recursive: true });
writeFileSync("dist/types-cjs/package.json", '{ "type": "commonjs" }\n');

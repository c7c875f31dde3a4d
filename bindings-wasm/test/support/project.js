// A consumer's project outside the checkout, with the packed tarball installed.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { pathToFileURL } from "node:url";

export const ROOT = join(import.meta.dirname, "../../..");
export const tool = (name) => join(ROOT, "node_modules/.bin", name);
export const repoText = (path) => readFileSync(join(ROOT, path), "utf8");

export const IMPORT_MAP = `<script type="importmap">{ "imports": {
  "csrkit": "./node_modules/csrkit/dist/web.js", "csrkit/check": "./node_modules/csrkit/dist/check-web.js",
  "csrkit/sign": "./node_modules/csrkit/dist/sign-web.js" } }</script>`;

export function required(variable) {
  assert.ok(process.env[variable], `set ${variable}, or run \`make test-npm\``);
  return process.env[variable];
}

export class Project {
  folder = mkdtempSync(join(tmpdir(), "csrkit-consumer-"));

  /** The package has no dependencies or scripts, so unpacking it gives the same files as npm, which is slow to start. */
  constructor({ useNpm = false } = {}) {
    process.on("exit", () => rmSync(this.folder, { recursive: true, force: true }));
    this.write("package.json", '{ "private": true, "type": "module" }');
    const tarball = required("CSRKIT_TARBALL");
    if (useNpm) {
      this.run("npm", "install", "--offline", "--silent", tarball);
    } else {
      mkdirSync(this.path("node_modules/csrkit"), { recursive: true });
      this.run("tar", "--extract", "--file", tarball, "--directory=node_modules/csrkit", "--strip-components=1");
    }
  }

  path(name) {
    return join(this.folder, name);
  }

  write(name, content) {
    writeFileSync(this.path(name), content);
    return this.path(name);
  }

  run(program, ...args) {
    try {
      return execFileSync(program, args, { cwd: this.folder, encoding: "utf8", stdio: "pipe" });
    } catch (error) {
      assert.fail(`${program} ${args.join(" ")}\n${error.stdout ?? error}${error.stderr ?? ""}`);
    }
  }

  /** The package, as this project resolves it. */
  import(entry = "csrkit") {
    return import(pathToFileURL(this.write(`reexport-${entry.replace("/", "-")}.js`, `export * from "${entry}";`)));
  }
}

// A Worker in a real workerd on loopback, bundled as wrangler does it.

import { spawn } from "node:child_process";
import { once } from "node:events";
import { basename, join } from "node:path";
import { build } from "esbuild";
import workerd from "workerd";
import { ROOT } from "./project.js";

export async function startWorker(context, project, source, variables) {
  const { child, url } = await spawnWorker(project, source, variables);
  context.after(() => child.kill("SIGKILL"));
  return url;
}

/** Returns every module that would be uploaded, the script first, each with its path in the project. */
export async function bundleWorker(project, source) {
  const { metafile } = await build({
    entryPoints: [project.write("worker.js", source)],
    outfile: project.path("bundled.js"),
    bundle: true,
    minify: true,
    metafile: true,
    format: "esm",
    conditions: ["workerd"],
    external: ["*.wasm"],
    // An example may import one of the tests' own packages.
    nodePaths: [join(ROOT, "node_modules")],
  });
  const names = new Set(Object.values(metafile.outputs)[0].imports.map(({ path }) => basename(path)));
  return [
    { name: "bundled.js", path: "bundled.js" },
    ...Array.from(names, (name) => ({ name, path: `node_modules/csrkit/dist/${name}` })),
  ];
}

/** The caller ends it. */
export async function spawnWorker(project, source, variables = {}) {
  const modules = (await bundleWorker(project, source)).map(
    ({ name, path }) => `(name = "${name}", ${name.endsWith(".wasm") ? "wasm" : "esModule"} = embed "${path}")`,
  );
  const bindings = Object.entries(variables).map(
    ([name, text]) => `(name = "${name}", text = ${JSON.stringify(text)})`,
  );
  const config = project.write(
    "config.capnp",
    `using Workerd = import "/workerd/workerd.capnp";
    const config :Workerd.Config = (
      sockets = [(name = "http", address = "127.0.0.1:0", http = (), service = "main")],
      # A Worker's own fetch reaches only loopback.
      services = [(name = "internet", network = (allow = ["127.0.0.1/32"])), (name = "main", worker = (
        compatibilityDate = "2025-01-01",
        bindings = [${bindings}],
        modules = [${modules}],
      ))],
    );`,
  );
  const child = spawn(workerd.default, ["serve", config, "--control-fd=3"], {
    stdio: ["ignore", "inherit", "inherit", "pipe"],
  });
  const [event] = await Promise.race([once(child.stdio[3], "data"), once(child, "exit")]);
  return { child, url: `http://127.0.0.1:${JSON.parse(event).port}` };
}

// A Worker in a real workerd on loopback, bundled as wrangler does it.

import { spawn } from "node:child_process";
import { once } from "node:events";
import { build } from "esbuild";
import workerd from "workerd";

export async function startWorker(context, project, source, variables) {
  const { child, url } = await spawnWorker(project, source, variables);
  context.after(() => child.kill("SIGKILL"));
  return url;
}

/** The caller ends it. */
export async function spawnWorker(project, source, variables = {}) {
  const options = { bundle: true, format: "esm", conditions: ["workerd"], external: ["*.wasm"] };
  await build({ ...options, entryPoints: [project.write("worker.js", source)], outfile: project.path("bundled.js") });
  const bindings = Object.entries(variables).map(
    ([name, text]) => `(name = "${name}", text = ${JSON.stringify(text)})`,
  );
  const config = project.write(
    "config.capnp",
    `using Workerd = import "/workerd/workerd.capnp";
    const config :Workerd.Config = (
      sockets = [(name = "http", address = "127.0.0.1:0", http = (), service = "main")],
      services = [(name = "main", worker = (
        compatibilityDate = "2025-01-01",
        bindings = [${bindings}],
        modules = [
          (name = "bundled.js", esModule = embed "bundled.js"),
          (name = "csrkit.wasm", wasm = embed "node_modules/csrkit/dist/csrkit.wasm"),
        ],
      ))],
    );`,
  );
  const child = spawn(workerd.default, ["serve", config, "--control-fd=3"], {
    stdio: ["ignore", "inherit", "inherit", "pipe"],
  });
  const [event] = await Promise.race([once(child.stdio[3], "data"), once(child, "exit")]);
  return { child, url: `http://127.0.0.1:${JSON.parse(event).port}` };
}

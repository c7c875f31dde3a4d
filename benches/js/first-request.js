// Prints the CPU seconds of a new Worker's first request. Arguments: a contender's name, and a workload.

import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { Project } from "../../bindings-wasm/test/support/project.js";
import { spawnWorker } from "../../bindings-wasm/test/support/workerd.js";

const [name, folder] = process.argv.slice(2);
const [CERTIFICATE, KEY, body] = ["ca.crt", "ca.key", "requests.pem"].map((file) =>
  readFileSync(join(folder, file), "utf8"),
);
const source = `import { load } from ${JSON.stringify(join(import.meta.dirname, `contenders/${name}.js`))};
  export default {
    fetch: async (request, { CERTIFICATE, KEY }) => new Response(await (await load(CERTIFICATE, KEY))(await request.text())),
  };`;
const { child, url } = await spawnWorker(new Project(), source, { CERTIFICATE, KEY });

function cpuSeconds() {
  const threads = `/proc/${child.pid}/task`;
  const nanoseconds = (thread) => Number.parseInt(readFileSync(join(threads, thread, "schedstat"), "utf8"), 10);
  return readdirSync(threads).reduce((sum, thread) => sum + nanoseconds(thread), 0) / 1e9;
}

try {
  const before = cpuSeconds();
  writeFileSync(join(folder, "issued.pem"), await (await fetch(url, { method: "POST", body })).text());
  console.log(cpuSeconds() - before);
} finally {
  child.kill("SIGKILL");
}

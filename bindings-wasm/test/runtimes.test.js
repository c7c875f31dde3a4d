// What works on Node gives the same results in Chromium and in workerd.

import { test } from "node:test";
import { launchChromium, serve } from "./support/browser.js";
import { assertSameAsCli, jobs } from "./support/corpus.js";
import { ALGORITHMS, assertWhole, makeEverything } from "./support/crypto-keys.js";
import { IMPORT_MAP, Project, repoText } from "./support/project.js";
import { startWorker } from "./support/workerd.js";

const project = new Project();
project.write("replay.js", repoText("bindings-wasm/test/support/replay.js"));

for (const [name, prepare, hasWebCrypto] of [
  ["Chromium", () => {}, true],
  ["a page without crypto.subtle", () => delete Crypto.prototype.subtle, false],
]) {
  test(`${name} gives the command line's results`, async (context) => {
    project.write("index.html", IMPORT_MAP);
    const browser = await launchChromium();
    context.after(() => browser.close());
    const page = await browser.newPage();
    await page.addInitScript(prepare);
    await page.goto(await serve(project.folder));
    const run = async (json) => JSON.stringify(await (await import("./replay.js")).replay(JSON.parse(json)));
    assertSameAsCli(JSON.parse(await page.evaluate(run, JSON.stringify(jobs))), { hasWebCrypto });
  });
}

test("workerd gives the command line's results", async (context) => {
  const source = `import { replay } from "./replay.js";
    export default { fetch: async (request) => Response.json(await replay(await request.json())) };`;
  const response = await fetch(await startWorker(context, project, source), {
    method: "POST",
    body: JSON.stringify(jobs),
  });
  assertSameAsCli(await response.json());
});

test("a CryptoKey that cannot be extracted works in workerd", async (context) => {
  const source = `import * as csrkit from "csrkit";
    export default { fetch: async (request) => Response.json(await (${makeEverything})(csrkit, await request.json())) };`;
  const url = await startWorker(context, project, source);
  for (const algorithm of ALGORITHMS.slice(0, 3))
    assertWhole(await (await fetch(url, { method: "POST", body: JSON.stringify(algorithm) })).json());
});

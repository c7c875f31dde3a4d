import { test } from "node:test";
import { pathToFileURL } from "node:url";
import { launchChromium, serve } from "./support/browser.js";
import { assertSameAsCli, jobs } from "./support/corpus.js";
import { IMPORT_MAP, Project, repoText, tool } from "./support/project.js";
import { startWorker } from "./support/workerd.js";

const project = new Project();
const replayFile = project.write("replay.js", repoText("bindings-wasm/test/support/replay.js"));

test("Node gives the command line's results, in the shapes that the types say", async () => {
  const { replay } = await import(pathToFileURL(replayFile));
  const results = await replay(jobs);
  assertSameAsCli(results);

  // An object literal fails to compile with a field too many, too few or of another type.
  const { inspectCertificate } = await project.import();
  const certificates = results.map(({ sign }) => sign).filter(({ pem }) => pem);
  const literal = (type, values) => `export const all${type}s: csrkit.${type}[] = ${JSON.stringify(values)};\n`;
  const source = [
    'import type * as csrkit from "csrkit";\n',
    literal(
      "Report",
      results.map(({ check }) => check).filter(({ error }) => !error),
    ),
    literal("Certificate", certificates),
    literal(
      "CertificateInfo",
      certificates.map(({ pem }) => inspectCertificate(pem)),
    ),
  ];
  project.run(
    tool("tsc"),
    "--strict",
    "--noEmit",
    "--module",
    "nodenext",
    project.write("results.ts", source.join("")),
  );
});

for (const [name, prepare] of [
  ["Chromium", () => {}],
  ["a page without crypto.subtle", () => delete Crypto.prototype.subtle],
]) {
  test(`${name} gives the command line's results`, async (context) => {
    project.write("index.html", IMPORT_MAP);
    const browser = await launchChromium();
    context.after(() => browser.close());
    const page = await browser.newPage();
    await page.addInitScript(prepare);
    await page.goto(await serve(project.folder));
    const run = async (json) => JSON.stringify(await (await import("./replay.js")).replay(JSON.parse(json)));
    assertSameAsCli(JSON.parse(await page.evaluate(run, JSON.stringify(jobs))));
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

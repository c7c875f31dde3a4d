// What a page downloads, and when.

import assert from "node:assert/strict";
import { after, test } from "node:test";
import { gzipSync } from "node:zlib";
import * as vite from "vite";
import { launchChromium, serve } from "./support/browser.js";
import { Project, repoText } from "./support/project.js";

const project = new Project();
const browser = await launchChromium();
after(() => browser.close());
const [request, list] = ["user.csr", "cluster-list.yaml"].map((name) => repoText(`examples/${name}`));

/** A built page that has these imports as globals, and a way to ask how many kB it has loaded, gzipped. */
async function open(name, names, entry, head = "") {
  project.write(`${name}.js`, `import { ${names} } from "${entry}"; Object.assign(globalThis, { ${names} });`);
  const input = project.write(`${name}.html`, `${head}<script type="module" src="./${name}.js"></script>`);
  await vite.build({ root: project.folder, logLevel: "error", build: { outDir: name, rolldownOptions: { input } } });
  const [page, bodies] = [await browser.newPage(), []];
  page.on("response", (response) => response.ok() && bodies.push(response.body()));
  await page.goto(`${await serve(project.path(name))}${name}.html`);
  const loaded = async () => (await Promise.all(bodies)).reduce((sum, body) => sum + gzipSync(body).length / 1000, 0);
  return { page, loaded };
}

test("csrkit/check loads nothing before its first call, and the whole package only for a rare signature", async (t) => {
  const { page, loaded } = await open("light", "check, checkMany, toManifest", "csrkit/check");
  assert.ok((await loaded()) < 5);
  const full = await project.import();
  const now = { now: "2030-01-01T00:00:00Z" };
  const results = await page.evaluate(
    ([request, list, now]) =>
      Promise.all([check(request), checkMany([list, request].values(), now), toManifest(request)]),
    [request, list, now],
  );
  assert.deepEqual(results, [full.check(request), full.checkMany([list, request], now), full.toManifest(request)]);
  t.diagnostic(`${await loaded()} kB by the first verdict`);
  assert.ok((await loaded()) <= 300);

  const cases = repoText("testdata/conformance/cases.jsonl").trim().split("\n").map(JSON.parse);
  const rare = atob(cases.find(({ name, outcome }) => /p-?224/.test(name) && outcome === "issued").spec.request);
  const verdicts = await page.evaluate(
    async (items) => (await checkMany(items.values())).map(({ verdict }) => verdict),
    [request, rare],
  );
  assert.deepEqual(verdicts, ["accepted", "accepted"]);
  assert.ok((await loaded()) > 600);
});

test("csrkit/check reads its arguments at the call, and its options first", async () => {
  const { page } = await open("changed", "check", "csrkit/check");
  const run = ([request, list]) => {
    const [options, bytes] = [{ signer: "client" }, new TextEncoder().encode(request)];
    const verdict = check(bytes, options).then(({ verdict }) => verdict);
    options.signer = "kubelet-client";
    bytes.fill(0);
    return Promise.all([verdict, check(list, { singer: 1 }).catch(({ code }) => code)]);
  };
  assert.deepEqual(await page.evaluate(run, [request, list]), ["accepted", "option-unknown"]);
});

test("an error class alone costs next to nothing", async () => {
  const { page, loaded } = await open("errors", "InputError, Refused", "csrkit");
  assert.equal(await page.evaluate("new InputError('a').code"), "wrong-call");
  assert.ok((await loaded()) < 5);
});

for (const [name, entry] of Object.entries({ whole: "csrkit", small: "csrkit/check" })) {
  test(`a strict Content-Security-Policy fails a call of ${entry}, and not its import`, async () => {
    const policy = `<meta http-equiv="Content-Security-Policy" content="script-src 'self'">`;
    const { page } = await open(name, "check", entry, policy);
    // What Playwright evaluates is exempt from the policy, and a timer's callback is not.
    const attempt = (request) =>
      new Promise((resolve) =>
        setTimeout(() => (async () => check(request))().then(resolve, ({ name }) => resolve(name))),
      );
    assert.equal(await page.evaluate(attempt, request), "CompileError");
  });
}

test("checkEach gives checkMany's results in order", async () => {
  const { checkEach, checkMany } = await project.import();
  const items = [...Array(40).fill(list), "nonsense", `${list}---\nkind: Pod\napiVersion: v1\n`];
  const [now, found] = [{ now: "2030-01-01T00:00:00Z" }, []];
  const each = checkEach(items, now);
  for await (const result of each) found.push(result);
  assert.deepEqual([found, each.skipped], [checkMany(items, now), 1]);
});

// The page while its whole core is still on the way.

import assert from "node:assert/strict";
import { test } from "node:test";
import { gzipSync } from "node:zlib";
import { box, newPage, repoText, type, url, verdict } from "./support.js";

const WHOLE_CORE = /\/wasm-[^/]*\.js$/;
const linkTo = (choices) => `${url}#${new URLSearchParams(choices)}`;
const status = (page) => page.locator("#verdict:not(:empty)").textContent();

/** The core is held back until `release` is called. `bodies` has all that was loaded. */
async function openWithoutCore(t, address) {
  const [page, bodies] = [await newPage(t), []];
  let release;
  const released = new Promise((resolve) => (release = resolve));
  await page.route(WHOLE_CORE, (route) => released.then(() => route.continue()));
  page.on("response", (response) => bodies.push(response.body()));
  const asked = page.waitForRequest(WHOLE_CORE);
  await page.goto(address, { waitUntil: "commit" });
  await asked;
  const loaded = async () => (await Promise.all(bodies)).reduce((sum, body) => sum + gzipSync(body).length / 1000, 0);
  return { page, release, loaded };
}

for (const [name, address, word] of [
  ["the example", url, /accepted/],
  ["a link", linkTo({ request: repoText("examples/four-mistakes.yaml") }), /failed/],
]) {
  test(`the verdict on ${name} does not wait for the signing code, and stands`, async (t) => {
    const { page, release, loaded } = await openWithoutCore(t, address);
    const first = await status(page);
    assert.match(first, word);
    t.diagnostic(`${await loaded()} kB by the first verdict`);
    assert.ok((await loaded()) < 400);
    release();
    assert.equal(await verdict(page), first);
    await type(page, repoText("examples/system-masters.csr"));
    assert.match(await verdict(page), /forbidden/);
  });
}

test("a link's options are never left out of its first verdict", async (t) => {
  const address = linkTo({ request: repoText("examples/user.csr"), signer: "kubelet-serving" });
  const { page, release } = await openWithoutCore(t, address);
  assert.equal(await page.locator("#verdict").textContent(), "");
  release();
  assert.match(await verdict(page), /failed/);
});

test("the first verdict does not outlast its address", async (t) => {
  const { page, release } = await openWithoutCore(t, url);
  assert.match(await status(page), /accepted/);
  await page.evaluate(
    (address) => location.assign(address),
    linkTo({ request: repoText("examples/system-masters.csr") }),
  );
  await page.locator("#verdict:empty").waitFor({ state: "attached" });
  release();
  assert.match(await verdict(page), /forbidden/);
});

test("a wrong signature is judged by the page's one copy of the core", async (t) => {
  const lines = repoText("examples/user.csr").trim().split("\n");
  const forged = lines.with(-3, [...lines.at(-3)].reverse().join("")).join("\n");
  const { page, release, loaded } = await openWithoutCore(t, linkTo({ request: forged }));
  release();
  assert.match(await verdict(page), /invalid/);
  assert.equal(await box(page).inputValue(), forged);
  assert.ok((await loaded()) < 1500);
});

test("a core that cannot be loaded is told", async (t) => {
  const page = await newPage(t);
  await page.route(WHOLE_CORE, (route) => route.abort());
  await page.goto(url);
  await page.getByText("could not finish loading").waitFor();
});

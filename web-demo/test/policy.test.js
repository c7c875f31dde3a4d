import assert from "node:assert/strict";
import { X509Certificate } from "node:crypto";
import { test } from "node:test";
import { download, link, openPage, pick, press, repoText, sign, type, usePolicy, verdict } from "./support.js";

const developers = repoText("examples/policies/developers.yaml");
const policyBox = (page) => page.getByLabel("Policy file");
const texts = (page, selector) => page.locator(selector).allTextContents();

async function openAsDeveloper(t) {
  const page = await openPage(t);
  assert.equal(await policyBox(page).isVisible(), false);
  await usePolicy(page, "Developers", "build-robot");
  await pick(page, "A user's bare request");
  return page;
}

test("a bare request is offered the policy's signers, and is judged and signed by them", async (t) => {
  const page = await openAsDeveloper(t);
  assert.match(await verdict(page), /accepted/);
  await sign(page);
  const { validFrom, validTo } = new X509Certificate((await download(page, "Download certificate")).text);
  assert.equal(Math.floor((Date.parse(validTo) - Date.parse(validFrom)) / 3_600_000), 12);

  await policyBox(page).fill(developers + repoText("examples/policies/webhooks.yaml").split("signers:\n")[1]);
  assert.match(await verdict(page), /accepted/);
  assert.deepEqual(await texts(page, "#signer option"), ["Best fit", "example.com/developer", "example.com/webhook"]);
  assert.deepEqual(await texts(page, ".signer .badge"), ["✓accepted", "✕failed"]);
  await page.getByLabel("Asked by").fill("someone-else");
  assert.match(await verdict(page), /failed/);

  await press(page, "Remove policy");
  assert.match(await verdict(page), /accepted/);
  assert.equal(await page.locator(".signer").count(), 3);
});

test("manifests and lists are judged with the policy", async (t) => {
  const page = await openAsDeveloper(t);
  const manifest = (await download(page, "Download manifest")).text;
  await type(page, manifest);
  await sign(page);
  assert.match(await page.locator("#issued").textContent(), /Issued by/);
  await type(page, `${manifest}---\n${manifest}`);
  assert.match(await verdict(page), /2 accepted/);
  await page.getByLabel("Asked by").fill("someone-else");
  assert.match(await verdict(page), /2 failed/);
});

test("signing does not take the requester from a manifest, and insisting is not offered", async (t) => {
  const page = await openAsDeveloper(t);
  const manifest = (await download(page, "Download manifest")).text;
  await page.getByLabel("Asked by").fill("");
  await type(page, manifest.replace("spec:\n", "spec:\n  username: build-robot\n"));
  await sign(page);
  assert.match(await page.locator("#issued").textContent(), /No certificate.*Asked by/);
  assert.equal(await page.getByRole("button", { name: "Sign it anyway" }).count(), 0);
});

async function assertNoVerdict(page, problem) {
  assert.match(await verdict(page), /no verdict/);
  assert.match(await verdict(page), problem);
  for (const name of ["Sign", "Download manifest"])
    assert.equal(await page.getByRole("button", { name, exact: true }).count(), 0);
  await press(page, "Make a link");
  assert.match(await page.locator("#link").textContent(), problem);
}

test("a mistake in the policy is shown with its line, and there is no verdict until it is fixed", async (t) => {
  const page = await openAsDeveloper(t);
  await page.getByLabel("Asked by").fill("someone-else");
  assert.match(await verdict(page), /failed/);
  await policyBox(page).fill(developers.replace("maxDuration", "longest"));
  await assertNoVerdict(page, /line 5\b.*longest/);
  assert.match(await page.locator("#policy-state").textContent(), /mistake/);

  await page.locator("#new-section summary").click();
  await press(page, "Make key and request");
  assert.match(await page.locator("#new-problem").textContent(), /Nothing was made.*policy/);

  await policyBox(page).fill(repoText("testdata/kubeadm/v1.34/admin.conf"));
  await assertNoVerdict(page, /policy/);
  await policyBox(page).fill(developers);
  assert.match(await verdict(page), /failed/);
});

test("there is no verdict while the lifetime cannot be read", async (t) => {
  const page = await openPage(t);
  await pick(page, "A user's bare request");
  await page.getByLabel("Lifetime").fill("1 hour");
  await assertNoVerdict(page, /lifetime/);
  await page.getByLabel("Lifetime").fill("1h");
  assert.match(await verdict(page), /accepted/);
});

test("signing is not offered for a built-in signer under a policy", async (t) => {
  const page = await openAsDeveloper(t);
  await pick(page, "A kubelet's manifest");
  assert.match(await verdict(page), /ignored/);
  assert.match(await page.locator("main").textContent(), /signs only for/);
  assert.equal(await page.locator("#issue").isHidden(), true);
});

test("a link carries the policy, the requester and the policy's signer", async (t) => {
  const page = await openAsDeveloper(t);
  await page.getByLabel("Signer", { exact: true }).selectOption("example.com/developer");
  const opened = await openPage(t, { address: await link(page) });
  assert.match(await policyBox(opened).inputValue(), /name: example.com\/developer/);
  assert.doesNotMatch(await policyBox(opened).inputValue(), /#/);
  assert.equal(await opened.getByLabel("Signer", { exact: true }).inputValue(), "example.com/developer");
  assert.match(await verdict(opened), /accepted/);
});

test("a pod's request shows the names that it would get", async (t) => {
  const page = await openPage(t);
  await pick(page, "A pod's request, for the policy Pods");
  assert.match(await verdict(page), /no policy says how/);
  await usePolicy(page, "Pods", "");
  assert.match(await verdict(page), /gives this Pod a certificate/);
  assert.match(await page.locator("#details").textContent(), /shop\/web-0.*web\.shop\.svc.*spiffe:/);
  await sign(page);
  assert.match(await page.locator("#issued").textContent(), /Issued by/);
});

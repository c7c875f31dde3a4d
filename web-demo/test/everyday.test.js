// What people bring from a real cluster, and what they expect of a page.

import assert from "node:assert/strict";
import { join } from "node:path";
import { test } from "node:test";
import { box, drop, link, makeRequest, openPage, press, repoText, settled, sign, type, verdict } from "./support.js";

const PHONE = { viewport: { width: 375, height: 740 } };
const user = repoText("examples/user.csr");
const top = async (locator) => (await locator.boundingBox()).y;

for (const [width, options] of [
  ["wide", {}],
  ["narrow", PHONE],
]) {
  test(`a real cluster's list shows and filters by state on a ${width} screen`, async (context) => {
    const page = await openPage(context, options);
    await drop(page, repoText("testdata/cluster/stuck.yaml"));
    assert.match(await verdict(page), /6 requests: 1 accepted, 1 issued, 4 stuck/);
    if (process.env.SCREENSHOTS)
      await page.screenshot({ path: join(process.env.SCREENSHOTS, `stuck-${width}.png`), fullPage: true });
    await press(page, "denied 1");
    assert.equal(await page.locator("table.list tbody tr").count(), 1);
    assert.ok(await page.locator("table.list tbody td").nth(3).isVisible());
    assert.ok((await page.locator("table.list tbody tr").boundingBox()).height < 100);
    await press(page, "denied");
    assert.match(await page.locator("tr.opened").textContent(), /was denied.*NotOurs: ask the on-call/);
  });
}

test("a Secret's certificate is shown with its place", async (context) => {
  const page = await openPage(context);
  await drop(page, repoText("testdata/reported/sign-ca-in-secret/lab-ca.yaml"));
  assert.match(await page.locator("#details").textContent(), /Secret lab-ca, tls\.crt.*Fingerprint/);
});

test("every certificate of a long bundle can be reached", async (context) => {
  const page = await openPage(context);
  await drop(page, repoText("testdata/conformance/ca/p256.crt").repeat(120));
  await press(page, "Show more (70 left)");
  await press(page, "Show more (20 left)");
  assert.equal(await page.locator("#details .card").count(), 120);
});

test("options do not carry over to a file", async (context) => {
  const page = await openPage(context);
  await type(page, user);
  await page.getByLabel("Lifetime").fill("2h");
  await drop(page, user);
  assert.equal(await page.getByLabel("Lifetime").inputValue(), "");
});

test("Back undoes an opened link", async (context) => {
  const page = await openPage(context);
  const address = await link(page);
  await type(page, user);
  await page.goto(address);
  await page.waitForFunction((text) => document.getElementById("request").value !== text, user);
  await page.goBack();
  await page.waitForFunction((text) => document.getElementById("request").value === text, user);
  assert.equal(await box(page).inputValue(), user);
});

test("a policy is opened from a file, and Sign names the field that it needs", async (context) => {
  const page = await openPage(context);
  const buffer = Buffer.from(repoText("examples/policies/developers.yaml"));
  await page.locator("#policy-file").setInputFiles({ name: "policy.yaml", mimeType: "text/plain", buffer });
  await page.locator("#policy-state", { hasText: "example.com/developer" }).waitFor();
  const spec = {
    request: btoa(user),
    signerName: "example.com/developer",
    usages: ["digital signature", "client auth"],
    username: "build-robot",
  };
  await type(
    page,
    JSON.stringify({
      apiVersion: "certificates.k8s.io/v1",
      kind: "CertificateSigningRequest",
      metadata: { name: "a" },
      spec,
    }),
  );
  await sign(page);
  assert.match(await page.locator("#issued").textContent(), /fill in “Asked by”/);
});

test("a group in quotes may hold a comma", async (context) => {
  const page = await openPage(context);
  await makeRequest(page, "client", {
    "Common name": "a",
    Organizations: 'dev ops, "Acme, Inc."',
  });
  const judged = await page.locator("#details").textContent();
  assert.ok(judged.includes("O=dev ops") && judged.includes("O=Acme, Inc."), judged);
});

test("the theme is remembered", async (context) => {
  const page = await openPage(context);
  await press(page, "Switch between light and dark");
  page.removeAllListeners("request");
  await page.reload();
  await settled(page);
  assert.equal(await page.locator("html").getAttribute("data-theme"), "dark");
});

test("the options are above the fold, and on a phone the findings follow the verdict", async (context) => {
  const laptop = await openPage(context, { viewport: { width: 1366, height: 700 } });
  await type(laptop, user);
  assert.ok((await top(laptop.getByLabel("Lifetime"))) < 660);
  const phone = await openPage(context, PHONE);
  await type(phone, repoText("examples/system-masters.csr"));
  const { y, height } = await phone.locator("#verdict-card").boundingBox();
  assert.ok((await top(phone.locator("#details"))) - (y + height) < 30);
});

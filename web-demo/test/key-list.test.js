// No key that the tab has made is lost while it is open.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { test } from "node:test";
import { box, download, keys, makeRequest, openPage, pick, press, settled, sign } from "./support.js";

const openssl = (input, ...args) => execFileSync("openssl", args, { input, encoding: "utf8", stdio: "pipe" });
const publicKeyOf = (key) => openssl(key, "pkey", "-pubout");
const asksBeforeLeaving = (page) =>
  page.evaluate(() => !dispatchEvent(new Event("beforeunload", { cancelable: true })));

test("every key stays, with its request, through whatever the page does next", async (t) => {
  const page = await openPage(t);
  const requests = [];
  for (const name of ["alice", "bob", "carol"]) {
    await makeRequest(page, "client", { "Common name": name });
    requests.unshift(await box(page).inputValue());
  }
  await makeRequest(page, "client", { Organizations: "system:masters" });
  await press(page, "Undo");
  await press(page, "Clear");
  await pick(page, "A kubelet's manifest");
  await page.evaluate("location.hash = 'request=other'");
  await page.goBack();
  await page.locator("#new-section summary").click();

  assert.equal(await keys(page).count(), 3);
  for (const [index, request] of requests.entries()) {
    const entry = keys(page).nth(index);
    const key = await download(page, "Download key", entry);
    assert.equal(publicKeyOf(key.text), openssl(request, "req", "-noout", "-pubkey"));
    assert.equal((await download(page, "Download request", entry)).text, request);
  }
});

for (const width of [1280, 360]) {
  test(`a double click on Make makes one key and presses nothing else, at ${width} px`, async (t) => {
    const page = await openPage(t, { viewport: { width, height: 600 } });
    await makeRequest(page, "client", { "Common name": "alice" });
    const first = await download(page, "Download key");
    await page.locator("#new-make").hover();
    await page.mouse.down();
    await page.mouse.up();
    await keys(page).nth(1).waitFor();
    await settled(page);
    const request = await box(page).inputValue();

    // The page has moved by now, so the second click may land on anything.
    for (const target of [
      page.locator("#new-make"),
      keys(page).first().getByRole("checkbox"),
      page.locator("#clear"),
    ]) {
      await target.hover();
      await page.mouse.down({ clickCount: 2 });
      await page.mouse.up({ clickCount: 2 });
    }
    await page.locator("#new-make[aria-disabled=false]").waitFor();
    assert.equal(await keys(page).count(), 2);
    assert.equal(await page.locator("#keys :checked").count(), 0);
    assert.equal(await box(page).inputValue(), request);
    assert.equal((await download(page, "Download key", keys(page).last())).text, first.text);
  });
}

test("a new key is in view, and only the user can say that it is saved", async (t) => {
  const page = await openPage(t, { acceptDownloads: false, viewport: { width: 1280, height: 600 } });
  assert.equal(await asksBeforeLeaving(page), false);
  await makeRequest(page, "client", { "Common name": "alice" });
  const { y, height } = await page.getByRole("button", { name: "Download key" }).boundingBox();
  assert.ok(y >= 0 && y + height <= 600);

  const [failed] = await Promise.all([page.waitForEvent("download"), press(page, "Download key")]);
  assert.ok(await failed.failure());
  assert.doesNotMatch(await page.locator("main").textContent(), /is saved/);
  assert.equal(await asksBeforeLeaving(page), true);

  await press(page, "Copy key");
  await page.getByRole("button", { name: "Copied" }).waitFor();
  const copied = await page.evaluate(() => navigator.clipboard.readText());
  assert.equal(publicKeyOf(copied), openssl(await box(page).inputValue(), "req", "-noout", "-pubkey"));
  await page.getByLabel("I have saved this key").check();
  assert.equal(await asksBeforeLeaving(page), false);
});

test("the browser asks before a reload while any key is not marked as saved", async (t) => {
  const page = await openPage(t);
  for (const name of ["alice", "bob"]) await makeRequest(page, "client", { "Common name": name });
  await keys(page).first().getByLabel("I have saved this key").check();
  const asked = page.waitForEvent("dialog");
  await page.evaluate("setTimeout(() => location.reload())");
  const dialog = await asked;
  assert.equal(dialog.type(), "beforeunload");
  await dialog.dismiss();
  assert.equal(await keys(page).count(), 2);
});

test("the throw-away CA's key is kept too, and guarded once its certificate is taken", async (t) => {
  const page = await openPage(t);
  await sign(page);
  assert.equal(await asksBeforeLeaving(page), false);
  const ca = await download(page, "Download CA");
  assert.equal(await asksBeforeLeaving(page), true);

  await pick(page, "A user's bare request");
  await sign(page);
  assert.equal(await keys(page).count(), 1);
  assert.equal((await download(page, "Download its certificate")).text, ca.text);
  const key = await download(page, "Download CA key");
  assert.equal(publicKeyOf(key.text), openssl(ca.text, "x509", "-noout", "-pubkey"));
  assert.ok(!(await page.content()).includes(key.text.split("\n")[2]));
});

test("taking the throw-away CA's certificate from the list guards its key too", async (t) => {
  const page = await openPage(t);
  await sign(page);
  await download(page, "Download its certificate");
  assert.equal(await asksBeforeLeaving(page), true);
});

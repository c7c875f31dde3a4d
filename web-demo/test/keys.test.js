import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { test } from "node:test";
import { box, link, openPage, pick, press, repoText, sample, type, url, usePolicy, verdict } from "./support.js";

const [key, request] = [repoText("testdata/inputs/key-rsa-pkcs1.pem"), repoText("examples/user.csr")];
const body = key.replace(/-----.*\n/g, "");
const dump = (name, ...flags) =>
  execFileSync("openssl", ["pkey", "-in", sample(name), "-text", ...flags], { encoding: "utf8" });
const bareDump = dump("key-p384-sec1.pem", "-noout");

test("whatever form a key has, it goes and the request stays", async (t) => {
  const page = await openPage(t);
  for (const text of [
    dump("key-rsa-pkcs1.pem") + request,
    bareDump + request,
    `${key.split("\n").slice(0, 10).join("\n")}\n${request}`,
    btoa(request + key),
    request + body,
  ]) {
    await type(page, text);
    assert.match(await page.locator("#key-warning").textContent(), /private key/);
    assert.equal(await box(page).inputValue(), request);
    assert.match(await verdict(page), /accepted/);
    assert.equal(new URLSearchParams(new URL(await link(page)).hash.slice(1)).get("request"), request);
  }
});

test("a manifest and a list keep their requests too", async (t) => {
  const page = await openPage(t);
  const manifest = repoText("examples/kubelet-serving.yaml").replace(/request: .*/, `request: ${btoa(request + key)}`);
  await type(page, manifest);
  assert.ok((await box(page).inputValue()).includes(`${btoa(request)}\n`));
  await type(page, `${manifest}---\n${manifest}`);
  assert.equal((await box(page).inputValue()).split(`${btoa(request)}\n`).length, 3);
  await type(page, request + body + request + dump("key-rsa-pkcs1.pem"));
  const shown = await box(page).inputValue();
  assert.equal(shown.split(request).length, 3);
  assert.ok(!shown.includes(body.slice(65, 105)) && !/prime1|coefficient/.test(shown));
});

test("undoing neither brings a key back nor harms the box", async (t) => {
  const page = await openPage(t);
  await type(page, request);
  await box(page).press("Control+Home");
  await page.keyboard.insertText(key);
  await verdict(page);
  for (const keys of ["Control+z", "Control+z", "Control+Shift+z"]) {
    await page.keyboard.press(keys);
    assert.equal(await box(page).inputValue(), request);
  }
  await page.keyboard.type("x");
  assert.notEqual(await box(page).inputValue(), request);
  await page.keyboard.press("Control+z");
  assert.equal(await box(page).inputValue(), request);
});

test("a key in a plain field is cleared with a warning, and no error repeats it", async (t) => {
  const page = await openPage(t);
  await pick(page, "A user's bare request");
  await page.getByLabel("My own CA").check();
  await page.locator("#policy-section summary").click();
  for (const id of ["lifetime", "max-duration", "requester"]) {
    for (const text of [key, body, bareDump]) {
      await page.locator(`#${id}`).fill(text);
      await page.keyboard.press("Control+z");
      assert.equal(await page.locator(`#${id}`).inputValue(), "");
      assert.match(await page.locator(`#${id}-warning`).textContent(), /private key/);
      assert.ok(!(await page.content()).includes(body.slice(0, 20)));
    }
  }
  const opened = await openPage(t, { address: `${url}#${new URLSearchParams({ request, lifetime: key })}` });
  assert.equal(await opened.getByLabel("Lifetime").inputValue(), "");
});

test("a key in the policy box goes, and the policy stays", async (t) => {
  const page = await openPage(t);
  const policy = repoText("examples/policies/webhooks.yaml");
  await usePolicy(page, "Webhooks", "");
  await page.getByLabel("Policy file").fill(policy + key);
  assert.equal(await page.getByLabel("Policy file").inputValue(), `${policy}(private key hidden)\n`);
  assert.match(await page.locator("#policy-warning").textContent(), /private key/);
});

test("a key in a long text is hidden even while the Kubernetes version is mistyped", async (t) => {
  const page = await openPage(t);
  await page.locator("#release").fill("latest!");
  await type(page, `${key}# ${"padding ".repeat(7000)}\n`);
  assert.match(await page.locator("#key-warning").textContent(), /private key/);
  assert.ok(!(await box(page).inputValue()).includes(body.slice(0, 40)));
});

test("pasted text is hidden however long it is", async (t) => {
  const page = await openPage(t);
  const padding = `# ${"padding ".repeat(120)}\n`.repeat(2300);
  for (const [text, secret] of [
    [`apiVersion: v1\nkind: Secret\nstringData:\n  token: made-up-token\n${padding}`, "made-up-token"],
    [key + padding, body.slice(0, 40)],
  ]) {
    await press(page, "Clear");
    await box(page).evaluate((field, value) => {
      field.value = value;
      field.dispatchEvent(new Event("input"));
    }, text);
    await page.locator("#key-warning .notice").waitFor();
    assert.ok(!(await box(page).inputValue()).includes(secret));
  }
});

test("the notice about a key does not claim that the rest is hidden", async (t) => {
  const page = await openPage(t);
  await type(page, `${key}password: made-up\n`);
  assert.match(await page.locator("#key-warning").textContent(), /a password or a token beside it may still show/);
});

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { cli } from "../../bindings-wasm/test/support/corpus.js";
import {
  box,
  download,
  drop,
  openPage,
  pick,
  press,
  repoText,
  sample,
  settled,
  type,
  url,
  verdict,
} from "./support.js";

const texts = (page, selector) => page.locator(selector).allTextContents();

test("it opens on an example, judges as one types, and can be cleared", async (t) => {
  const page = await openPage(t);
  assert.match(await verdict(page), /acceptedKubernetes would issue/);
  await box(page).fill((await box(page).inputValue()).replace("server auth]\n", "server auth, "));
  await box(page).pressSequentially("any");
  assert.match(await verdict(page), /unreadable.*YAML is malformed/);
  await page.keyboard.type("]");
  assert.match(await verdict(page), /failed.*usages did not match/);
  await press(page, "Clear");
  assert.match(await verdict(page), /Nothing to judge/);
});

test("each example stops where it should", async (t) => {
  const page = await openPage(t);
  const stops = {};
  for (const example of await texts(page, "#examples optgroup option")) {
    await pick(page, example);
    stops[example] = (await texts(page, ".way [aria-current]"))[0]?.match(/(\w[\w ]*): stops/)[1] ?? null;
  }
  assert.deepEqual(Object.values(stops), [
    ...[null, null, null, null],
    ...["Signer", "Signer", "API validation", "Parse", "Parse", "Admission", "Signer"],
    ...[null, "Signer"],
  ]);
});

test("every finding has its remedy, and the offending fields are marked", async (t) => {
  const page = await openPage(t);
  await pick(page, "Four broken rules at once");
  assert.equal(await page.locator(".findings .remedy").count(), 4);
  assert.deepEqual(await texts(page, ".facts > .error dt"), ["Usages", "Subject", "Emails"]);
  await page.getByRole("button", { name: "Copy", exact: true }).first().click();
  assert.match(await page.evaluate(() => navigator.clipboard.readText()), /^openssl req -new/);
});

test("a bare request has controls, three signers side by side, and a manifest", async (t) => {
  const page = await openPage(t);
  assert.equal(await page.getByLabel("Lifetime").isVisible(), false);
  await pick(page, "A kubelet's bare request");
  assert.deepEqual(await texts(page, ".signer .badge"), ["✓accepted", "✕failed", "✓accepted"]);
  await page.getByLabel("Signer", { exact: true }).selectOption("kubelet-client");
  assert.match(await verdict(page), /DNS subjectAltNames are not allowed/);
  await page.locator("#signer-client").click();
  await settled(page);
  await page.getByLabel("key encipherment").check();
  await page.getByLabel("Lifetime").fill("5m");
  assert.match(await verdict(page), /invalid.*600 seconds/);
  await page.getByLabel("Lifetime").fill("soon");
  assert.match(await page.locator("#lifetime-error").textContent(), /not a duration/);
  await page.getByLabel("Lifetime").fill("1d");
  await settled(page);

  const {
    verdict: judged,
    signerName,
    usages,
    expirationSeconds,
  } = cli((await download(page, "Download manifest")).text, "check");
  assert.deepEqual(
    [judged, signerName, expirationSeconds],
    ["accepted", "kubernetes.io/kube-apiserver-client", 86_400],
  );
  assert.deepEqual(usages, ["digital signature", "key encipherment", "client auth"]);
});

test("every sample request and manifest, dropped on the page, gives the command line's result", async (t) => {
  const page = await openPage(t);
  const files = JSON.parse(repoText("testdata/inputs/index.json")).filter(({ kind }) => kind !== "ca");
  const utf16 = Buffer.from(`\ufeff${repoText("examples/four-mistakes.yaml")}`, "utf16le");
  for (const bytes of [...files.map(({ file }) => readFileSync(sample(file))), utf16]) {
    await drop(page, bytes);
    const expected = cli(bytes, "check");
    if (expected.error) {
      assert.ok(expected.error.includes(await page.locator("#verdict .detail").textContent()), expected.error);
      continue;
    }
    const isStuck = expected.ok && expected.findings.some(({ field }) => field === "status");
    const isIssued = expected.ok && expected.state === "issued";
    const word = isStuck ? "stuck" : isIssued ? "issued" : expected.verdict;
    assert.equal(await page.locator("#verdict .word").textContent(), word);
    assert.deepEqual(
      await texts(page, ".findings .message"),
      expected.findings.map(({ message }) => message),
    );
    const { commonName = "", organizations = [], dnsNames = [], ipAddresses = [] } = expected.request ?? {};
    const shown = await page.locator(".facts").textContent();
    for (const value of [commonName, ...organizations, ...dnsNames, ...ipAddresses])
      assert.ok(shown.includes(value), value);
  }
  assert.match(await box(page).inputValue(), /^# A node's request/);
});

test("a file can be opened, and binary DER shows as PEM that is judged alike", async (t) => {
  const page = await openPage(t);
  await page.getByLabel("Open a file").setInputFiles(sample("csr-binary.der"));
  await page.getByText("CN=gate.example").waitFor();
  await type(page, `${await box(page).inputValue()}\n`);
  assert.ok(await page.getByText("CN=gate.example").isVisible());
});

test("a list becomes a table that can be filtered, whose rows open", async (t) => {
  const page = await openPage(t);
  await pick(page, "kubectl get csr -o yaml");
  assert.match(await verdict(page), /6 requests: 1 failed, 1 ignored, 4 stuck/);
  await press(page, "failed 1");
  assert.deepEqual(await texts(page, ".opener"), ["webhook.shop"]);
  await press(page, "webhook.shop");
  assert.equal(await page.locator(".opened .findings > li").count(), 2);
  await press(page, "webhook.shop");
  assert.equal(await page.locator(".opened").count(), 0);

  await drop(page, repoText("examples/user.csr").repeat(1000));
  await page.locator(".opener").nth(999).waitFor();
  await type(page, "kind: List\nitems: []");
  assert.match(await verdict(page), /holds no requests/);
});

test("markup, scripts and direction overrides in a subject are harmless text", async (t) => {
  const page = await openPage(t);
  const subject = "/O=<img src=x onerror=alert(1)>/O=<script>alert(1)<\\/script>/CN=evil\u202egpj.exe";
  const key = sample("key-ed25519.pem");
  const pem = execFileSync("openssl", ["req", "-new", "-utf8", "-key", key, "-subj", subject], { encoding: "utf8" });
  const assertHarmless = async () => {
    const shown = await page.locator(".results").textContent();
    assert.ok(
      shown.includes("<script>alert(1)</script>") &&
        shown.includes("evil\\u{202e}gpj.exe") &&
        !shown.includes("\u202e"),
    );
    assert.equal(await page.locator(".results img, .results script").count(), 0);
  };
  await type(page, pem);
  await press(page, "Sign");
  await page.locator(".comparison").waitFor();
  await assertHarmless();
  await type(page, pem + pem);
  await page.locator(".opener").first().click();
  await assertHarmless();
});

test("a link is made only when asked for, and carries the request and the options", async (t) => {
  const page = await openPage(t);
  await pick(page, "A user's bare request");
  await page.getByLabel("Signer", { exact: true }).selectOption("kubelet-client");
  await page.getByLabel("Lifetime").fill("2h");
  await press(page, "Make a link");
  const address = await page.getByRole("textbox", { name: "Link" }).inputValue();
  assert.equal(page.url(), url);

  const opened = await openPage(t, { address });
  assert.equal(await box(opened).inputValue(), repoText("examples/user.csr"));
  assert.match(await verdict(opened), /failed/);
  assert.equal(await opened.getByLabel("Lifetime").inputValue(), "2h");
});

test("a private key gets a warning, and is never shown, linked or stored", async (t) => {
  const page = await openPage(t);
  const [key, request] = [repoText("testdata/inputs/key-p384-sec1.pem"), repoText("examples/user.csr")];
  const inManifest = repoText("examples/kubelet-serving.yaml").replace(/request: .*/, `request: ${btoa(key)}`);
  const body = key.replace(/-----.*\n/g, "");
  for (const text of [key, key + request, body, inManifest, request.repeat(200) + key]) {
    await type(page, text);
    assert.match(await page.locator("#key-warning").textContent(), /private key/);
    await page.keyboard.press("Control+z");
    await press(page, "Make a link");
    const values = await page.locator("input, textarea").evaluateAll((fields) => fields.map(({ value }) => value));
    const everything = decodeURIComponent(values.join()) + (await page.content());
    assert.ok(!everything.includes(body.slice(0, 40)) && !everything.includes(btoa(key).slice(60, 100)));
  }
  assert.deepEqual(await page.context().storageState({ indexedDB: true }), { cookies: [], origins: [] });
  assert.equal(await page.evaluate(() => sessionStorage.length), 0);
});

test("Clear resets the signer, the usages and the lifetime", async (t) => {
  const page = await openPage(t);
  await pick(page, "A user's bare request");
  const fresh = await page.locator(".facts").textContent();
  await page.getByLabel("Signer", { exact: true }).selectOption("kubelet-client");
  await settled(page);
  await page.getByLabel("server auth").check();
  await page.getByLabel("Lifetime").fill("2h");
  await press(page, "Clear");
  await type(page, repoText("examples/user.csr"));
  assert.equal(await page.locator(".facts").textContent(), fresh);
});

test("a file that is too long to show gets no link", async (t) => {
  const page = await openPage(t);
  await page
    .getByLabel("Open a file")
    .setInputFiles({ name: "long", mimeType: "text/plain", buffer: Buffer.alloc(9 << 20, "# \n") });
  await page.locator(".verdict.unreadable").waitFor();
  await press(page, "Make a link");
  assert.equal(await page.locator("#link").textContent(), "This is too long for a link.");
});

test("a list's filter and opened rows outlast typing, but not another input", async (t) => {
  const page = await openPage(t);
  const state = async () => [await texts(page, ".filter[aria-pressed=true]"), await page.locator(".opened").count()];
  const list = repoText("examples/cluster-list.yaml");
  await type(page, list);
  for (const load of [() => pick(page, "kubectl get csr -o yaml"), () => type(page, list)]) {
    await press(page, "failed 1");
    await press(page, "webhook.shop");
    await box(page).press("Control+End");
    await page.keyboard.type("# note");
    await settled(page);
    assert.deepEqual(await state(), [["failed 1", "any state 6"], 1]);
    await load();
    assert.deepEqual(await state(), [["all 6", "any state 6"], 0]);
  }
});

test("a long list ends with all of its rows", async (t) => {
  const page = await openPage(t);
  await type(page, repoText("examples/user.csr").repeat(120));
  await page.locator(".opener").nth(119).waitFor();
  assert.match(await page.locator("#verdict").textContent(), /120 requests: 120 accepted/);
  await press(page, "accepted 120");
  await page.locator(".opener").nth(119).click();
  assert.deepEqual([await page.locator(".opener").count(), await page.locator(".opened").count()], [120, 1]);
});

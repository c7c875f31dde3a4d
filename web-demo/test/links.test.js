import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { createPrivateKey } from "node:crypto";
import { test } from "node:test";
import { box, drop, link, openPage, pick, press, repoText, sample, type, usePolicy, verdict } from "./support.js";

const [pem, request] = [repoText("testdata/inputs/key-rsa-pkcs1.pem"), repoText("examples/user.csr")];
const key = createPrivateKey(pem);
const jwk = JSON.stringify(key.export({ format: "jwk" }));
const bodyWithGap = pem.split("\n").slice(1, -2).toSpliced(3, 1).join("\n");
const contentOf = (address) => Object.fromEntries(new URLSearchParams(new URL(address).hash.slice(1)));

async function assertNoLink(page) {
  await press(page, "Make a link");
  assert.match(await page.locator("#link").textContent(), /^A link carries only requests/);
}

test("a binary file that is no request is neither shown nor linked", async (t) => {
  const page = await openPage(t);
  const flags = ["-export", "-nocerts", "-inkey", sample("key-rsa-pkcs1.pem"), "-passout", "pass:"];
  const pfx = execFileSync("openssl", ["pkcs12", ...flags]);
  for (const bytes of [pfx, Buffer.concat([key.export({ format: "der", type: "pkcs8" }), Buffer.from("\n")])]) {
    await drop(page, bytes);
    assert.equal(await box(page).inputValue(), "(binary file, not shown)");
    await assertNoLink(page);
  }
});

test("a key that no search finds gets into no link, alone or beside a request", async (t) => {
  const page = await openPage(t);
  for (const text of [jwk, bodyWithGap]) {
    await type(page, text);
    await assertNoLink(page);
    await type(page, `${request}${text}\n`);
    assert.deepEqual(contentOf(await link(page)), { request });
  }
});

test("nor does one in a comment, in an annotation or as the requester", async (t) => {
  const page = await openPage(t);
  const secret = JSON.parse(jwk).dp;
  const manifest = repoText("examples/kubelet-serving.yaml");
  await type(page, `# ${secret}\n${manifest.replace("metadata:\n", `metadata:\n  annotations: {a: ${secret}}\n`)}`);
  await usePolicy(page, "Developers", secret);
  await page.getByLabel("Policy file").fill(`# ${secret}\n${repoText("examples/policies/developers.yaml")}`);
  await verdict(page);
  const content = contentOf(await link(page));
  assert.deepEqual(Object.keys(content).sort(), ["policy", "request"]);
  assert.ok(!JSON.stringify(content).includes(secret.slice(0, 20)));
});

test("it says so if writing the request anew has fixed a mistake", async (t) => {
  const page = await openPage(t);
  await pick(page, "Wrapped base64");
  await link(page);
  assert.match(await page.locator("#link").textContent(), /without base64-wrapped/);
});

test("the Kubernetes version changes the verdict, and a link carries it", async (t) => {
  const page = await openPage(t);
  await type(page, repoText("examples/kubelet-serving.yaml"));
  await page.getByLabel("Kubernetes version").fill("v1.24.17");
  await page.getByText("key encipherment, server auth on Kubernetes 1.24").first().waitFor();
  assert.equal(contentOf(await link(page)).release, "v1.24.17");
  await page.getByLabel("Kubernetes version").fill("latest");
  await page.getByText("is no version of Kubernetes").first().waitFor();
});

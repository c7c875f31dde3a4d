import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { download, openPage, pick, press, sample, sign, type } from "./support.js";

const verify = (...args) => assert.match(execFileSync("openssl", ["verify", ...args], { encoding: "utf8" }), /: OK/);
const issued = (page) => page.locator("#issued").textContent();

async function useOwnCa(page, certificate, key) {
  await page.getByLabel("My own CA").check();
  await page.getByLabel("CA certificate file").setInputFiles(sample(certificate));
  await page.getByLabel("CA key", { exact: true }).fill(readFileSync(sample(key), "utf8"));
}

test("OpenSSL verifies the downloaded certificate against the downloaded throw-away CA", async (t) => {
  const page = await openPage(t);
  await sign(page);
  const [certificate, ca] = [await download(page, "Download certificate"), await download(page, "Download CA")];
  verify("-purpose", "sslserver", "-verify_hostname", "worker-1", "-CAfile", ca.path, certificate.path);
  await press(page, "Copy certificate");
  assert.equal(await page.evaluate(() => navigator.clipboard.readText()), certificate.text);
  assert.match(await page.locator(".timeline").textContent(), /backdated by 5 minutes.*valid for 365 days.*CA ends/);

  await pick(page, "A user's bare request");
  assert.equal(await issued(page), "", "a certificate goes with its request");
});

test("what was dropped, reordered or cut short stands out", async (t) => {
  const page = await openPage(t);
  await pick(page, "One that is issued changed");
  await useOwnCa(page, "ca-intermediate-and-root.crt", "key-p384-sec1.pem");
  await page.getByLabel("Longest that the CA grants").fill("36500d");
  await page.getByLabel("Lifetime").fill("24000d");
  await page.getByText("24000 days").waitFor();
  await sign(page);
  assert.deepEqual(await page.locator(".comparison .badge").allTextContents(), [
    "dropped",
    "reordered",
    "ignored",
    "cut short",
  ]);
  assert.match(await page.locator(".timeline").textContent(), /Ends with the CA/);
  const chain = await download(page, "Download chain");
  verify("-CAfile", sample("ca-intermediate-and-root.crt"), chain.path);
});

test("one's own CA may need a password, and a wrong key says so", async (t) => {
  const page = await openPage(t);
  await useOwnCa(page, "ca-from-other-cluster.crt", "key-rsa-pkcs1.pem");
  await sign(page);
  assert.match(await issued(page), /does not match/);

  await useOwnCa(page, "ca-with-locked-key.crt", "key-locked-pkcs8.pem");
  await sign(page);
  assert.match(await issued(page), /encrypted/);
  await page.getByLabel("Password").fill("made-up-phrase");
  await sign(page);
  verify("-CAfile", sample("ca-with-locked-key.crt"), (await download(page, "Download certificate")).path);

  await page
    .getByLabel("CA certificate", { exact: true })
    .fill(readFileSync(sample("ca-and-key-together.pem"), "utf8"));
  assert.equal(await page.getByLabel("CA certificate", { exact: true }).getAttribute("type"), "password");
});

test("a pending request from a cluster is signed only on insisting", async (t) => {
  const page = await openPage(t);
  await type(page, readFileSync(sample("manifest-kubelet-pending.json"), "utf8"));
  await sign(page);
  assert.match(await issued(page), /No certificate: the request is pending/);
  await press(page, "Sign it anyway");
  await page.locator(".comparison").waitFor();
});

test("Enter in the fields of one's own CA signs, and says what is missing", async (t) => {
  const page = await openPage(t);
  await page.getByLabel("My own CA").check();
  await page.getByLabel("Password").press("Enter");
  await page.getByText("give the CA's certificate and key").waitFor();
  await page.getByLabel("CA certificate file").setInputFiles(sample("ca-intermediate-and-root.crt"));
  await sign(page);
  assert.match(await issued(page), /give the CA's key/);
  await useOwnCa(page, "ca-intermediate-and-root.crt", "key-p384-sec1.pem");
  await page.keyboard.press("Enter");
  await page.locator(".comparison").waitFor();
});

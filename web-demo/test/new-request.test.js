import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { test } from "node:test";
import {
  box,
  download,
  keys,
  link,
  makeRequest,
  openPage,
  pick,
  press,
  repoText,
  sign,
  type,
  usePolicy,
  verdict,
} from "./support.js";

const openssl = (input, ...args) => execFileSync("openssl", args, { input, encoding: "utf8", stdio: "pipe" });
const described = async (page) =>
  openssl(await box(page).inputValue(), "req", "-verify", "-noout", "-text", "-nameopt", "RFC2253");
const problem = (page) => page.locator("#new-problem").textContent();

test("a kubelet's request lands in the box, and its certificate fits the downloaded key", async (t) => {
  const page = await openPage(t);
  await makeRequest(page, "kubelet-serving", {
    "Node name": " worker-7 ",
    "DNS names": "worker-7, worker-7.example.com",
    "IP addresses": "10.0.0.7 fd00::7",
  });
  assert.match(await verdict(page), /accepted/);
  assert.equal(await page.getByLabel("Signer", { exact: true }).inputValue(), "kubelet-serving");
  const text = await described(page);
  assert.match(text, /Subject: CN=system:node:worker-7,O=system:nodes/);
  assert.match(text, /DNS:worker-7, DNS:worker-7.example.com, IP Address:10.0.0.7, IP Address:FD00:/);
  assert.equal((await download(page, "Download request")).text, await box(page).inputValue());
  await sign(page);
  const [key, certificate] = [await download(page, "Download key"), await download(page, "Download certificate")];
  assert.equal(openssl(certificate.text, "x509", "-noout", "-pubkey"), openssl(key.text, "pkey", "-pubout"));
});

test("a field that the signer hides is left out", async (t) => {
  const page = await openPage(t);
  await makeRequest(page, "kubelet-serving", { "Node name": "worker-7", "DNS names": "worker-7" });
  await makeRequest(page, "client", { "Common name": "alice", Organizations: "dev, on call" }, "ed25519");
  const text = await described(page);
  assert.match(text, /Subject: CN=alice,O=(dev.O=on call|on call.O=dev)\n/);
  assert.match(text, /ED25519/);
  assert.doesNotMatch(text, /worker-7/);
});

test("the key is in the download, and nowhere else", async (t) => {
  const page = await openPage(t);
  await makeRequest(page, "client", { "Common name": "alice" });
  const { text: key } = await download(page, "Download key");
  const shared = decodeURIComponent(await link(page));
  const held = await page.evaluate(async () => ({
    values: [...document.querySelectorAll("input, textarea")].map(({ value }) => value),
    stored: [localStorage.length, sessionStorage.length, document.cookie.length, (await indexedDB.databases()).length],
  }));
  assert.deepEqual(held.stored, [0, 0, 0, 0]);
  const everything = [await page.content(), page.url(), shared, ...held.values].join("\n");
  // This line has most of a P-256 key's secret.
  for (const part of ["PRIVATE KEY", key.split("\n")[2]]) assert.ok(key.includes(part) && !everything.includes(part));

  await pick(page, "A kubelet's manifest");
  assert.equal((await download(page, "Download key")).text, key);
  await makeRequest(page, "client", {});
  assert.notEqual((await download(page, "Download key", keys(page).first())).text, key);
});

test("the lifetime outlasts Make, and the manifest is named like the key", async (t) => {
  const page = await openPage(t);
  await makeRequest(page, "client", { "Common name": "alice" });
  await page.getByLabel("Lifetime").fill("2h");
  await makeRequest(page, "client", { "Common name": "bob" });
  const manifest = await download(page, "Download manifest");
  assert.match(manifest.text, /expirationSeconds: 7200/);
  assert.equal(manifest.name, (await download(page, "Download key", keys(page).first())).name.replace(".key", ".yaml"));
});

test("the page goes on judging while an RSA key is made", async (t) => {
  const page = await openPage(t);
  // The order is held back, since no key is sure to take long.
  await page.evaluate(() => {
    const post = Worker.prototype.postMessage;
    Worker.prototype.postMessage = function (message) {
      if (Array.isArray(message)) globalThis.release = () => post.call(this, message);
      else post.call(this, message);
    };
  });
  const made = makeRequest(page, "client", { "Common name": "alice" }, "rsa2048");
  await page.getByText("Making the rsa2048 key").waitFor();
  await type(page, repoText("examples/four-mistakes.yaml"));
  assert.match(await verdict(page), /failed/);
  await page.evaluate("release()");
  await made;
  assert.match(await described(page), /Public-Key: \(2048 bit\)/);
});

test("a mistake is named, and neither the box nor the last key is lost", async (t) => {
  const page = await openPage(t);
  await makeRequest(page, "kubelet-client", { "Node name": "worker-7" });
  const before = [await box(page).inputValue(), (await download(page, "Download key")).text];
  await makeRequest(page, "kubelet-serving", { "IP addresses": "10.0.0" }, "rsa4096");
  assert.match(await problem(page), /the IP address "10.0.0" is malformed/);
  await makeRequest(page, "kubelet-client", { "Node name": "Worker 7" });
  assert.match(await problem(page), /no node can be called "Worker 7"/);
  await makeRequest(page, "client", { "Common name": "root", Organizations: "system:masters" });
  assert.match(await page.locator("#new-problem .findings").textContent(), /system:masters/);
  assert.deepEqual([await box(page).inputValue(), (await download(page, "Download key")).text], before);
  await page.getByLabel("Organizations").fill("dev");
  assert.equal(await problem(page), "");
});

test("a policy's signer is offered, and its rules hold", async (t) => {
  const page = await openPage(t);
  await usePolicy(page, "Developers", "alice");
  await makeRequest(page, "example.com/developer", { "Common name": "bob" });
  assert.match(await problem(page), /"bob"/);
  await page.getByLabel("Common name").fill("alice");
  await page.keyboard.press("Enter");
  await keys(page).waitFor();
  assert.match(await verdict(page), /accepted/);
  assert.match(await described(page), /Subject: CN=alice\n/);
  await press(page, "Remove policy");
  assert.equal(await page.getByLabel("For the signer").inputValue(), "kubelet-serving");
});

test("a key that is pasted into the form is taken out", async (t) => {
  const page = await openPage(t);
  await page.locator("#new-section summary").click();
  await page.getByLabel("Node name").fill(repoText("testdata/inputs/key-ed25519.pem"));
  assert.equal(await page.getByLabel("Node name").inputValue(), "");
  assert.match(await page.locator("#new-node-warning").textContent(), /private key/);
});

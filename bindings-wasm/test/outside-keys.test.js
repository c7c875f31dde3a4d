// Keys that the package never sees.

import assert from "node:assert/strict";
import { generateKeyPairSync, sign, X509Certificate } from "node:crypto";
import { test } from "node:test";
import { setImmediate } from "node:timers/promises";
import { ALGORITHMS, assertWhole, makeEverything } from "./support/crypto-keys.js";
import { Project, repoText } from "./support/project.js";

const project = new Project();
const csrkit = await project.import();
const { Authority, AuthorityError, createCa, createRequest, generateKey, revoke } = csrkit;
const [good, wrong] = ["kubelet-serving.yaml", "four-mistakes.yaml"].map((name) => repoText(`examples/${name}`));

function functionKey() {
  const { privateKey, publicKey } = generateKeyPairSync("ec", { namedCurve: "P-256" });
  return [
    (bytes) => sign("sha256", bytes, privateKey),
    { publicKey: publicKey.export({ type: "spki", format: "pem" }) },
  ];
}

test("a CryptoKey that cannot be extracted works wherever a key does", async () => {
  for (const algorithm of ALGORITHMS) assertWhole(await makeEverything(csrkit, algorithm));
});

test("a function does too, beside its own public key", async () => {
  const [[key, own], [, others]] = [functionKey(), functionKey()];
  const bundle = createCa("other", generateKey()) + (await createCa("root", key, own));
  const below = await (await Authority.load(bundle, key, own)).createIntermediate("below", others.publicKey);
  assert.equal(new X509Certificate(below).issuer, "CN=root");
  assert.equal((await revoke(bundle, key, { ...own, serials: ["0x01"] })).info.issuer, "CN=root");
  assert.ok((await createRequest({ commonName: "a" }, key, { ...own, signer: "client" })).report.ok);

  await assert.rejects(createCa("root", key), { code: "option-missing", option: "publicKey" });
  await assert.rejects(createCa("root", key, others), { name: "AuthorityError", message: /signature does not match/ });
  assert.throws(() => createCa("root", generateKey(), own), { option: "publicKey" });
});

test("a batch calls the key concurrently, up to a limit, and keeps what is signed", async () => {
  const [key, own] = functionKey();
  const root = await createCa("root", key, own);
  for (const [options, limit] of [
    [undefined, 32],
    [{ concurrency: 3 }, 3],
  ]) {
    const outage = new Error("the KMS is down");
    let [calls, running, most] = [0, 0, 0];
    const ca = await Authority.load(root, async (bytes) => {
      const fails = ++calls === 2;
      most = Math.max(most, ++running);
      await setImmediate();
      running--;
      if (fails) throw outage;
      return key(bytes);
    });
    const [first, failed, refused, ...rest] = await ca.signMany([good, good, wrong, ...Array(60).fill(good)], options);
    assert.ok(failed instanceof AuthorityError && failed.cause === outage && failed.transient);
    assert.deepEqual(
      [most, refused.name, new Set([first, ...rest].map(({ serial }) => serial)).size],
      [limit, "Refused", 61],
    );
    await assert.rejects(ca.signMany([good], { concurrency: 0 }), { option: "concurrency" });
  }
});

test("a parsed policy goes with an outside key, and a CryptoKey of the wrong kind is named", async () => {
  const policy = new csrkit.Policy(repoText("examples/policies/developers.yaml"));
  const pair = await crypto.subtle.generateKey(ALGORITHMS[1], false, ["sign", "verify"]);
  const ca = await Authority.load(await createCa("root", pair), pair.privateKey, { policy });
  await assert.rejects(ca.sign(good), csrkit.Refused);
  await assert.rejects(createCa("root", pair.publicKey), /must be the private half, and sign with ECDSA and SHA-384/);
});

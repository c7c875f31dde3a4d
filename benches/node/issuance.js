// The npm package beside pkijs and @peculiar/x509, in interleaved rounds.

import assert from "node:assert/strict";
import { X509Certificate } from "node:crypto";
import { readFileSync } from "node:fs";
import { Authority } from "csrkit";
import { newRequest, withPeculiar, withPkijs } from "./peers.js";

const [WARM_UP, ROUNDS, REQUESTS] = [10, 30, 100];
const [certificate, key] = ["crt", "key"].map((ending) =>
  readFileSync(`testdata/conformance/ca/p256.${ending}`, "utf8"),
);
const caKey = new X509Certificate(certificate).publicKey;
const requests = await Promise.all(Array.from({ length: REQUESTS }, (_, number) => newRequest(number)));

const ca = await Authority.load(certificate, key);
const issuers = {
  csrkit: async (pem) => (await ca.sign(pem, { signer: "kubelet-serving" })).pem,
  pkijs: await withPkijs(certificate, key),
  "@peculiar/x509": await withPeculiar(certificate, key),
};

async function microseconds(issue) {
  const issued = [];
  const start = performance.now();
  for (const request of requests) issued.push(await issue(request));
  const each = ((performance.now() - start) * 1000) / REQUESTS;
  for (const [number, pem] of issued.entries()) {
    const leaf = new X509Certificate(pem);
    assert.ok(leaf.verify(caKey) && leaf.checkHost(`node-${number}`));
  }
  return each;
}

const rounds = [];
for (let round = -WARM_UP; round < ROUNDS; round++) {
  const times = {};
  for (const [name, issue] of Object.entries(issuers)) times[name] = await microseconds(issue);
  if (round >= 0) rounds.push(times);
}
const median = (pick) => rounds.map(pick).sort((a, b) => a - b)[ROUNDS / 2];
for (const name of Object.keys(issuers)) {
  const ratio = median((times) => times[name] / times.csrkit).toFixed(1);
  console.log(
    `${name.padEnd(15)} ${median((times) => times[name])
      .toFixed(0)
      .padStart(5)} µs  ${ratio} times csrkit's`,
  );
}

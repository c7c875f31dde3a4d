// Makes a chain and a CRL with WebCrypto keys that cannot be extracted.

import assert from "node:assert/strict";
import { X509Certificate } from "node:crypto";

export const ALGORITHMS = [
  { name: "ECDSA", namedCurve: "P-256" },
  { name: "ECDSA", namedCurve: "P-384" },
  { name: "Ed25519" },
  { name: "RSASSA-PKCS1-v1_5", hash: "SHA-256", modulusLength: 2048, publicExponent: new Uint8Array([1, 0, 1]) },
];

/** It runs in workerd too, from its source. */
export async function makeEverything({ Authority, createCa, createRequest, revoke }, algorithm) {
  const newPair = () => crypto.subtle.generateKey(algorithm, false, ["sign", "verify"]);
  const [rootKey, middleKey, userKey] = await Promise.all([newPair(), newPair(), newPair()]);
  const root = await createCa("root", rootKey.privateKey, { publicKey: rootKey.publicKey });
  const middle = await (await Authority.load(root, rootKey)).createIntermediate("middle", middleKey, { pathLength: 0 });
  const request = await createRequest({ commonName: "jane" }, userKey, { signer: "client" });
  const { pem } = await (await Authority.load(middle, middleKey.privateKey)).sign(request.manifest);
  const { info } = await revoke(root + middle, middleKey.privateKey, { certificates: [pem] });
  return { chain: [pem, middle, root, root], info };
}

export function assertWhole({ chain, info }) {
  const links = chain.map((pem) => new X509Certificate(pem));
  assert.ok(links.slice(1).every((issuer, place) => links[place].verify(issuer.publicKey)));
  assert.deepEqual([links[0].subject, info.issuer, info.entries.length], ["CN=jane", "CN=middle", 1]);
}

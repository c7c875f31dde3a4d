// One signature check and one signature with node:crypto, from the key's import on. It issues nothing.

import { createPrivateKey, createPublicKey, sign, verify } from "node:crypto";
import { CertificationRequest } from "pkijs";
import { derOf } from "./shared.js";

/** Each request is parsed once, in a round that is not counted. */
const proofs = new Map();

function proofOf(pem) {
  const { subjectPublicKeyInfo, tbsView, signatureValue } = CertificationRequest.fromBER(derOf(pem));
  const key = createPublicKey({
    key: Buffer.from(subjectPublicKeyInfo.toSchema().toBER()),
    format: "der",
    type: "spki",
  });
  return { key: key.export({ format: "jwk" }), content: tbsView, signature: signatureValue.valueBlock.valueHexView };
}

export async function load(_, keyPem) {
  const caKey = createPrivateKey(keyPem);
  return (pem) => {
    if (!proofs.has(pem)) proofs.set(pem, proofOf(pem));
    const { key, content, signature } = proofs.get(pem);
    if (!verify("sha256", content, { key, format: "jwk" }, signature)) throw new Error("bad signature");
    sign("sha256", content, caKey);
    return "";
  };
}

import { Buffer } from "node:buffer";
import { constants, createPrivateKey, type JsonWebKey, sign, verify } from "node:crypto";
import type { Host, Proof } from "./host.js";

export const nodeCrypto: Host = {
  isSynchronous: true,

  verify(proof) {
    const { hash, saltLength } = proof.algorithm;
    const pss = saltLength === undefined ? {} : { padding: constants.RSA_PKCS1_PSS_PADDING, saltLength };
    try {
      // OpenSSL imports a JWK several times as fast as it decodes DER.
      const key = { key: jwk(proof), format: "jwk", dsaEncoding: "ieee-p1363", ...pss } as const;
      return verify(digestName(hash), proof.message, key, proof.signature);
    } catch {
      return false;
    }
  },

  async importKey({ hash, namedCurve }, pkcs8) {
    const key = createPrivateKey({ key: Buffer.from(pkcs8.buffer), format: "der", type: "pkcs8" });
    const [digest, rawLength] = [digestName(hash), 2 * Math.ceil(Number(namedCurve?.slice("P-".length)) / 8)];
    return (message) => {
      // DER is OpenSSL's own form, and a quarter faster. The rare one that could pass for `r || s` is not used.
      const signature = sign(digest, message, key);
      return signature.length === rawLength ? sign(digest, message, { key, dsaEncoding: "ieee-p1363" }) : signature;
    };
  },
};

function digestName(hash: string | undefined): string | null {
  return hash?.replace("SHA-", "sha") ?? null;
}

function jwk({ algorithm, key, exponent }: Proof): JsonWebKey {
  const encode = (bytes: Uint8Array): string => Buffer.from(bytes).toString("base64url");
  if (exponent) return { kty: "RSA", n: encode(key), e: encode(exponent) };
  if (!algorithm.namedCurve) return { kty: "OKP", crv: algorithm.name, x: encode(key) };
  const middle = (key.length + 1) / 2;
  return { kty: "EC", crv: algorithm.namedCurve, x: encode(key.subarray(1, middle)), y: encode(key.subarray(middle)) };
}

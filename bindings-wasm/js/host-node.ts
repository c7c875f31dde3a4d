import { Buffer } from "node:buffer";
import {
  constants,
  createECDH,
  createPrivateKey,
  createPublicKey,
  generateKeyPair,
  generateKeyPairSync,
  type JsonWebKey,
  sign,
  verify,
} from "node:crypto";
import type { Host, Proof } from "./host.js";

const AS_JWK = { privateKeyEncoding: { format: "jwk" } };

export const nodeCrypto: Host = {
  isSynchronous: true,

  verify(proof) {
    const { name, hash, saltLength = constants.RSA_PSS_SALTLEN_AUTO } = proof.algorithm;
    const pss = name === "RSA-PSS" ? { padding: constants.RSA_PKCS1_PSS_PADDING, saltLength } : {};
    try {
      // OpenSSL imports a JWK several times as fast as it decodes DER.
      const key = { key: jwk(proof), format: "jwk", dsaEncoding: "ieee-p1363", ...pss } as const;
      return verify(digestName(hash), proof.message, key, proof.signature);
    } catch (error) {
      // A point that is not on its curve has signed nothing.
      const isBadPoint = (error as { code?: string }).code === "ERR_CRYPTO_INVALID_JWK" && name === "ECDSA";
      return isBadPoint ? false : undefined;
    }
  },

  loadKey({ hash, namedCurve }, pkcs8) {
    try {
      const key = createPrivateKey({ key: asBuffer(pkcs8), format: "der", type: "pkcs8" });
      const [digest, rawLength] = [digestName(hash), 2 * Math.ceil(Number(namedCurve?.slice("P-".length)) / 8)];
      return {
        publicJwk: JSON.stringify(createPublicKey(key).export({ format: "jwk" })),
        sign(message) {
          // DER is OpenSSL's own form, and a quarter faster. The rare one that could pass for `r || s` is not used.
          const signature = sign(digest, message, key);
          return signature.length === rawLength ? sign(digest, message, { key, dsaEncoding: "ieee-p1363" }) : signature;
        },
      };
    } catch {
      return undefined;
    }
  },

  derivePoint(curveBits, scalar) {
    try {
      const exchange = createECDH(curveBits === 256 ? "prime256v1" : `secp${curveBits}r1`);
      exchange.setPrivateKey(asBuffer(scalar));
      return exchange.getPublicKey();
    } catch {
      return undefined;
    }
  },

  generateKey({ namedCurve }, modulusLength, canWait) {
    // Node's types know no JWK encoding, so they are told of only one overload.
    const type = (modulusLength ? "rsa" : namedCurve ? "ec" : "ed25519") as "rsa";
    const options = { modulusLength, namedCurve, ...AS_JWK };
    try {
      // Only RSA takes longer than the trip to another thread.
      if (!canWait || !modulusLength) return JSON.stringify(generateKeyPairSync(type, options).privateKey);
      return new Promise((resolve) =>
        generateKeyPair(type, options, (error, _, key) => resolve(error ? undefined : JSON.stringify(key))),
      );
    } catch {
      return undefined;
    }
  },
};

function digestName(hash: string | undefined): string | null {
  return hash?.replace("SHA-", "sha") ?? null;
}

function asBuffer(bytes: Uint8Array): Buffer {
  return Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
}

function jwk({ algorithm, key, exponent }: Proof): JsonWebKey {
  const bytes = asBuffer(key);
  if (exponent.length)
    return { kty: "RSA", n: bytes.toString("base64url"), e: asBuffer(exponent).toString("base64url") };
  if (!algorithm.namedCurve) return { kty: "OKP", crv: algorithm.name, x: bytes.toString("base64url") };
  const middle = (key.length + 1) / 2;
  const [x, y] = [bytes.toString("base64url", 1, middle), bytes.toString("base64url", middle)];
  return { kty: "EC", crv: algorithm.namedCurve, x, y };
}

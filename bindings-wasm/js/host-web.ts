import type { Algorithm, Host, Proof, Sign } from "./host.js";

const RSA_EXPONENT = Uint8Array.of(1, 0, 1);

/** A page that is not a secure context has no `crypto.subtle`, so every answer there is undefined. */
export const webCrypto: Host = {
  isSynchronous: false,

  async verify(proof) {
    const { algorithm, signature, message } = proof;
    try {
      const key = await publicKey(proof);
      if (algorithm.name !== "RSA-PSS" || algorithm.saltLength)
        return await crypto.subtle.verify(algorithm, key, signature, message);
      // WebCrypto cannot find out the length of a salt. Go signs with the hash's length or with the longest.
      const hashLength = Number(algorithm.hash?.slice("SHA-".length)) / 8;
      for (const saltLength of [signature.length - hashLength - 2, hashLength]) {
        if (await crypto.subtle.verify({ ...algorithm, saltLength }, key, signature, message)) return true;
      }
      return undefined;
    } catch (error) {
      // A point that is not on its curve has signed nothing. A runtime may refuse an RSA key for reasons of its own.
      return (error as Error).name === "DataError" && proof.exponent.length === 0 ? false : undefined;
    }
  },

  async loadKey(algorithm, pkcs8) {
    try {
      // Only an export gives the public half.
      const key = await crypto.subtle.importKey("pkcs8", pkcs8, algorithm, true, ["sign"]);
      const { kty, crv, x, y, n, e } = await crypto.subtle.exportKey("jwk", key);
      return { publicJwk: JSON.stringify({ kty, crv, x, y, n, e }), sign: signWith(key, algorithm) };
    } catch {
      return undefined;
    }
  },

  async generateKey(algorithm, modulusLength) {
    try {
      const options = modulusLength ? { ...algorithm, modulusLength, publicExponent: RSA_EXPONENT } : algorithm;
      const { privateKey } = (await crypto.subtle.generateKey(options, true, ["sign", "verify"])) as CryptoKeyPair;
      return JSON.stringify(await crypto.subtle.exportKey("jwk", privateKey));
    } catch {
      return undefined;
    }
  },
};

export function signWith(key: CryptoKey, algorithm: Algorithm): Sign {
  return async (message) => new Uint8Array(await crypto.subtle.sign(algorithm, key, message));
}

function publicKey({ algorithm, key, exponent }: Proof): Promise<CryptoKey> {
  if (exponent.length === 0) return crypto.subtle.importKey("raw", key, algorithm, false, ["verify"]);
  const jwk = { kty: "RSA", n: base64url(key), e: base64url(exponent) };
  return crypto.subtle.importKey("jwk", jwk, algorithm, false, ["verify"]);
}

function base64url(bytes: Uint8Array): string {
  return btoa(String.fromCharCode(...bytes))
    .replaceAll("+", "-")
    .replaceAll("/", "_")
    .replaceAll("=", "");
}

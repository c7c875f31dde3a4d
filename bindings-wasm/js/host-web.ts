import type { Algorithm, Host, Proof, Sign } from "./host.js";

/** A page that is not a secure context has no `crypto.subtle`, and all of this fails there. */
export const webCrypto: Host = {
  isSynchronous: false,

  async verify(proof) {
    try {
      return await crypto.subtle.verify(proof.algorithm, await publicKey(proof), proof.signature, proof.message);
    } catch {
      return false;
    }
  },

  async importKey(algorithm, pkcs8) {
    return signWith(await crypto.subtle.importKey("pkcs8", pkcs8, algorithm, false, ["sign"]), algorithm);
  },
};

export function signWith(key: CryptoKey, algorithm: Algorithm): Sign {
  return async (message) => new Uint8Array(await crypto.subtle.sign(algorithm, key, message));
}

function publicKey({ algorithm, key, exponent }: Proof): Promise<CryptoKey> {
  if (!exponent) return crypto.subtle.importKey("raw", key, algorithm, false, ["verify"]);
  const jwk = { kty: "RSA", n: base64url(key), e: base64url(exponent) };
  return crypto.subtle.importKey("jwk", jwk, algorithm, false, ["verify"]);
}

function base64url(bytes: Uint8Array): string {
  return btoa(String.fromCharCode(...bytes))
    .replaceAll("+", "-")
    .replaceAll("/", "_")
    .replaceAll("=", "");
}

// The interface to a host's cryptography. If any of it fails, the portable provider takes over.

/** A signature algorithm, in WebCrypto's terms. */
export interface Algorithm {
  name: "ECDSA" | "Ed25519" | "RSA-PSS" | "RSASSA-PKCS1-v1_5";
  hash?: string;
  namedCurve?: string;
  saltLength?: number;
}

/** A signature to verify, whose key and algorithm the core has accepted. ECDSA's is `r || s`. */
export interface Proof {
  algorithm: Algorithm;
  /** The point or the Ed25519 key; for RSA the modulus. */
  key: Bytes;
  exponent: Bytes | null;
  message: Bytes;
  signature: Bytes;
}

export type Bytes = Uint8Array<ArrayBuffer>;
export type Sign = (message: Bytes) => Uint8Array | Promise<Uint8Array>;

export interface Host {
  /** Whether `verify` answers at once, so that the core can call it. */
  isSynchronous: boolean;
  /** It never throws. False also means that the host cannot verify this kind of signature. */
  verify(this: void, proof: Proof): boolean | Promise<boolean>;
  importKey(algorithm: Algorithm, pkcs8: Bytes): Promise<Sign>;
}

// The interface to a JavaScript runtime's cryptography.

/** A signature algorithm, in WebCrypto's terms. RSA-PSS without a `saltLength` allows any. */
export interface Algorithm {
  name: string;
  hash?: string;
  namedCurve?: string;
  saltLength?: number;
}

/** A signature to verify, whose key and algorithm the core has accepted. ECDSA's is `r || s`. */
export interface Proof {
  algorithm: Algorithm;
  /** The point or the Ed25519 key; for RSA the modulus. */
  key: Bytes;
  /** This is empty unless the key is RSA. */
  exponent: Bytes;
  message: Bytes;
  signature: Bytes;
}

export type Bytes = Uint8Array<ArrayBuffer>;
export type Sign = (message: Bytes) => Uint8Array | Promise<Uint8Array>;

/** A private key that the runtime holds. */
export interface RuntimeKey {
  /** The public half, as JSON. */
  readonly publicJwk: string;
  readonly sign: Sign;
}

/** Undefined means that the runtime lacks the algorithm, or refuses the key. */
export type Answer<T> = T | undefined | Promise<T | undefined>;

/** No method throws or rejects. */
export interface Host {
  /** Whether it answers at once, so that a synchronous call can use it. */
  isSynchronous: boolean;
  verify(proof: Proof): Answer<boolean>;
  loadKey(algorithm: Algorithm, pkcs8: Bytes): Answer<RuntimeKey>;
  /** Returns an ECDSA key's uncompressed point. Only a host that does this faster than `loadKey` has it. */
  derivePoint?(curveBits: number, scalar: Bytes): Uint8Array | undefined;
  /** Returns the private JWK, as JSON. With `canWait`, even a synchronous host may answer with a promise. */
  generateKey(algorithm: Algorithm, modulusLength: number, canWait: boolean): Answer<string>;
}

export const RSA = "RSASSA-PKCS1-v1_5";

/** Converts the core's description. A size that does not apply is zero, and is left out, since workerd refuses null. */
export function toAlgorithm(scheme: string, hashBits: number, curveBits: number): Algorithm {
  const algorithm: Algorithm = { name: scheme === "RSA-PSS, any salt" ? "RSA-PSS" : scheme };
  if (hashBits) algorithm.hash = `SHA-${hashBits}`;
  if (curveBits) algorithm.namedCurve = `P-${curveBits}`;
  if (scheme === "RSA-PSS") algorithm.saltLength = hashBits / 8;
  return algorithm;
}

/** Returns the algorithm that Kubernetes signs with for a key. A key that is neither RSA nor on a curve is Ed25519. */
export function signingAlgorithm(isRsa: boolean, curveBits: number): Algorithm {
  if (isRsa) return toAlgorithm(RSA, 256, 0);
  if (!curveBits) return toAlgorithm("Ed25519", 0, 0);
  return toAlgorithm("ECDSA", curveBits === 521 ? 512 : Math.max(curveBits, 256), curveBits);
}

// The functions that the WebAssembly imports for its cryptography. `src/provider.rs` and `src/provider_keys.rs` say
// what each must return. None of them throws, and the bytes that they get are valid only until they return.

import { runtime } from "#runtime";
import { AuthorityError, InputError } from "./errors.js";
import { Exchange } from "./exchange.js";
import { type Bytes, type Proof, type RuntimeKey, signingAlgorithm, toAlgorithm } from "./host.js";

/** The topic under which an exchange keeps the keys that it has loaded. */
export const LOADED_KEY = "load";
/** The guess for a key, which stops the core until the runtime has answered. */
const LATER = null;

const NO_SUBTLE = "this page is not a secure context, so it has no WebCrypto";

/** A signature whose algorithm a small entry's runtime lacks. */
export class UnverifiableSignature extends InputError {}

let failure: Error | undefined;
let hasWarnedOfRsa = false;

/** Returns why the call that has just ended must fail, whatever the core made of it. */
export function takeFailure(): Error | undefined {
  const taken = failure;
  failure = undefined;
  return taken;
}

export function verify(
  scheme: string,
  hashBits: number,
  curveBits: number,
  ...parts: [key: Bytes, exponent: Bytes, message: Bytes, signature: Bytes]
): boolean | undefined {
  const algorithm = toAlgorithm(scheme, hashBits, curveBits);
  const ask = ([key, exponent, message, signature]: Bytes[]): ReturnType<typeof runtime.host.verify> =>
    runtime.host.verify({ algorithm, key, exponent, message, signature } as Proof);
  if (runtime.host.isSynchronous) return ask(parts) as boolean | undefined;
  return Exchange.current?.ask(`verify ${scheme} ${hashBits} ${curveBits}`, parts, true, ask);
}

export function loadKey(isRsa: boolean, curveBits: number, pkcs8: Bytes): RuntimeKey | undefined | typeof LATER {
  const ask = ([bytes]: Bytes[]): ReturnType<typeof runtime.host.loadKey> =>
    runtime.host.loadKey(signingAlgorithm(isRsa, curveBits), bytes as Bytes);
  if (Exchange.current) return Exchange.current.ask(LOADED_KEY, [pkcs8], LATER, ask);
  return runtime.host.isSynchronous ? (ask([pkcs8]) as RuntimeKey | undefined) : undefined;
}

/** A call that can wait takes its key from the exchange afterwards, so there the key must be loaded. */
export function derivePoint(curveBits: number, scalar: Bytes): Uint8Array | undefined {
  return canWait() ? undefined : runtime.host.derivePoint?.(curveBits, scalar);
}

/** An exchange generates at most one key of each type. */
export function generateKey(keyType: string): string | undefined | typeof LATER {
  const sizeAfter = (prefix: string): number => (keyType.startsWith(prefix) ? Number(keyType.slice(prefix.length)) : 0);
  const [modulusLength, curveBits] = [sizeAfter("rsa"), sizeAfter("p")];
  const ask = (): ReturnType<typeof runtime.host.generateKey> =>
    runtime.host.generateKey(signingAlgorithm(modulusLength > 0, curveBits), modulusLength, canWait());
  if (Exchange.current) return Exchange.current.ask(`generate ${keyType}`, [], LATER, ask);
  return runtime.host.isSynchronous ? (ask() as string | undefined) : undefined;
}

export function signNow(key: RuntimeKey, message: Bytes): Uint8Array | undefined {
  try {
    return runtime.host.isSynchronous ? (key.sign(message) as Uint8Array) : undefined;
  } catch {
    return undefined;
  }
}

export function canWait(): boolean {
  return Exchange.current !== undefined;
}

/** It checks what Go does: the primes make the modulus, and the exponents undo each other. */
export function isRsaKeyConsistent(...numbers: [Bytes, Bytes, Bytes, Bytes, Bytes]): boolean {
  const [n, e, d, p, q] = numbers.map(toBigInt) as [bigint, bigint, bigint, bigint, bigint];
  return p > 1n && q > 1n && p * q === n && (e * d) % (p - 1n) === 1n && (e * d) % (q - 1n) === 1n;
}

/**
 * We do not vouch for the timing of the package's own RSA, so it never stands in for a runtime that could have been
 * asked. A synchronous call in a page or a Worker cannot ask, and is warned instead.
 */
export function allowFallback(isRsa: boolean, isLinked: boolean): boolean {
  if (isLinked && !isRsa) return true;
  if (!isLinked || runtime.host.isSynchronous || canWait()) {
    const cause = lacksWebCrypto() ? NO_SUBTLE : "this runtime's cryptography does not support the key";
    const remedy = isRsa ? "use an ECDSA key, or a function that signs" : "use a P-256 key, or the entry csrkit";
    failure ??= new AuthorityError(`${cause}: ${remedy}`);
    return false;
  }
  if (!hasWarnedOfRsa) {
    console.warn(
      "csrkit: a synchronous call cannot use WebCrypto, so it uses the package's own RSA, whose timing may leak the " +
        "key. Pass the key as a CryptoKey, use csrkit/sign, or choose an ECDSA key.",
    );
  }
  hasWarnedOfRsa = true;
  return true;
}

export function failUnverifiable(): void {
  const cause = lacksWebCrypto() ? NO_SUBTLE : "this runtime's cryptography cannot verify the signature";
  failure ??= new UnverifiableSignature(`${cause}: use the entry csrkit, which has every algorithm`);
}

function lacksWebCrypto(): boolean {
  return !runtime.host.isSynchronous && !globalThis.crypto?.subtle;
}

function toBigInt(bytes: Bytes): bigint {
  let digits = "0x0";
  for (const byte of bytes) digits += (byte < 16 ? "0" : "") + byte.toString(16);
  return BigInt(digits);
}

// The three ways to hold a CA's key, each turned into a way to sign.

import { host } from "#runtime";
import { Ca, type Signing } from "#wasm";
import { call } from "./core.js";
import { AuthorityError, InputError, Refused } from "./errors.js";
import type { Algorithm, Bytes, Sign } from "./host.js";
import { signWith } from "./host-web.js";
import { isBytes, kindOf } from "./kinds.js";
import type { OutsideKey } from "./types.js";
import { invoke, plain, toBytes } from "./values.js";

export interface KeyedCa {
  ca: Ca;
  /** Without one the core signs. */
  sign?: Sign;
  /** Whether the key was matched with the CA at load, so that its signatures need no verifying. */
  isMatched: boolean;
  /** Whether the core lacks the key. */
  isOutside?: boolean;
}

/** No certificate can be made of its signature, since it is not DER. */
const PROBE = new TextEncoder().encode("csrkit: does this key belong to the CA?");

export function isOutside(key: unknown): key is OutsideKey {
  return typeof key === "function" || kindOf(privateHalf(key)) === "CryptoKey";
}

/** A CA whose key the core never sees. */
export async function withOutsideKey(
  certificate: unknown,
  key: OutsideKey,
  options: unknown,
): Promise<Required<KeyedCa>> {
  const given = await withPublicKey(key, options);
  if (typeof key !== "function") return withCryptoKey(certificate, privateHalf(key) as CryptoKey, given);
  // Nothing is known of a function, so every signature of its is verified.
  return { ca: withoutKey(certificate, given), sign: checked(key), isMatched: false, isOutside: true };
}

/** The options, with the key's public half in a form that the core reads, if there is a way to know it. */
export async function withPublicKey(key: unknown, options: unknown): Promise<unknown> {
  const given = plain(options ?? {});
  if (!(given instanceof Map)) return given;
  const half =
    (options as Partial<CryptoKeyPair> | undefined)?.publicKey ?? (key as Partial<CryptoKeyPair>).publicKey ?? key;
  if (kindOf(half) === "CryptoKey" && (half as CryptoKey).type === "public")
    given.set("publicKey", new Uint8Array(await crypto.subtle.exportKey("spki", half as CryptoKey)));
  return given;
}

/** Has a key that belongs to no CA sign. */
export function finishWith<T>(signing: Signing, key: OutsideKey): Promise<T> {
  if (typeof key === "function") return finish(signing, checked(key), false);
  const algorithm: Algorithm = signing.algorithm();
  const sign = signWith(privateHalf(key) as CryptoKey, algorithm);
  return finish<T>(signing, sign, false).catch((cause: unknown) => {
    if (cause instanceof InputError && cause.code !== "key-failed") throw cause;
    if (cause instanceof Refused) throw cause;
    const wanted = [algorithm.name, algorithm.hash].filter(Boolean).join(" and ");
    throw new AuthorityError(`the CryptoKey must be the private half, and sign with ${wanted}`, { cause });
  });
}

/** It frees `signing`. */
export async function finish<T>(signing: Signing, sign: Sign, isMatched: boolean): Promise<T> {
  const bytes = signing.bytes();
  let signature: Uint8Array;
  try {
    signature = bytes ? await sign(bytes as Bytes) : new Uint8Array();
  } catch (error) {
    signing.free();
    throw error;
  }
  return call(() => signing.finish(signature, isMatched));
}

/** The core holds the key, and the host signs with a copy if it can. */
export async function withOwnKey(ca: Ca): Promise<KeyedCa> {
  const pkcs8 = ca.take_pkcs8() as Bytes;
  try {
    const sign = await host.importKey(ca.algorithm(), pkcs8);
    const signature = await sign(PROBE);
    // The core's own arithmetic is slow until the engine has compiled it.
    const proof = ca.proof(PROBE, signature);
    if (!proof || !(await host.verify(proof))) ca.verify(PROBE, signature);
    return { ca, sign, isMatched: true };
  } catch {
    return { ca, isMatched: true };
  } finally {
    pkcs8?.fill(0);
  }
}

/** The core picks the certificate by a signature. Only trying tells which of the CAs' algorithms is the key's. */
async function withCryptoKey(certificate: unknown, key: CryptoKey, options: unknown): Promise<Required<KeyedCa>> {
  let cause: unknown;
  for (const algorithm of invoke(Ca.algorithms, certificate) as Algorithm[]) {
    const sign = signWith(key, algorithm);
    let signature: Uint8Array | undefined;
    try {
      signature = await sign(PROBE);
      const ca = withoutKey(certificate, options, signature);
      // A public key among the options may have picked the CA instead.
      call(() => ca.verify(PROBE, signature as Uint8Array));
      return { ca, sign, isMatched: true, isOutside: true };
    } catch (error) {
      if (signature && !(error instanceof AuthorityError && error.code === "key-mismatch")) throw error;
      cause ??= error;
    }
  }
  const message = `the CryptoKey does not match the CA certificate: ${(cause as Error).message}`;
  throw new AuthorityError(message, { code: "key-mismatch", cause });
}

function checked(key: (message: Bytes) => unknown): Sign {
  return async (message) => {
    const signature = await key(message);
    if (!isBytes(signature)) throw new AuthorityError("the key function must return the signature as bytes");
    return toBytes(signature);
  };
}

function privateHalf(key: unknown): unknown {
  return (key as Partial<CryptoKeyPair> | null | undefined)?.privateKey ?? key;
}

function withoutKey(certificate: unknown, options: unknown, signature?: Uint8Array): Ca {
  return call(() => Ca.without_key(plain(certificate), plain(options), PROBE, signature));
}

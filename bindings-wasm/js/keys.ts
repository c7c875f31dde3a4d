// Turns each kind of key (a file, a CryptoKey or a function) into a function that signs.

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
  /** If this is absent, the core signs. */
  sign?: Sign;
  /** Whether the key was matched with the CA at load, so that its signatures need no verifying. */
  isMatched: boolean;
  /** Whether the core lacks the key. */
  isExternal?: boolean;
}

/** The message that tests a key. No certificate can be made from its signature, since it is not DER. */
const PROBE = new TextEncoder().encode("csrkit: does this key belong to the CA?");

export function isExternal(key: unknown): key is OutsideKey {
  return typeof key === "function" || kindOf(privateHalf(key)) === "CryptoKey";
}

/** Loads a CA whose key the core never sees. */
export async function withExternalKey(
  certificate: unknown,
  key: OutsideKey,
  options: unknown,
): Promise<Required<KeyedCa>> {
  const given = await withPublicKey(key, options);
  if (typeof key !== "function") return withCryptoKey(certificate, privateHalf(key) as CryptoKey, given);
  // Nothing is known about a function, so each of its signatures is verified.
  return { ca: withoutKey(certificate, given), sign: requireBytes(key), isMatched: false, isExternal: true };
}

/** Returns the options, with the key's public half in a form that the core reads if that half is known. */
export async function withPublicKey(key: unknown, options: unknown): Promise<unknown> {
  const given = plain(options ?? {});
  if (!(given instanceof Map)) return given;
  const half =
    (options as Partial<CryptoKeyPair> | undefined)?.publicKey ?? (key as Partial<CryptoKeyPair>).publicKey ?? key;
  if (kindOf(half) === "CryptoKey" && (half as CryptoKey).type === "public")
    given.set("publicKey", new Uint8Array(await crypto.subtle.exportKey("spki", half as CryptoKey)));
  return given;
}

/** Finishes a call with an external key that was not loaded with a CA. */
export function finishWith<T>(signing: Signing, key: OutsideKey): Promise<T> {
  if (typeof key === "function") return finish(signing, requireBytes(key), false);
  const algorithm: Algorithm = signing.algorithm();
  const sign = signWith(privateHalf(key) as CryptoKey, algorithm);
  return finish<T>(signing, sign, false).catch((cause: unknown) => {
    if (cause instanceof InputError && cause.code !== "key-failed") throw cause;
    if (cause instanceof Refused) throw cause;
    const wanted = [algorithm.name, algorithm.hash].filter(Boolean).join(" and ");
    throw new AuthorityError(`the CryptoKey must be the private half, and sign with ${wanted}`, { cause });
  });
}

/** Has `sign` make the signature, and returns the call's result. It frees `signing`. */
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
export async function withLoadedKey(ca: Ca): Promise<KeyedCa> {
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
      return { ca, sign, isMatched: true, isExternal: true };
    } catch (error) {
      if (signature && !(error instanceof AuthorityError && error.code === "key-mismatch")) throw error;
      cause ??= error;
    }
  }
  const message = `the CryptoKey does not match the CA certificate: ${(cause as Error).message}`;
  throw new AuthorityError(message, { code: "key-mismatch", cause });
}

function requireBytes(key: (message: Bytes) => unknown): Sign {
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

// The three ways to hold a CA's key, each turned into a way to sign.

import { Ca } from "../build/csrkit_wasm.js";
import { call, host } from "./core.js";
import { AuthorityError } from "./errors.js";
import type { Algorithm, Bytes, Sign } from "./host.js";
import { signWith } from "./host-web.js";
import { invoke, isBytes, plain, toBytes } from "./values.js";

export interface KeyedCa {
  ca: Ca;
  /** Without one the core signs. */
  sign?: Sign;
  /** Whether the key was matched with the CA at load, so that its signatures need no verifying. */
  isMatched: boolean;
}

/** No certificate can be made of its signature, since it is not DER. */
const PROBE = new TextEncoder().encode("csrkit: does this key belong to the CA?");

/** These stop a batch, even if they are of our own classes. */
export const thrownByKeyFunctions = new WeakSet<Error>();

/** The core holds the key, and the host signs with a copy if it can. */
export async function withOwnKey(ca: Ca): Promise<KeyedCa> {
  const pkcs8 = ca.take_pkcs8() as Bytes;
  try {
    const sign = await host().importKey(ca.algorithm(), pkcs8);
    ca.verify(PROBE, await sign(PROBE));
    return { ca, sign, isMatched: true };
  } catch {
    return { ca, isMatched: true };
  } finally {
    pkcs8?.fill(0);
  }
}

/** The core picks the certificate by a signature. Only trying tells which of the CAs' algorithms is the key's. */
export async function withCryptoKey(certificate: unknown, key: CryptoKey, options: unknown): Promise<KeyedCa> {
  let cause: unknown;
  for (const algorithm of invoke(Ca.algorithms, certificate) as Algorithm[]) {
    const sign = signWith(key, algorithm);
    let signature: Uint8Array | undefined;
    try {
      signature = await sign(PROBE);
      return { ca: withoutKey(certificate, options, signature), sign, isMatched: true };
    } catch (error) {
      if (signature && !(error instanceof AuthorityError && error.code === "key-mismatch")) throw error;
      cause ??= error;
    }
  }
  const message = `the CryptoKey does not match the CA certificate: ${(cause as Error).message}`;
  throw new AuthorityError(message, { code: "key-mismatch", cause });
}

/** Nothing is known of a function, so every signature of its is verified. */
export function withFunction(certificate: unknown, key: (message: Bytes) => unknown, options: unknown): KeyedCa {
  const sign: Sign = async (message) => {
    let signature: unknown;
    try {
      signature = await key(message);
    } catch (error) {
      if (error instanceof Error) thrownByKeyFunctions.add(error);
      throw error;
    }
    if (!isBytes(signature)) throw new AuthorityError("the key function must return the signature as bytes");
    return toBytes(signature);
  };
  return { ca: withoutKey(certificate, options), sign, isMatched: false };
}

function withoutKey(certificate: unknown, options: unknown, signature?: Uint8Array): Ca {
  return call(() => Ca.without_key(plain(certificate), plain(options), PROBE, signature));
}

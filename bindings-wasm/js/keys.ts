// Turns each kind of key (a file, a CryptoKey or a function) into a function that signs.

import { runtime } from "#runtime";
import { Ca, load_private_key, type Signing, sign_with_file, verify_signature } from "#wasm";
import { call, callLater, release } from "./core.js";
import { AuthorityError, InputError, Refused } from "./errors.js";
import { Exchange } from "./exchange.js";
import { type Algorithm, type Bytes, type RuntimeKey, type Sign, toAlgorithm } from "./host.js";
import { signWith } from "./host-web.js";
import { isBytes, kindOf, properties, publicCryptoKey } from "./kinds.js";
import { LOADED_KEY } from "./runtime-crypto.js";
import type { OutsideKey } from "./types.js";
import { invoke, invokeLater, toBytes } from "./values.js";

export interface Key {
  sign: Sign;
  /** Which of its signatures are verified. A key that has signed correctly once is trusted, but a function never is. */
  verify: "none" | "next" | "all";
}

export interface KeyedCa {
  ca: Ca;
  /** If this is absent, the core signs. */
  key?: Key;
  /** Whether the core lacks the key. */
  isExternal: boolean;
}

/** The message that tests a key. No certificate can be made from its signature, since it is not DER. */
const PROBE = new TextEncoder().encode("csrkit: does this key belong to the CA?");

export function isExternal(key: unknown): key is OutsideKey {
  return typeof key === "function" || kindOf(privateHalf(key)) === "CryptoKey";
}

/** Loads a CA with a key of any kind. */
export function loadCa(certificate: unknown, key: unknown, options: unknown): Promise<KeyedCa> {
  if (isExternal(key)) return withExternalKey(certificate, key, options);
  return withKeyFile(Ca.with_key, certificate, key, options);
}

/** The core holds the key. It can call a synchronous runtime itself, and for any other the caller must sign. */
export async function withKeyFile(load: (...values: unknown[]) => Ca, ...values: unknown[]): Promise<KeyedCa> {
  const exchange = new Exchange();
  const ca = await invokeLater(load, values, exchange);
  const loaded = runtime.host.isSynchronous ? [] : exchange.answers<RuntimeKey>(LOADED_KEY);
  const own = loaded.find(({ publicJwk }) => ca.has_key(publicJwk));
  return own ? { ca, key: { sign: own.sign, verify: "next" }, isExternal: false } : { ca, isExternal: false };
}

/** Loads a CA whose key the core never sees. */
export async function withExternalKey(
  certificate: unknown,
  key: OutsideKey,
  options: unknown,
): Promise<Required<KeyedCa>> {
  const given = withPublicKey(key, options);
  if (typeof key !== "function") return withCryptoKey(certificate, privateHalf(key) as CryptoKey, given);
  return { ca: await withoutKey(certificate, given), key: ofFunction(key), isExternal: true };
}

/** Has the runtime load a key's file, so that it can be used as an external key. The core refuses a `publicKey`. */
export async function importKey(file: unknown, publicKey?: unknown): Promise<{ key: Key; publicKey: Uint8Array }> {
  const exchange = new Exchange();
  const der = await invokeLater(load_private_key, [file, publicKey], exchange);
  const [loaded] = exchange.answers<RuntimeKey>(LOADED_KEY);
  // A page that has no WebCrypto signs with the whole package's own code.
  const sign = loaded?.sign ?? ((message: Bytes) => invoke((key) => sign_with_file(key, message), file));
  return { key: { sign, verify: "next" }, publicKey: der };
}

/** Returns the options, with a pair's public half as `publicKey` unless they have one. */
export function withPublicKey(key: unknown, options: unknown): unknown {
  const kind = kindOf(options ?? {});
  if (kind !== "Object" && kind !== "Map") return options;
  const given = new Map(kind === "Map" ? (options as Map<string, unknown>) : properties(options ?? {}));
  return given.set("publicKey", given.get("publicKey") ?? publicCryptoKey(key));
}

/** Runs a call that writes a key into its result. A CryptoKey is exported first, so then the result is a promise. */
export function withExportedKey<T>(key: unknown, action: (file: unknown) => T): T | Promise<T> {
  const half = privateHalf(key) as CryptoKey;
  if (kindOf(half) !== "CryptoKey") return action(key);
  const exportAndRun = async (): Promise<T> => {
    if (half.type !== "private" || !half.extractable) {
      const message = "the key is written into the result, so it must be a private key that is extractable";
      throw new InputError(message, { code: "option-invalid", option: "key" });
    }
    const pkcs8 = new Uint8Array(await crypto.subtle.exportKey("pkcs8", half));
    try {
      return action(pkcs8);
    } finally {
      pkcs8.fill(0);
    }
  };
  return exportAndRun();
}

/** Finishes a call with an external key that was not loaded with a CA. */
export function finishWith<T>(signing: Signing, key: OutsideKey): Promise<T> {
  if (typeof key === "function") return finish(signing, ofFunction(key));
  const algorithm = algorithmOf(signing.algorithm());
  const sign = signWith(privateHalf(key) as CryptoKey, algorithm);
  return finish<T>(signing, { sign, verify: "next" }).catch((cause: unknown) => {
    if (cause instanceof InputError && cause.code !== "key-failed") throw cause;
    if (cause instanceof Refused) throw cause;
    const wanted = [algorithm.name, algorithm.hash].filter(Boolean).join(" and ");
    throw new AuthorityError(`the CryptoKey must be the private half, and sign with ${wanted}`, { cause });
  });
}

/** Has the key make the signature, and returns the call's result. It frees `signing`. */
export async function finish<T>(signing: Signing, key: Key): Promise<T> {
  const bytes = signing.bytes();
  let signature: Uint8Array = new Uint8Array();
  try {
    if (bytes) signature = await key.sign(bytes as Bytes);
    if (bytes && key.verify !== "none") {
      // These are new copies, since the caller's function may change or reuse its buffers.
      const proof = [signing.public_key(), signing.bytes(), Uint8Array.from(signature)] as [Bytes, Bytes, Bytes];
      signature = await callLater(() => verify_signature(...proof));
      if (key.verify === "next") key.verify = "none";
    }
  } catch (error) {
    release(signing);
    throw error;
  }
  return call(() => signing.finish(signature));
}

/** The core picks the certificate by a signature. Only trying tells which of the CAs' algorithms is the key's. */
async function withCryptoKey(certificate: unknown, key: CryptoKey, options: unknown): Promise<Required<KeyedCa>> {
  let cause: unknown;
  for (const described of (await invokeLater(Ca.algorithms, [certificate])) as unknown[]) {
    const sign = signWith(key, algorithmOf(described));
    let signature: Uint8Array | undefined;
    try {
      signature = await sign(PROBE);
      return { ca: await withoutKey(certificate, options, signature), key: { sign, verify: "none" }, isExternal: true };
    } catch (error) {
      const isMismatch = error instanceof AuthorityError && ["key-mismatch", "key-failed"].includes(error.code);
      if (signature && !isMismatch) throw error;
      cause ??= error;
    }
  }
  const message = `the CryptoKey does not match the CA certificate: ${(cause as Error).message}`;
  throw new AuthorityError(message, { code: "key-mismatch", cause });
}

function ofFunction(key: (message: Bytes) => unknown): Key {
  const sign: Sign = async (message) => {
    const signature = await key(message);
    if (!isBytes(signature)) throw new AuthorityError("the key function must return the signature as bytes");
    return toBytes(signature);
  };
  return { sign, verify: "all" };
}

function algorithmOf(described: unknown): Algorithm {
  return toAlgorithm(...(described as Parameters<typeof toAlgorithm>));
}

function privateHalf(key: unknown): unknown {
  return (key as Partial<CryptoKeyPair> | null | undefined)?.privateKey ?? key;
}

function withoutKey(certificate: unknown, options: unknown, signature?: Uint8Array): Promise<Ca> {
  return invokeLater((file, given) => Ca.without_key(file, given, PROBE, signature), [certificate, options]);
}

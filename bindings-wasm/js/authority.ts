import * as core from "../build/csrkit_wasm.js";
import { call, host } from "./core.js";
import { InputError, Refused } from "./errors.js";
import type {
  AuthorityOptions,
  Certificate,
  NewCaOptions,
  SignManifestOptions,
  SignOptions,
  ThrowawayOptions,
} from "./generated.js";
import type { Bytes } from "./host.js";
import { type KeyedCa, thrownByKeyFunctions, withCryptoKey, withFunction, withOwnKey } from "./keys.js";
import { each, newResults, single } from "./requests.js";
import type { Content, Input, Manifest, Results } from "./types.js";
import { invoke, kindOf, plain } from "./values.js";

/** A WebCrypto `CryptoKey`, described so that it needs neither the DOM's types nor Node's. */
export interface CryptoKeyLike {
  readonly type: string;
  readonly extractable: boolean;
  readonly usages: readonly string[];
}

/** Signs the bytes, which are not hashed yet. An ECDSA signature may be DER or `r || s`. */
export type KeyFunction = (
  bytes: Uint8Array<ArrayBuffer>,
) => Uint8Array | ArrayBuffer | Promise<Uint8Array | ArrayBuffer>;

/** A CA that issues the certificates that Kubernetes would. */
export class Authority {
  /** The CA's own certificate. */
  readonly certificatePem: string;
  /** Such as `CN=kubernetes`. */
  readonly subject: string;
  /** The CA's end in RFC 3339, past which no certificate of its lasts. */
  readonly notAfter: string;
  readonly #keyed: KeyedCa;

  private constructor(keyed: unknown) {
    this.#keyed = keyed as KeyedCa;
    const { ca } = this.#keyed ?? {};
    if (!ca) throw new InputError("an Authority comes from `await Authority.load(certificate, key)`");
    this.certificatePem = ca.certificate_pem();
    this.subject = ca.subject();
    this.notAfter = ca.not_after();
  }

  /**
   * Loads a CA from PEM or DER. In a chain or a bundle the key picks the certificate; with a function, which is
   * not called here, the first CA signs.
   */
  static async load(
    certificate: Content,
    key: Content | CryptoKeyLike | KeyFunction,
    options?: AuthorityOptions,
  ): Promise<Authority> {
    if (typeof key === "function") return new Authority(withFunction(certificate, key, options));
    if (kindOf(key) === "CryptoKey") return new Authority(await withCryptoKey(certificate, key as CryptoKey, options));
    return new Authority(await withOwnKey(invoke(core.Ca.with_key, certificate, key, options)));
  }

  /** A new P-256 CA that lasts ten years, and that nothing trusts. */
  static async throwaway(options?: ThrowawayOptions): Promise<Authority> {
    return new Authority(await withOwnKey(invoke(core.Ca.throwaway, options)));
  }

  /** Issues one request's certificate, or rejects with `Refused` or `InputError`. */
  sign(data: Input, options?: SignOptions): Promise<Certificate> {
    return this.#signSingle(data, options, false);
  }

  /** Signs a list of inputs, or one input that holds several, with `Refused` and `InputError` as values. */
  async signMany(
    items: Input | Iterable<Input>,
    options?: SignOptions,
  ): Promise<Results<Certificate | Refused | InputError>> {
    const given = call(() => this.#keyed.ca.sign_options(plain(options), false));
    const results = newResults<Certificate | Refused | InputError>();
    try {
      for (const item of each(items, results)) {
        results.push(item instanceof InputError ? item : await this.#sign<Certificate>(item, given).catch(asValue));
      }
    } finally {
      given.free();
    }
    return results;
  }

  /**
   * The object with its certificate or its Failed condition, ready for the `status` subresource. Rejects with
   * `Refused` when no signer would write anything, as for a pending request.
   */
  signManifest(data: Input, options?: SignManifestOptions): Promise<Manifest> {
    return this.#signSingle(data, options, true);
  }

  /**
   * As `createCa`, but signed by this CA, which must have been loaded from its key's file. The new certificate ends no
   * later than this one, and is followed by the intermediates above it.
   */
  createIntermediate(commonName: string, key: Content, options?: NewCaOptions): string {
    return call(() => this.#keyed.ca.create_intermediate(plain(commonName), plain(key), plain(options)));
  }

  async #signSingle<T>(data: Input, options: unknown, forManifest: boolean): Promise<T> {
    const given = call(() => this.#keyed.ca.sign_options(plain(options), forManifest));
    let request: core.Request | undefined;
    try {
      request = single(data);
      return await this.#sign(request, given);
    } finally {
      request?.free();
      given.free();
    }
  }

  async #sign<T>(request: core.Request, options: core.SignOptions): Promise<T> {
    const { ca, sign, isMatched } = this.#keyed;
    const proof = request.proof();
    const verified = proof !== null && (await host().verify(proof));
    const signing = call(() => ca.begin(request, options, verified));
    const bytes = sign && signing.bytes();
    if (!bytes) return call(() => signing.sign(ca));
    let signature: Uint8Array;
    try {
      signature = await sign(bytes as Bytes);
    } catch (error) {
      signing.free();
      throw error;
    }
    return call(() => signing.finish(signature, isMatched));
  }
}

/** The PEM of a new self-signed CA for `key`, fit to sign certificates and revocation lists. */
export function createCa(commonName: string, key: Content, options?: NewCaOptions): string {
  return invoke(core.create_ca, commonName, key, options);
}

function asValue(error: unknown): Refused | InputError {
  if ((error instanceof Refused || error instanceof InputError) && !thrownByKeyFunctions.has(error)) return error;
  throw error;
}

import * as core from "#wasm";
import { call } from "./core.js";
import { AuthorityError, InputError, Refused } from "./errors.js";
import type {
  AuthorityOptions,
  Certificate,
  NewCaOptions,
  SignManifestOptions,
  SignManyOptions,
  SignOptions,
  ThrowawayOptions,
} from "./generated.js";
import { finish, isExternal, type KeyedCa, withExternalKey, withLoadedKey, withPublicKey } from "./keys.js";
import { each, inputErrorAsValue, newResults, single } from "./requests.js";
import type { Beside, Content, Input, Manifest, OutsideKey, Results } from "./types.js";
import { invoke, plain } from "./values.js";
import { verifiedLater, verifiedNow } from "./verification.js";

/** A CA that issues the certificates that Kubernetes would. `Pem` is a promise if its key is external. */
// biome-ignore lint/suspicious/noExplicitAny: The bare name must stand for a CA of either kind.
export class Authority<Pem extends string | Promise<string> = any> {
  /** The CA's own certificate. */
  readonly certificatePem: string;
  /** The CA's subject, such as `CN=kubernetes`. */
  readonly subject: string;
  /** When the CA expires, in RFC 3339. No certificate that it issues lasts longer. */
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
   * Loads a CA from PEM or DER. In a chain or a bundle the key picks the certificate. A function is not called here,
   * so the option `publicKey` picks for it, or else the first CA signs.
   */
  static load(certificate: Content, key: Content, options?: AuthorityOptions): Promise<Authority<string>>;
  static load(
    certificate: Content,
    key: OutsideKey,
    options?: Beside<AuthorityOptions>,
  ): Promise<Authority<Promise<string>>>;
  static load(certificate: Content, key: Content | OutsideKey, options?: AuthorityOptions): Promise<Authority>;
  static async load(certificate: Content, key: Content | OutsideKey, options?: unknown): Promise<Authority> {
    if (isExternal(key)) return new Authority(await withExternalKey(certificate, key, options));
    return new Authority(await withLoadedKey(invoke(core.Ca.with_key, certificate, key, options)));
  }

  /** Makes a P-256 CA that lasts ten years, and that nothing trusts. */
  static async throwaway(options?: ThrowawayOptions): Promise<Authority<string>> {
    return new Authority(await withLoadedKey(invoke(core.Ca.throwaway, options)));
  }

  /** Issues one request's certificate, or rejects with `Refused` or `InputError`. */
  sign(data: Input, options?: SignOptions): Promise<Certificate> {
    return this.#signSingle(data, options, false);
  }

  /**
   * Signs a list of inputs, or one input that holds several, with `Refused` and `InputError` as values. An external
   * key is asked for 32 signatures at once, and what it throws is the `cause` of that request's `AuthorityError`.
   */
  async signMany(
    items: Input | Iterable<Input>,
    options?: SignManyOptions,
  ): Promise<Results<Certificate | Refused | InputError>> {
    const given = call(() => this.#keyed.ca.batch_options(plain(options)));
    const limit = this.#keyed.isExternal ? (options?.concurrency ?? core.default_concurrency()) : 1;
    const results = newResults<Certificate | Refused | InputError>();
    const running = new Set<Promise<void>>();
    try {
      for (const item of each(items, results)) {
        const index = results.length++;
        const signing = item instanceof InputError ? item : await this.#begin(item, given).catch(inputErrorAsValue);
        if (signing instanceof Error) {
          results[index] = signing;
          continue;
        }
        const signed = this.#finish<Certificate>(signing)
          .catch(signingErrorAsValue)
          .then((result) => {
            results[index] = result;
            running.delete(signed);
          });
        if (running.add(signed).size >= limit) await (limit === 1 ? signed : Promise.race(running));
      }
      await Promise.all(running);
    } finally {
      given.free();
    }
    return results;
  }

  /**
   * Returns the object with its certificate or its Failed condition, ready for the `status` subresource. Rejects with
   * `Refused` when no signer would write anything, as for a pending request.
   */
  signManifest(data: Input, options?: SignManifestOptions): Promise<Manifest> {
    return this.#signSingle(data, options, true);
  }

  /**
   * Like `createCa`, but this CA signs. `key` may also be the new CA's request or its public key. The certificate ends
   * no later than this one, and is followed by the CAs above it, up to the root.
   */
  createIntermediate(commonName: string, key: Content, options?: NewCaOptions): Pem;
  createIntermediate(commonName: string, key: OutsideKey, options?: Beside<NewCaOptions>): Promise<string>;
  createIntermediate(commonName: string, key: Content | OutsideKey, options?: unknown): string | Promise<string> {
    const { ca } = this.#keyed;
    const begin = (file: unknown, given: unknown): core.Signing =>
      call(() => ca.begin_intermediate(plain(commonName), plain(file), plain(given)));
    if (!isExternal(key) && !this.#keyed.isExternal) return call(() => begin(key, options).sign(ca));
    const signLater = async (): Promise<string> =>
      this.#finish(isExternal(key) ? begin(null, await withPublicKey(key, options)) : begin(key, options));
    return signLater();
  }

  async #signSingle<T>(data: Input, options: unknown, forManifest: boolean): Promise<T> {
    const given = call(() => this.#keyed.ca.sign_options(plain(options), forManifest));
    let request: core.Request | undefined;
    try {
      request = single(data);
      return await this.#finish(await this.#begin(request, given));
    } finally {
      request?.free();
      given.free();
    }
  }

  async #begin(request: core.Request, options: core.SignOptions): Promise<core.Signing> {
    const verified = verifiedNow || (await verifiedLater(request));
    return call(() => this.#keyed.ca.begin(request, options, verified));
  }

  async #finish<T>(signing: core.Signing): Promise<T> {
    const { ca, sign, isMatched } = this.#keyed;
    return sign ? await finish(signing, sign, isMatched) : call(() => signing.sign(ca));
  }
}

/** Any error that is not one of the package's comes from the key. */
function signingErrorAsValue(error: unknown): Refused | InputError {
  if (error instanceof Refused || error instanceof InputError) return error;
  return new AuthorityError("the key failed to sign: see this error's cause", { cause: error, transient: true });
}

// What the Authority of the whole package and that of csrkit/sign have in common.

import * as core from "#wasm";
import { derOf, hideFromConsole, withDer } from "./conversions.js";
import { call, callLater, release } from "./core.js";
import { AuthorityError, InputError, Refused } from "./errors.js";
import type {
  Certificate,
  IssueOptions,
  SignManifestOptions,
  SignManyOptions,
  SignOptions,
  Template,
} from "./generated.js";
import { finish, importKey, type KeyedCa, withKeyFile } from "./keys.js";
import { eachLater, inputErrorAsValue, itemsOf, newResults, withRequest } from "./requests.js";
import type { CertificateAndKey, Input, IssuedCertificate, Manifest, Results, SubjectKey } from "./types.js";
import { invokeLater, plain } from "./values.js";

declare global {
  interface SymbolConstructor {
    readonly dispose: unique symbol;
  }
}

const DISPOSE: typeof Symbol.dispose = Symbol.dispose ?? (Symbol.for("Symbol.dispose") as typeof Symbol.dispose);

export abstract class Issuer {
  /** The CA's own certificate. */
  readonly certificatePem: string;
  /** The CA's own certificate, and then those above it that its file has. */
  readonly chainPem: string;
  /** The CA's subject, such as `CN=kubernetes`. */
  readonly subject: string;
  /** When the CA expires, in RFC 3339. No certificate that it issues lasts longer. */
  readonly notAfter: string;
  #keyed: KeyedCa | undefined;

  protected constructor(keyed: unknown) {
    this.#keyed = keyed as KeyedCa;
    const { ca } = this.#keyed ?? {};
    if (!ca) throw new InputError("an Authority comes from `await Authority.load(certificate, key)`");
    this.certificatePem = ca.certificate_pem();
    this.chainPem = ca.chain_pem();
    this.subject = ca.subject();
    this.notAfter = ca.not_after();
  }

  /** The CA's own certificate, as DER. */
  get certificateDer(): Uint8Array {
    return derOf(this.certificatePem);
  }

  /** Issues one request's certificate, or rejects with `Refused` or `InputError`. */
  sign(data: Input, options?: SignOptions): Promise<IssuedCertificate> {
    return this.#signSingle(data, options, false);
  }

  /**
   * Signs a list of inputs, or one input that holds several, with `Refused` and `InputError` as values. An external
   * key is asked for 32 signatures at once, and what it throws is the `cause` of that request's `AuthorityError`.
   */
  async signMany(
    items: Input | Iterable<Input>,
    options?: SignManyOptions,
  ): Promise<Results<IssuedCertificate | Refused | InputError>> {
    const [list, values] = [itemsOf(items), plain(options)];
    const given = await callLater(() => this.keyed.ca.batch_options(values));
    const limit = this.keyed.isExternal ? (options?.concurrency ?? core.default_concurrency()) : 1;
    const results = newResults<IssuedCertificate | Refused | InputError>();
    const running = new Set<Promise<void>>();
    const begin = async (request: core.Request): Promise<core.Signing> => this.#begin(request, given);
    const finishOne = async (signing: core.Signing): Promise<IssuedCertificate> =>
      withDer(await this.finish<Certificate>(signing));
    try {
      for await (const item of eachLater(await list, results)) {
        const index = results.length++;
        const signing = item instanceof InputError ? item : await begin(item).catch(inputErrorAsValue);
        if (signing instanceof Error) {
          results[index] = signing;
          continue;
        }
        const signed = finishOne(signing)
          .catch(signingErrorAsValue)
          .then((result) => {
            results[index] = result;
            running.delete(signed);
          });
        if (running.add(signed).size >= limit) await (limit === 1 ? signed : Promise.race(running));
      }
      await Promise.all(running);
    } finally {
      release(given);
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
   * Issues a certificate with no request, by default for a server and with a new P-256 key. The CA's policy applies.
   * Without one, a subject that is Kubernetes' own, such as `system:masters`, is `Refused`.
   */
  issue(template: Partial<Template>, options?: Omit<IssueOptions, "key">): Promise<CertificateAndKey>;
  /** `keyPem` is null unless `key` is a private key's file. Of a CryptoKey pair, only the public half is used. */
  issue(
    template: Partial<Template>,
    options: Omit<IssueOptions, "key"> & { key: SubjectKey | undefined },
  ): Promise<CertificateAndKey<string | null>>;
  async issue(template: Partial<Template>, options?: object): Promise<CertificateAndKey<string | null>> {
    const signing = await invokeLater((names, rest) => this.keyed.ca.begin_issue(names, rest), [template, options]);
    const [certificate, keyPem] = await this.finish<[Certificate, string | null]>(signing);
    return hideFromConsole(withDer({ ...certificate, keyPem }), "keyPem");
  }

  /** Frees the CA and overwrites the package's copy of its key. Later calls fail. `using` does the same. */
  dispose(): void {
    this.#keyed?.ca.drop_key();
    release(this.#keyed?.ca);
    this.#keyed = undefined;
  }

  declare [Symbol.dispose]: () => void;
  static {
    Issuer.prototype[DISPOSE] = Issuer.prototype.dispose;
  }

  /** @internal */
  protected get keyed(): KeyedCa {
    if (!this.#keyed) throw new InputError("the Authority has been disposed");
    return this.#keyed;
  }

  /** @internal */
  protected finish<T>(signing: core.Signing): T | Promise<T> {
    if (!this.#keyed) signing.free();
    const { ca, key } = this.keyed;
    return key ? finish(signing, key) : call(() => signing.sign(ca));
  }

  async #signSingle<T>(data: Input, options: unknown, forManifest: boolean): Promise<T> {
    const values = plain(options);
    return withRequest(
      data,
      () => this.keyed.ca[forManifest ? "manifest_options" : "sign_options"](values),
      async (request, given) => {
        const result = await this.finish<T & Certificate>(await this.#begin(request, given));
        return forManifest ? result : withDer(result);
      },
    );
  }

  #begin(request: core.Request, options: core.SignOptions): core.Signing | Promise<core.Signing> {
    return callLater(() => this.keyed.ca.begin(request, options));
  }
}

/**
 * Makes and loads a P-256 CA that nothing trusts.
 * @internal
 */
export async function throwaway(options: unknown): Promise<KeyedCa> {
  const file: string = await invokeLater(core.generate_key, []);
  const imported = await importKey(file);
  const signing = await invokeLater(core.Signing.of_throwaway, [imported.publicKey, options]);
  return withKeyFile(core.Ca.throwaway, await finish(signing, imported.key), file, options);
}

/** Any error that is not one of the package's comes from the key. */
function signingErrorAsValue(error: unknown): Refused | InputError {
  if (error instanceof Refused || error instanceof InputError) return error;
  return new AuthorityError("the key failed to sign: see this error's cause", { cause: error, transient: true });
}

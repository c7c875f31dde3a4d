import type * as core from "#wasm";
import { call } from "./core.js";
import type { AuthorityOptions, NewCaOptions, ThrowawayOptions } from "./generated.js";
import { Issuer, throwaway } from "./issuer.js";
import { isExternal, loadCa, withPublicKey } from "./keys.js";
import type { Beside, BlobLike, FileInput, OutsideKey, WithPublicKey } from "./types.js";
import { invoke, invokeLater } from "./values.js";

/** A CA that issues the certificates that Kubernetes would. `Pem` is a promise if its key is external. */
// biome-ignore lint/suspicious/noExplicitAny: The bare name must stand for a CA of either kind.
export class Authority<Pem extends string | Promise<string> = any> extends Issuer {
  /**
   * Loads a CA from PEM or DER. In a chain or a bundle the key picks the certificate. A function is not called here,
   * so the option `publicKey` picks for it, or else the first CA signs.
   */
  static load(
    certificate: FileInput | BlobLike,
    key: OutsideKey,
    options?: Beside<AuthorityOptions>,
  ): Promise<Authority<Promise<string>>>;
  static load(
    certificate: FileInput | BlobLike,
    key: FileInput | BlobLike,
    options?: AuthorityOptions,
  ): Promise<Authority<string>>;
  static load(
    certificate: FileInput | BlobLike,
    key: FileInput | BlobLike | OutsideKey,
    options?: AuthorityOptions,
  ): Promise<Authority>;
  static async load(certificate: unknown, key: unknown, options?: unknown): Promise<Authority> {
    return new Authority(await loadCa(certificate, key, options));
  }

  /** Makes a P-256 CA that lasts ten years, and that nothing trusts. */
  static async throwaway(options?: ThrowawayOptions): Promise<Authority<string>> {
    return new Authority(await throwaway(options));
  }

  /**
   * Like `createCa`, but this CA signs. `key` may also be the new CA's request or its public key. The certificate ends
   * no later than this one, and is followed by the CAs above it, up to the root.
   */
  createIntermediate<Key extends OutsideKey>(
    commonName: string,
    key: Key,
    ...options: WithPublicKey<Key, NewCaOptions>
  ): Promise<string>;
  createIntermediate(commonName: string, key: FileInput, options?: NewCaOptions): Pem;
  createIntermediate(commonName: string, key: unknown, options?: unknown): string | Promise<string> {
    const begin = (name: unknown, file: unknown, given: unknown): core.Signing =>
      this.keyed.ca.begin_intermediate(name, file, given);
    if (!isExternal(key) && !this.keyed.isExternal) {
      const signing = invoke(begin, commonName, key, options);
      return call(() => signing.sign(this.keyed.ca));
    }
    const signLater = async (): Promise<string> => {
      const values = isExternal(key) ? [null, withPublicKey(key, options)] : [key, options];
      return this.finish(await invokeLater(begin, [commonName, ...values]));
    };
    return signLater();
  }
}

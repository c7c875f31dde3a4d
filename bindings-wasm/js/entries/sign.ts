// csrkit/sign: checking and signing, with only the runtime's cryptography. Every call returns a promise.

import * as core from "#wasm";
import { withDer } from "../conversions.js";
import type { AuthorityOptions, KeyType, NewRequest, Template, ThrowawayOptions } from "../generated.js";
import { Issuer, throwaway } from "../issuer.js";
import { finish, importKey, isExternal, loadCa } from "../keys.js";
import {
  type PlainRequestOptions,
  type PlainRequestWithDer,
  requestWithExternalKey,
  type SignerRequestOptions,
} from "../new-request.js";
import type { Beside, BlobLike, FileInput, OutsideKey, WithPublicKey } from "../types.js";
import { invokeLater, plain } from "../values.js";

export * from "../check-async.js";
export { AuthorityError, InputError, type InputErrorDetails, Refused } from "../errors.js";
export type * from "../generated.js";
export type { SignerRequestOptions as RequestOptions } from "../new-request.js";
export * from "../policy.js";
export type * from "../types.js";

/** A CA that issues the certificates that Kubernetes would. */
export class Authority extends Issuer {
  /**
   * Loads a CA from PEM or DER. A key's file must not be encrypted. In a chain or a bundle the key picks the
   * certificate. A function is not called here, so the option `publicKey` picks for it, or else the first CA signs.
   */
  static async load(
    certificate: FileInput | BlobLike,
    key: FileInput | BlobLike | OutsideKey,
    options?: Beside<Omit<AuthorityOptions, "password">>,
  ): Promise<Authority> {
    return new Authority(await loadCa(certificate, key, options));
  }

  /** Makes a P-256 CA that lasts ten years, and that nothing trusts. */
  static async throwaway(options?: ThrowawayOptions): Promise<Authority> {
    return new Authority(await throwaway(options));
  }
}

/** Generates a private key, as unencrypted PKCS#8 PEM. The runtime does the work, without blocking the thread. */
export function generateKey(keyType?: KeyType): Promise<string> {
  return invokeLater(core.generate_key, [keyType]);
}

/**
 * Makes a request. With a `signer` it also makes the manifest and checks both, and rejects with `Refused` unless the
 * report is `ok`. Without one it is a plain PKCS#10 request, for any CA.
 */
export function createRequest<Key extends FileInput | BlobLike | OutsideKey>(
  template: Partial<Template>,
  key: Key,
  ...options: Required<WithPublicKey<Key, SignerRequestOptions>>
): Promise<NewRequest>;
export function createRequest<Key extends FileInput | BlobLike | OutsideKey>(
  template: Partial<Template>,
  key: Key,
  ...options: WithPublicKey<Key, PlainRequestOptions>
): Promise<PlainRequestWithDer>;
export async function createRequest(template: unknown, key: unknown, options?: unknown): Promise<unknown> {
  if (isExternal(key)) return requestWithExternalKey(template, key, options);
  const [names, given] = [plain(template), plain(options ?? {})];
  const imported = await importKey(key, given instanceof Map ? given.get("publicKey") : undefined);
  if (given instanceof Map) given.set("publicKey", imported.publicKey);
  const signing = await invokeLater(core.Signing.of_request, [names, given]);
  return withDer(await finish<NewRequest>(signing, imported.key));
}

// The calls that sign with a key. With an external key they return a promise.

import * as core from "#wasm";
import { derOf, withDer } from "./conversions.js";
import type { NewCaOptions, NewRequest, RevocationList, RevokeOptions, Template } from "./generated.js";
import { finish, finishWith, isExternal, withExternalKey, withPublicKey } from "./keys.js";
import {
  type PlainRequestOptions,
  type PlainRequestWithDer,
  requestWithExternalKey,
  type SignerRequestOptions,
} from "./new-request.js";
import type { Beside, FileInput, OutsideKey, WithPublicKey } from "./types.js";
import { invoke, invokeLater } from "./values.js";

/** Returns the PEM of a new self-signed CA for `key`, fit to sign certificates and revocation lists. */
export function createCa<Key extends OutsideKey>(
  commonName: string,
  key: Key,
  ...options: WithPublicKey<Key, NewCaOptions>
): Promise<string>;
export function createCa(commonName: string, key: FileInput, options?: NewCaOptions): string;
export function createCa(commonName: string, key: unknown, options?: unknown): string | Promise<string> {
  if (!isExternal(key)) return invoke(core.create_ca, commonName, key, options);
  const create = async (): Promise<string> =>
    finishWith(await invokeLater(core.Signing.of_ca, [commonName, withPublicKey(key, options)]), key);
  return create();
}

/**
 * Makes a request. With a `signer` it also makes the manifest and checks both, and throws `Refused` unless the report
 * is `ok`. Without one it is a plain PKCS#10 request, for any CA.
 */
export function createRequest<Key extends OutsideKey>(
  template: Partial<Template>,
  key: Key,
  ...options: Required<WithPublicKey<Key, SignerRequestOptions>>
): Promise<NewRequest>;
export function createRequest<Key extends OutsideKey>(
  template: Partial<Template>,
  key: Key,
  ...options: WithPublicKey<Key, PlainRequestOptions>
): Promise<PlainRequestWithDer>;
export function createRequest(template: Partial<Template>, key: FileInput, options: SignerRequestOptions): NewRequest;
export function createRequest(
  template: Partial<Template>,
  key: FileInput,
  options?: PlainRequestOptions,
): PlainRequestWithDer;
export function createRequest(template: unknown, key: unknown, options?: unknown): unknown {
  if (isExternal(key)) return requestWithExternalKey(template, key, options);
  return withDer(invoke(core.create_request, template, key, options));
}

/** Makes or extends a CA's revocation list. If one entry cannot be added, it throws and there is no list. */
export function revoke(
  caCertificate: FileInput,
  caKey: OutsideKey,
  options?: Beside<RevokeOptions>,
): Promise<RevocationList>;
export function revoke(caCertificate: FileInput, caKey: FileInput, options?: RevokeOptions): RevocationList;
export function revoke(
  caCertificate: FileInput,
  caKey: FileInput | OutsideKey,
  options?: Beside<RevokeOptions>,
): RevocationList | Promise<RevocationList> {
  if (!isExternal(caKey)) return withListDer(invoke(core.revoke, caCertificate, caKey, options));
  return revokeWith(caCertificate, caKey, options).then(withListDer);
}

async function revokeWith(
  certificate: FileInput,
  caKey: OutsideKey,
  options?: Beside<RevokeOptions>,
): Promise<RevocationList> {
  const { ca, key } = await withExternalKey(certificate, caKey, { publicKey: options?.publicKey });
  try {
    const given = withPublicKey(caKey, options);
    return await finish(await invokeLater((each) => ca.begin_revocation(each), [given]), key);
  } finally {
    ca.free();
  }
}

/** The core's JSON has no form for bytes, so it leaves them empty. */
function withListDer(list: RevocationList): RevocationList {
  return { ...list, der: derOf(list.pem) };
}

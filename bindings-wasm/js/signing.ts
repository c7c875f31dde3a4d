// The calls that sign with a key. With an external key they return a promise.

import * as core from "#wasm";
import type { NewCaOptions, NewRequest, RequestOptions, RevocationList, RevokeOptions, Template } from "./generated.js";
import { finish, finishWith, isExternal, withExternalKey, withPublicKey } from "./keys.js";
import { using } from "./requests.js";
import type { Beside, Content, OutsideKey } from "./types.js";
import { invoke } from "./values.js";

/** Returns the PEM of a new self-signed CA for `key`, fit to sign certificates and revocation lists. */
export function createCa(commonName: string, key: Content, options?: NewCaOptions): string;
export function createCa(commonName: string, key: OutsideKey, options?: Beside<NewCaOptions>): Promise<string>;
export function createCa(commonName: string, key: Content | OutsideKey, options?: unknown): string | Promise<string> {
  if (!isExternal(key)) return invoke(core.create_ca, commonName, key, options);
  return withPublicKey(key, options).then((given) => finishWith(invoke(core.Signing.of_ca, commonName, given), key));
}

/** Makes a request and its manifest, and checks them. Throws `Refused` unless the report is `ok`. */
export function createRequest(template: Partial<Template>, key: Content, options: RequestOptions): NewRequest;
export function createRequest(
  template: Partial<Template>,
  key: OutsideKey,
  options: Beside<RequestOptions>,
): Promise<NewRequest>;
export function createRequest(
  template: Partial<Template>,
  key: Content | OutsideKey,
  options: unknown,
): NewRequest | Promise<NewRequest> {
  if (!isExternal(key)) return invoke(core.create_request, template, key, options);
  return withPublicKey(key, options).then((given) => finishWith(invoke(core.Signing.of_request, template, given), key));
}

/** Makes or extends a CA's revocation list. If one entry cannot be added, it throws and there is no list. */
export function revoke(caCertificate: Content, caKey: Content, options?: RevokeOptions): RevocationList;
export function revoke(
  caCertificate: Content,
  caKey: OutsideKey,
  options?: Beside<RevokeOptions>,
): Promise<RevocationList>;
export function revoke(
  caCertificate: Content,
  caKey: Content | OutsideKey,
  options?: Beside<RevokeOptions>,
): RevocationList | Promise<RevocationList> {
  if (!isExternal(caKey)) return invoke(core.revoke, caCertificate, caKey, options);
  return revokeWith(caCertificate, caKey, options);
}

async function revokeWith(
  certificate: Content,
  key: OutsideKey,
  options?: Beside<RevokeOptions>,
): Promise<RevocationList> {
  const { ca, sign, isMatched } = await withExternalKey(certificate, key, { publicKey: options?.publicKey });
  const given = await withPublicKey(key, options);
  const signing = using(ca, () => ca.begin_revocation(given));
  return finish(signing, sign, isMatched);
}

// The requester's side: what to ask for, and what to do with the certificate.

import * as core from "#wasm";
import type {
  KeyType,
  KubeconfigOptions,
  NewRequest,
  NodeServingOptions,
  RenewalTimeOptions,
  RequestOptions,
  SecretOptions,
  Template,
} from "./generated.js";
import { finishWith, isOutside, withPublicKey } from "./keys.js";
import type { Beside, Content, NodeAddress, OutsideKey } from "./types.js";
import { invoke } from "./values.js";

/** What `generateKey` takes, the default first. */
export function keyTypes(): KeyType[] {
  return invoke(core.key_types);
}

/** A new private key, as unencrypted PKCS#8 PEM. RSA keeps the thread busy for seconds. */
export function generateKey(keyType?: KeyType): string {
  return invoke(core.generate_key, keyType);
}

/** A node's subject, which is all that its client certificate holds. */
export function nodeTemplate(name: string): Template {
  return invoke(core.node_template, name);
}

/** A node's serving certificate, with the names that the kubelet takes from the Node's addresses. */
export function nodeServingTemplate(
  name: string,
  addresses: readonly NodeAddress[],
  options?: NodeServingOptions,
): Template {
  return invoke(core.node_serving_template, name, addresses, options);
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
  if (!isOutside(key)) return invoke(core.create_request, template, key, options);
  return withPublicKey(key, options).then((given) => finishWith(invoke(core.Signing.of_request, template, given), key));
}

/** What the certificate lacks, each as a phrase such as `the DNS name "a"`. As for the kubelet, it may hold more. */
export function missingFrom(template: Partial<Template>, certificate: Content): string[] {
  return invoke(core.missing_from, template, certificate);
}

/** When to ask for the next one, in RFC 3339: a random time from 70 to 90 percent through the lifetime. */
export function renewalTime(certificate: Content, options?: RenewalTimeOptions): string {
  return invoke(core.renewal_time, certificate, options);
}

/** The YAML of a kubeconfig that logs in at `server`, such as `https://api.example.com:6443`. It holds the key. */
export function toKubeconfig(certificate: Content, key: Content, server: string, options?: KubeconfigOptions): string {
  return invoke(core.to_kubeconfig, certificate, key, server, options);
}

/** The YAML of a Secret of type `kubernetes.io/tls`. It holds the key. */
export function toSecret(certificate: Content, key: Content, name: string, options?: SecretOptions): string {
  return invoke(core.to_secret, certificate, key, name, options);
}

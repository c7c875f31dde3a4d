// @generated from the core by `make types`. Change the core instead.

import * as core from "#wasm";
import {
  asObjectsFile,
  wholeSeconds,
  withCaChain,
  withHiddenData,
  withHiddenKeys,
  withPolicyAsFile,
} from "./conversions.js";
import type {
  Bundle,
  BundleOptions,
  CertificateInfo,
  Checkup,
  ClusterTrustBundleOptions,
  Contents,
  DiagnoseOptions,
  Finding,
  Inventory,
  InventoryOptions,
  KeyType,
  KubeconfigInfo,
  KubeconfigOptions,
  NeedsRenewalOptions,
  NodeServingOptions,
  PkiAudit,
  PkiCheckOptions,
  PkiInitOptions,
  PkiPlan,
  PkiRenewOptions,
  PkiSignOptions,
  RenewalTimeOptions,
  RevocationListInfo,
  RotateOptions,
  SecretOptions,
  SensitiveKind,
  Template,
  TlsSecret,
  Usage,
  Verification,
  VerifyOptions,
} from "./generated.js";
import { inventoryInputs } from "./inventory-inputs.js";
import { withExportedKey } from "./keys.js";
import type {
  ClusterTrustBundle,
  CryptoKeyLike,
  CryptoKeyPairLike,
  FileInput,
  Input,
  Mapping,
  NodeAddress,
  NodeOrConfig,
  PkiFolder,
} from "./types.js";
import { invoke } from "./values.js";

/** Decodes the first certificate of PEM, DER, or either in base64. Other input is an `InputError`. */
export function inspectCertificate(data: FileInput): CertificateInfo {
  return invoke(core.inspect_certificate, data);
}

/** Decodes a kubeconfig's current context, without its key or token. */
export function inspectKubeconfig(data: FileInput): KubeconfigInfo {
  return invoke(core.inspect_kubeconfig, data);
}

/** Decodes the first revocation list of a PEM or DER file. */
export function inspectRevocationList(data: FileInput): RevocationListInfo {
  return invoke(core.inspect_revocation_list, data);
}

/**
 * Decodes every context of a kubeconfig, or every certificate and revocation list of a file or of its Kubernetes
 * objects.
 *
 * The list is empty if there is none. An item that cannot be read is an `Unreadable`, unless no item can be read.
 * `data` may also be a client library's object, its list, or the list's `items`.
 */
export function inspectContents(data: Input): Contents[] {
  return invoke(core.inspect_contents, asObjectsFile(data));
}

/**
 * Says whether there is a private key anywhere in a file, in PEM, DER or base64. Python reads a path.
 *
 * A private JWK or JWK set counts, and so does a PKCS#12 file that has a key, even under a password.
 */
export function containsPrivateKey(data: FileInput): boolean {
  return invoke(core.contains_private_key, data);
}

/**
 * Says whether a file looks like a Secret, a kubeconfig or a keystore, even a broken or partial one.
 *
 * Any value in such a file may be secret, so show none of its text.
 */
export function sensitiveKind(data: FileInput): SensitiveKind | null {
  return invoke(core.sensitive_kind, data);
}

/** Returns the requests of a file and nothing else of it, as PEM or YAML. A damaged request is an `InputError`. */
export function rewriteRequests(data: FileInput): string {
  return invoke(core.rewrite_requests, data);
}

/** Returns a policy file as YAML without its comments. A value that could hold a key is an `InputError`. */
export function rewritePolicy(data: FileInput): string {
  return invoke(core.rewrite_policy, data);
}

/** Lists every usage that the API knows. */
export function usageNames(): Usage[] {
  return invoke(core.usage_names);
}

/**
 * Parses a lifetime as Go writes it (`90m`, `8760h`), or in days (`30d`). Other text is an `InputError`.
 *
 * @returns The number of seconds.
 */
export function parseDuration(text: string): number {
  return wholeSeconds(invoke(core.parse_duration, text));
}

/** Describes a lifetime in words, such as `1 day 6 hours`. */
export function describeDuration(seconds: number): string {
  return invoke(core.describe_duration, wholeSeconds(seconds));
}

/** Replaces control, invisible and direction-changing characters with escapes such as `\u{202e}`. */
export function printable(text: string): string {
  return invoke(core.printable, text);
}

/** Lists the types of key that `generateKey` takes, the default first. */
export function keyTypes(): KeyType[] {
  return invoke(core.key_types);
}

/**
 * Generates a private key, as unencrypted PKCS#8 PEM. Store it with mode 0600.
 *
 * An RSA key can keep the calling thread busy for seconds.
 */
export function generateKey(keyType?: KeyType): string {
  return invoke(core.generate_key, keyType);
}

/** Returns a node's subject, which is all that its client certificate holds. */
export function nodeTemplate(name: string): Template {
  return invoke(core.node_template, name);
}

/**
 * Returns what a node's serving certificate holds: the names that the kubelet takes from the Node.
 *
 * `addresses` is the Node's `status.addresses`, each with a `type` and an `address`. A client library's objects
 * work too. A Node without an IP address is an `InputError`, unless `allowDnsOnly` lets DNS names suffice, as they
 * did before Kubernetes 1.31.
 */
export function nodeServingTemplate(
  name: string,
  addresses: readonly NodeAddress[],
  options?: NodeServingOptions,
): Template {
  return invoke(core.node_serving_template, name, addresses, options);
}

/**
 * Lists what the certificate lacks, each as a phrase such as `the DNS name "a"`.
 *
 * The certificate satisfies the template if the list is empty. As for the kubelet, it may hold more.
 */
export function missingFrom(template: Partial<Template>, certificate: FileInput): string[] {
  return invoke(core.missing_from, template, certificate);
}

/**
 * Says when to ask for the next certificate: at a random time from 70 to 90 percent through the lifetime.
 *
 * A certificate that was nearly due when it was `received` counts from then. If an intermediate in the file ends
 * first, the lifetime ends with it.
 *
 * @returns The time in RFC 3339.
 */
export function renewalTime(certificate: FileInput, options?: RenewalTimeOptions): string {
  return invoke(core.renewal_time, certificate, options);
}

/**
 * Lists the reasons to renew a certificate, and nothing if there are none. `csrkit rotate` has the same, apart
 * from a CA that ends before the certificate.
 *
 * An error means that the certificate does not work, and a warning that it still does. It is due at 70 percent of
 * its lifetime; `renewalTime` spreads many renewals over time instead. Names, usages and trust are checked only if
 * their options are given.
 */
export function needsRenewal(certificate: FileInput, options?: NeedsRenewalOptions): Finding[] {
  return invoke(core.needs_renewal, certificate, options);
}

/** With an extractable `CryptoKey` or its pair, the result is a promise. */
export function toKubeconfig(
  certificate: FileInput,
  key: CryptoKeyLike | CryptoKeyPairLike,
  server: string,
  options?: KubeconfigOptions,
): Promise<string>;
/**
 * Returns the YAML of a kubeconfig that logs in at `server`, such as `https://api.example.com:6443`.
 *
 * It holds the key, so store it with mode 0600. `certificateAuthority` has the CAs of the server's certificate,
 * and only its certificates are copied. A `certificate` for another key is an `InputError`.
 */
export function toKubeconfig(
  certificate: FileInput,
  key: FileInput,
  server: string,
  options?: KubeconfigOptions,
): string;
export function toKubeconfig(
  certificate: FileInput,
  key: unknown,
  server: string,
  options?: KubeconfigOptions,
): string | Promise<string> {
  return withExportedKey(key, (key) => invoke(core.to_kubeconfig, certificate, key, server, options));
}

/** With an extractable `CryptoKey` or its pair, the result is a promise. */
export function toSecret(
  certificate: FileInput,
  key: CryptoKeyLike | CryptoKeyPairLike,
  name: string,
  options?: SecretOptions,
): Promise<string>;
/**
 * Returns the YAML of a Secret of type `kubernetes.io/tls`, which holds the key.
 *
 * A `certificate` for another key is an `InputError`.
 */
export function toSecret(certificate: FileInput, key: FileInput, name: string, options?: SecretOptions): string;
export function toSecret(
  certificate: FileInput,
  key: unknown,
  name: string,
  options?: SecretOptions,
): string | Promise<string> {
  return withExportedKey(key, (key) => invoke(core.to_secret, certificate, key, name, withCaChain(options)));
}

/** With an extractable `CryptoKey` or its pair, the result is a promise. */
export function toSecretObject(
  certificate: FileInput,
  key: CryptoKeyLike | CryptoKeyPairLike,
  name: string,
  options?: SecretOptions,
): Promise<TlsSecret>;
/** Returns the Secret of `toSecret` as an object, for a client library to create. It holds the key. */
export function toSecretObject(
  certificate: FileInput,
  key: FileInput,
  name: string,
  options?: SecretOptions,
): TlsSecret;
export function toSecretObject(
  certificate: FileInput,
  key: unknown,
  name: string,
  options?: SecretOptions,
): TlsSecret | Promise<TlsSecret> {
  return withExportedKey(key, (key) =>
    withHiddenData(invoke(core.to_secret_object, certificate, key, name, withCaChain(options))),
  );
}

/**
 * Says whether the API server or etcd would let a certificate in, and as whom.
 *
 * Either file may be a kubeconfig. `purpose` is a client of the API server, a server, or a caller at etcd's peer
 * port, which alone looks at `sourceIp`. The allowed names and `crl` are etcd's flags.
 */
export function verify(certificate: FileInput, caBundle: FileInput, options: VerifyOptions): Verification {
  return invoke(core.verify, certificate, caBundle, options);
}

/** Merges the CAs of certificate files and kubeconfigs, for `--client-ca-file` or a `caBundle`. */
export function bundle(files: readonly FileInput[], options?: BundleOptions): Bundle {
  return invoke(core.bundle, files, options);
}

/** Returns the CAs of `pem` as an object to create. A signer's name goes in front of `name`. */
export function toClusterTrustBundle(pem: FileInput, options?: ClusterTrustBundleOptions): ClusterTrustBundle {
  return invoke(core.to_cluster_trust_bundle, pem, options);
}

/**
 * Says why each of a cluster's requests has no certificate, and how to fix that, as `csrkit doctor` does.
 *
 * `objects` is a file of objects, or a client library's objects and lists. Beside the requests it may have Leases,
 * Events, Nodes, Pods, Services, ServiceCIDRs, EndpointSlices, ClusterRoles, and both kinds of role binding. Give
 * all objects of a kind, or none. The result's `unchecked` names what was needed and not given.
 */
export function diagnose(objects: Input, options?: DiagnoseOptions): Checkup {
  return invoke(core.diagnose, asObjectsFile(objects), withPolicyAsFile(options));
}

/**
 * Lists every certificate of some files or objects with its remaining lifetime, as `csrkit inventory` does.
 *
 * `inputs` is a file, a client library's object or list, or a list of those. It may also be a mapping from paths
 * to files, which is searched as a folder is: each certificate is compared with the key beside it.
 */
export function inventory(
  inputs: Input | readonly Input[] | Mapping<FileInput>,
  options?: InventoryOptions,
): Inventory {
  return invoke(core.inventory, inventoryInputs(inputs), options);
}

/**
 * Plans the CAs, certificates, keys and kubeconfigs that kubeadm's folder lacks. It replaces nothing.
 *
 * `config` is kubeadm's configuration. The other options win over it, and the API server's names are added to its
 * own. `password` is that of the CAs' keys.
 */
export function pkiInit(folder: PkiFolder, options: PkiInitOptions & NodeOrConfig): PkiPlan {
  return withHiddenKeys(invoke(core.pki_init, folder, options));
}

/**
 * Signs the output of `kubeadm certs generate-csr` with the CAs of `cas`. No CA key is in the plan.
 *
 * With `replace`, a certificate that already exists is replaced.
 */
export function pkiSign(folder: PkiFolder, cas: PkiFolder, options?: PkiSignOptions): PkiPlan {
  return withHiddenKeys(invoke(core.pki_sign, folder, cas, options));
}

/**
 * Reports every certificate's remaining lifetime, and every fault. It needs no CA key.
 *
 * It warns of a certificate that ends within `warnSeconds`. kubeadm's `config` lists every name that should be
 * there. Permissions are checked only for the paths whose Unix mode is in `modes`.
 */
export function pkiCheck(folder: PkiFolder, options?: PkiCheckOptions): PkiAudit {
  return invoke(core.pki_check, folder, options);
}

/**
 * Plans new keys and certificates with the old names, for kubeadm's `names` or else for all.
 *
 * `dropMasters` leaves `system:masters` to `super-admin.conf`, and moves to the subjects of `kubernetesVersion`.
 * Write nothing until the cluster allows the plan's `access`. `cas` is the folder with the CAs' keys, if they are
 * not in this one.
 */
export function pkiRenew(folder: PkiFolder, options?: PkiRenewOptions): PkiPlan {
  return withHiddenKeys(invoke(core.pki_renew, folder, options));
}

/**
 * Plans one `step` of replacing kubeadm's CAs. Without a step, it says where the rotation stands.
 *
 * Write the plan's `files` in order, and then delete its `remove`. A step that is refused has errors among its
 * findings, and no files.
 */
export function pkiRotate(folder: PkiFolder, options?: RotateOptions): PkiPlan {
  return withHiddenKeys(invoke(core.pki_rotate, folder, options));
}

/** Does what `pkiRotate` does, for a CA's own folder with `ca.crt` and `ca.key`. */
export function caRotate(folder: PkiFolder, options?: RotateOptions): PkiPlan {
  return withHiddenKeys(invoke(core.ca_rotate, folder, options));
}

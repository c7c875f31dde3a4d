// The public API. Each file in entries/ starts the WebAssembly in its runtime's way, and exports this.

export { decideApproval } from "./approval.js";
export { Authority, type CryptoKeyLike, createCa, type KeyFunction } from "./authority.js";
export {
  check,
  checkMany,
  containsPrivateKey,
  type Input,
  inspect,
  inspectCertificate,
  toManifest,
  toManifestYaml,
} from "./check.js";
export { inspectContents, inspectKubeconfig, inspectRevocationList } from "./contents.js";
export { renewalTime, toKubeconfig, toSecret } from "./credential.js";
export {
  createRequest,
  generateKey,
  keyTypes,
  missingFrom,
  type NodeAddress,
  nodeServingTemplate,
  nodeTemplate,
} from "./enroll.js";
export { InputError, Refused } from "./errors.js";
export type {
  ApprovalOptions,
  AuthorityOptions,
  CheckOptions,
  KubeconfigOptions,
  NewCaOptions,
  NodeServingOptions,
  RenewalTimeOptions,
  RequestOptions,
  SecretOptions,
  SignManifestOptions,
  SignOptions,
  ThrowawayOptions,
} from "./options.js";
export { pkiCheck, pkiInit, pkiRenew, pkiSign } from "./pki.js";
export type { PkiCheckOptions, PkiFolder, PkiInitOptions, PkiRenewOptions, PkiSignOptions } from "./pki-options.js";
export type * from "./pki-types.js";
export { Policy, type PolicyInput } from "./policy.js";
export { rewritePolicy, rewriteRequests } from "./rewrite.js";
export {
  type BundleOptions,
  bundle,
  type ClusterTrustBundleOptions,
  type RevokeOptions,
  revoke,
  toClusterTrustBundle,
  type VerifyOptions,
  verify,
} from "./trust.js";
export type * from "./types.js";
export { describeDuration, parseDuration, printable, usageNames } from "./words.js";

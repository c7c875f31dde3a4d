// Who gets in: verifying, revoking and bundling.

import * as core from "#wasm";
import type {
  Bundle,
  BundleOptions,
  ClusterTrustBundleOptions,
  RevocationList,
  RevokeOptions,
  Verification,
  VerifyOptions,
} from "./generated.js";
import { finish, isOutside, withOutsideKey, withPublicKey } from "./keys.js";
import { using } from "./requests.js";
import type { Beside, ClusterTrustBundle, Content, OutsideKey } from "./types.js";
import { invoke } from "./values.js";

/** Whether the API server or etcd would let a certificate in, and as whom. Either file may be a kubeconfig. */
export function verify(certificate: Content, caBundle: Content, options: VerifyOptions): Verification {
  return invoke(core.verify, certificate, caBundle, options);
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
  return isOutside(caKey)
    ? revokeWith(caCertificate, caKey, options)
    : invoke(core.revoke, caCertificate, caKey, options);
}

async function revokeWith(
  certificate: Content,
  key: OutsideKey,
  options?: Beside<RevokeOptions>,
): Promise<RevocationList> {
  const { ca, sign, isMatched } = await withOutsideKey(certificate, key, { publicKey: options?.publicKey });
  const given = await withPublicKey(key, options);
  return finish(
    using(ca, () => ca.begin_revocation(given)),
    sign,
    isMatched,
  );
}

/** Merges the CAs of certificate files and kubeconfigs, for `--client-ca-file` or a `caBundle`. */
export function bundle(files: readonly Content[], options?: BundleOptions): Bundle {
  return invoke(core.bundle, files, options);
}

/** The CAs of `pem` as an object to create. */
export function toClusterTrustBundle(pem: Content, options?: ClusterTrustBundleOptions): ClusterTrustBundle {
  return invoke(core.to_cluster_trust_bundle, pem, options);
}

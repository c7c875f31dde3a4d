// The types that the core has no struct for.

/** A file's content. */
export type Content = string | Uint8Array;

/** A request as PEM, DER or base64; or a manifest as YAML, JSON or an object, such as a client library's. */
export type Input = Content | object;

/** A WebCrypto `CryptoKey`, described so that it needs neither the DOM's types nor Node's. */
export interface CryptoKeyLike {
  readonly type: string;
  readonly extractable: boolean;
  readonly usages: readonly string[];
}

/** Signs the bytes, which are not hashed yet. An ECDSA signature may be DER or `r || s`. */
export type KeyFunction = (
  bytes: Uint8Array<ArrayBuffer>,
) => Uint8Array | ArrayBuffer | Promise<Uint8Array | ArrayBuffer>;

/** An external key, which the package never sees. A call that is given one returns a promise. */
export type OutsideKey =
  KeyFunction | CryptoKeyLike | { readonly privateKey: CryptoKeyLike; readonly publicKey: CryptoKeyLike };

/** The options for a call with an external key, whose `publicKey` may be a `CryptoKey` too. */
export type Beside<Options> = Omit<Options, "publicKey"> & { publicKey?: Content | CryptoKeyLike | null | undefined };

/** The text of a policy file, or a `Policy`. */
export type PolicyInput = Content | { readonly signerNames: readonly string[] };

export type Mapping<T> = Readonly<Record<string, T>> | ReadonlyMap<string, T>;

/** The files of `/etc/kubernetes`, by paths such as `pki/ca.crt` and `admin.conf`. */
export type PkiFolder = Mapping<Content>;

/** A CertificateSigningRequest, in the API's JSON. */
export interface Manifest {
  /** Absent only for a PodCertificateRequest that came with neither its version nor its list. */
  apiVersion?: string;
  kind: string;
  metadata?: { name?: string };
  spec: { request: string; signerName: string; usages?: string[]; expirationSeconds?: number };
  status?: {
    certificate?: string;
    /** These four are a PodCertificateRequest's. */
    certificateChain?: string;
    notBefore?: string;
    notAfter?: string;
    beginRefreshAt?: string;
    conditions?: { type: string; status: string; reason?: string; message?: string }[];
  };
}

/** A ClusterTrustBundle, in the API's JSON. */
export interface ClusterTrustBundle {
  apiVersion: string;
  kind: string;
  metadata: { name: string };
  spec: { trustBundle: string; signerName?: string };
}

/** A ClusterRoleBinding, in the API's JSON. */
export interface Binding {
  apiVersion: string;
  kind: string;
  metadata: { name: string };
  roleRef: { apiGroup: string; kind: string; name: string };
  subjects: { apiGroup: string; kind: string; name: string }[];
}

/** One of a Node's `status.addresses`. */
export interface NodeAddress {
  /** The type of address, such as `InternalIP` or `Hostname`. */
  type: string;
  address: string;
}

/** One entry for each request. `skipped` counts the input's objects of other kinds. */
export type Results<T> = T[] & { skipped: number };

// The types that the core has no struct for.

import type { Certificate } from "./generated.js";

/** A file's content. */
export type Content = string | Uint8Array;

/**
 * A file's content, or an object that stands for one: a `KeyObject` or a pair of them, an `X509Certificate`, a JWK, a
 * Kubernetes object such as a Secret, one of this package's results, or an `Authority`. A list of certificates is a
 * chain or a bundle.
 */
export type FileInput = Content | ArrayBuffer | FileObject | readonly (string | FileObject)[];

/** These are described by their fields, so that they need neither the DOM's types nor Node's. */
export type FileObject =
  | KeyObjectLike
  | { readonly privateKey: KeyObjectLike }
  | { readonly fingerprint256: string }
  | { readonly rawData: ArrayBuffer }
  | { readonly kty?: string | undefined }
  | { readonly apiVersion?: string | undefined; readonly metadata?: object | undefined }
  | { readonly pem: string }
  | { readonly certificatePem: string }
  | { readonly content: string; readonly isSecret: boolean };

export interface KeyObjectLike {
  readonly type: string;
  readonly asymmetricKeyType?: string | undefined;
  equals(other: never): boolean;
}

/** A `Blob` or a `File`, which only a call that returns a promise can read. */
export interface BlobLike {
  readonly size: number;
  arrayBuffer(): Promise<ArrayBuffer>;
}

/** An issued certificate. `der` is not enumerable, so that its JSON is that of the command. */
export interface IssuedCertificate extends Certificate {
  /** The certificate alone, as DER. */
  readonly der: Uint8Array;
}

/** A certificate that was issued with no request. It can be given to any call for either the certificate or the key. */
export interface CertificateAndKey<KeyPem = string> extends IssuedCertificate {
  /** The private key, as unencrypted PKCS#8. Store it with mode 0600. */
  keyPem: KeyPem;
}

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
export type OutsideKey = KeyFunction | CryptoKeyLike | CryptoKeyPairLike;

export interface CryptoKeyPairLike {
  readonly privateKey: CryptoKeyLike;
  readonly publicKey: CryptoKeyLike;
}

/** The key that a certificate is issued for. A lone `CryptoKey` must be the public half. */
export type SubjectKey = FileInput | BlobLike | CryptoKeyLike | CryptoKeyPairLike;

/** The options for a call with an external key, whose `publicKey` may be a `CryptoKey` too. */
export type Beside<Options> = Omit<Options, "publicKey"> & { publicKey?: FileInput | CryptoKeyLike | null | undefined };

/** The options for a key that has no certificate yet. A function or a lone `CryptoKey` needs its `publicKey` there. */
export type WithPublicKey<Key, Options> = [Key] extends [KeyFunction | CryptoKeyLike]
  ? [options: Beside<Options> & { publicKey: FileInput | CryptoKeyLike }]
  : [options?: Beside<Options>];

/** A policy with the keys of its file. */
export interface PolicyObject {
  readonly version: number;
  readonly signers: readonly object[];
}

/** The text of a policy file, the same as an object, or a `Policy`. */
export type PolicyInput = Content | PolicyObject | { readonly signerNames: readonly string[] };

/** Values that you vouch for, such as a verified token's payload. Only text, whole numbers and booleans can match. */
export type Claims = object;

export type Mapping<T> = Readonly<Record<string, T>> | ReadonlyMap<string, T>;

/** The files of `/etc/kubernetes`, by paths such as `pki/ca.crt` and `admin.conf`. */
export type PkiFolder = Mapping<FileInput>;

/** `pkiInit` needs the node's name and address, which kubeadm's configuration may give. */
export type NodeOrConfig = { node: string; advertiseAddress: string } | { config: FileInput };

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

// The core's wire types for the control plane's PKI. A test compiles real results against them.

import type { CertificateInfo, Finding } from "./types.js";

/** One thing in a file that holds no request. */
export type Contents =
  | ({ kind: "certificate" } & CertificateInfo)
  | ({ kind: "kubeconfig" } & KubeconfigInfo)
  | ({ kind: "revocationList" } & RevocationListInfo);

/** A kubeconfig's current context. It never holds a key or a token. */
export interface KubeconfigInfo {
  context: string | null;
  /** The names of all its contexts. */
  contexts: string[];
  server: string | null;
  certificateAuthorities: CertificateInfo[];
  /** The client certificate, if the kubeconfig holds it. */
  certificate: CertificateInfo | null;
  /** The file that it names for the client certificate instead. */
  certificatePath: string | null;
  /** The keys of the user's entry, such as `token` or `exec`; never their values. */
  credentials: string[];
}

/** What a revocation list holds. Times are RFC 3339. */
export interface RevocationListInfo {
  issuer: string;
  version: number;
  /** In lower-case hex. */
  number: string | null;
  thisUpdate: string;
  nextUpdate: string | null;
  entries: RevokedInfo[];
}

export interface RevokedInfo {
  /** In lower-case hex. */
  serial: string;
  revokedAt: string;
  /** The certificate's end, if csrkit saw the certificate. */
  notAfter: string | null;
}

/** A signed revocation list. */
export interface RevocationList {
  /** Version 2 in DER, which every etcd reads. */
  der: Uint8Array;
  info: RevocationListInfo;
  /** The entries that are gone, since their certificates have expired. */
  dropped: RevokedInfo[];
  findings: Finding[];
}

/** A client of the API server, a server, or a caller at etcd's peer port. */
export type Purpose = "client" | "server" | "peer";
/** `undecided`: it depends on what csrkit cannot see, such as a DNS look-up. */
export type VerificationVerdict = "admitted" | "refused" | "undecided";

/** What becomes of a certificate, with every reason. */
export interface Verification {
  verdict: VerificationVerdict;
  /** The verdict as one plain sentence. */
  summary: string;
  /** Whom it is taken for, if it is a client's and is not refused. */
  user: string | null;
  groups: string[];
  uid: string | null;
  /** Every problem, errors first. */
  findings: Finding[];
  certificate: CertificateInfo;
  /** The subjects of the CAs above it, the trusted one last. */
  issuers: string[];
}

/** CAs without duplicates, leaves or keys, in a stable order. */
export interface Bundle {
  pem: string;
  /** The same, as a `caBundle` has it. */
  base64: string;
  certificates: CertificateInfo[];
  /** What was left out, and what still gets in. */
  findings: Finding[];
}

/** In the API's JSON. */
export interface ClusterTrustBundle {
  apiVersion: string;
  kind: string;
  metadata: { name: string };
  spec: { trustBundle: string; signerName?: string };
}

/** What to write into a folder. Nothing has been written yet. */
export interface PkiPlan {
  /** In the order of writing. A key comes right before its certificate, and the two must be replaced together. */
  files: NewFile[];
  /** The paths that are there already, and stay. */
  kept: string[];
  /** The field is the path. */
  findings: Finding[];
  /** The components to restart afterwards. */
  restart: string[];
  /** What the cluster must allow before anything is written, or a new identity is locked out. */
  access: RequiredAccess[];
}

export interface NewFile {
  /** Such as `pki/apiserver.crt`. */
  path: string;
  content: string;
  /** Whether it holds a private key, and so gets mode 0600. */
  isSecret: boolean;
  /** The new certificate in it. */
  certificate: CertificateInfo | null;
}

/** Questions for a SubjectAccessReview, one for each verb, and the binding that makes the answer yes. */
export interface RequiredAccess {
  /** The file whose identity it is. */
  path: string;
  user: string;
  groups: string[];
  verbs: string[];
  apiGroup: string;
  resource: string;
  subresource: string;
  /** The ClusterRoleBinding that kubeadm would have made. */
  binding: {
    apiVersion: string;
    kind: string;
    metadata: { name: string };
    roleRef: { apiGroup: string; kind: string; name: string };
    subjects: { apiGroup: string; kind: string; name: string }[];
  };
}

/** The state of a folder. */
export interface PkiAudit {
  /** The certificates, and then the CAs. */
  certificates: AuditedCertificate[];
  /** Every problem, errors first. The field is the path. */
  findings: Finding[];
}

export interface AuditedCertificate {
  /** kubeadm's name for it. */
  name: string;
  path: string;
  /** The CA that should have signed it; null for a CA. */
  caName: string | null;
  /** Null if it is missing or unreadable. */
  certificate: CertificateInfo | null;
  /** Negative after its end. */
  secondsLeft: number | null;
}

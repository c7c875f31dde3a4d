// The core's wire types. A test compiles real results against them.

/** What Kubernetes would do with a request. */
export type Verdict = "accepted" | "invalid" | "forbidden" | "failed" | "ignored";
/** A step on a request's way to a certificate. */
export type Stage = "parse" | "validation" | "admission" | "signer" | "issue";
/** What a manifest's status says. */
export type State = "pending" | "approved" | "denied" | "failed" | "issued";
export type Severity = "error" | "warning";

/** One problem and its remedy. */
export interface Finding {
  /** A stable name for the kind of problem. */
  code: string;
  severity: Severity;
  /** A field of the manifest, such as `spec.usages`, or a part of the request, such as `subject.organizations`. */
  field: string;
  message: string;
  /** What to change. Whatever follows the first line is to be typed. */
  help: string;
}

/** What Kubernetes would do with a request, and everything that must change. */
export interface Report {
  verdict: Verdict;
  /** The verdict as one plain sentence. */
  summary: string;
  /** Why. For `failed` and `forbidden` these are Kubernetes' own words; for `accepted` it is empty. */
  message: string;
  /** Where the request's way ends. */
  stage: Stage;
  /** Every problem, errors first. */
  findings: Finding[];
  /** Null if the request cannot be parsed. */
  request: RequestInfo | null;
  signerName: string | null;
  usages: string[];
  expirationSeconds: number | null;
  /** How the other signers would judge a bare request whose signer had to be guessed; else empty. */
  alternatives: Alternative[];
  /** The manifest's `metadata.name`. */
  name: string | null;
  /** The manifest's `spec.username`. */
  requester: string | null;
  /** Null for a bare request. */
  state: State | null;
  source: Source;
}

export interface Alternative {
  signerName: string;
  verdict: Verdict;
  message: string;
}

export interface Source {
  file: string | null;
  /** The line on which the request or its manifest starts. */
  line: number;
}

/** The subject and the alternative names of a certificate to ask for. */
export interface Template {
  /** The user name: the last CN, or empty. */
  commonName: string;
  /** The groups: every O. */
  organizations: string[];
  dnsNames: string[];
  ipAddresses: string[];
  emailAddresses: string[];
  uris: string[];
}

/** The names and the key that a request and a certificate both have. */
interface Identity extends Template {
  /** Such as `O=system:nodes, CN=system:node:a`. */
  subject: string;
  subjectAttributes: SubjectAttribute[];
  key: KeyInfo;
}

/** What a request holds. Names are given as Kubernetes would see and issue them. */
export interface RequestInfo extends Identity {
  /** The kind of each other alternative name, such as `otherName`. None is issued. */
  otherNames: string[];
  signatureAlgorithm: string;
  signatureValid: boolean;
  /** The extensions asked for besides the alternative names. Kubernetes ignores them all. */
  extensions: RequestedExtension[];
  /** The names of the other attributes, such as `challengePassword`; never their values. */
  attributes: string[];
}

/** What a certificate holds. */
export interface CertificateInfo extends Identity {
  issuer: string;
  usages: string[];
  isCa: boolean;
  /** In lower-case hex. */
  serial: string;
  /** RFC 3339. */
  notBefore: string;
  /** RFC 3339. */
  notAfter: string;
}

export interface SubjectAttribute {
  /** Such as `CN`, or a dotted identifier. */
  name: string;
  value: string;
  /** Whether Kubernetes keeps it when it issues a certificate. */
  issued: boolean;
}

export interface KeyInfo {
  /** Such as `p256`, `rsa2048` or `ed25519`. */
  type: string;
  /** Of the SubjectPublicKeyInfo, in hex; null if Kubernetes does not take the key. */
  sha256: string | null;
}

export interface RequestedExtension {
  name: string;
  critical: boolean;
  /** The usages or the CA flag; empty for other extensions. */
  value: string;
}

/** A new request, which has passed the check. */
export interface NewRequest {
  pem: string;
  /** The manifest's name. */
  name: string;
  /** The object to create. */
  manifest: Manifest;
  /** It may have warnings. */
  report: Report;
}

/** An issued certificate. */
export interface Certificate {
  /** The certificate alone, as Kubernetes issues it. */
  pem: string;
  /** The certificate, and then the intermediates of the CA's file. */
  chainPem: string;
  /** In lower-case hex. */
  serial: string;
  /** RFC 3339. */
  notBefore: string;
  /** RFC 3339. */
  notAfter: string;
  /** The request's warnings, and those that depend on the CA. */
  findings: Finding[];
}

/** `review` means: approve if a SubjectAccessReview allows it. `ignore`: not pending, or for another signer. */
export type ApprovalAction = "approve" | "review" | "wait" | "ignore";

/** What an approver should do with a request. */
export interface ApprovalDecision {
  action: ApprovalAction;
  /** For `approve`, the condition's message. For `wait`, and for `review` if none allows it, why it stays pending. */
  message: string;
  /** For `review`, what to ask, in order. */
  reviews: AccessReview[];
}

/** May the requester `create` this subresource of `certificatesigningrequests`? */
export interface AccessReview {
  /** `selfnodeclient` or `nodeclient`. */
  subresource: string;
  /** The condition's message if so. */
  message: string;
}

/** A CertificateSigningRequest, in the API's JSON. */
export interface Manifest {
  apiVersion: string;
  kind: string;
  metadata?: { name?: string };
  spec: { request: string; signerName: string; usages?: string[]; expirationSeconds?: number };
  status?: {
    certificate?: string;
    conditions?: { type: string; status: string; reason?: string; message?: string }[];
  };
}

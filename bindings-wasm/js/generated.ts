// @generated from the core by `make types`. Change the core instead.

import type { Binding, Claims, Content, FileInput, Manifest, Mapping, PkiFolder, PolicyInput } from "./types.js";

/** A Secret of type `kubernetes.io/tls`, in the API's JSON. Each value of `data` is in base64. */
export interface TlsSecret {
  apiVersion: string;
  kind: string;
  metadata: { name: string; namespace?: string };
  type: string;
  data: { "tls.crt": string; "tls.key": string; "ca.crt"?: string };
}

/** A built-in signer. */
export type SignerName =
  | "client"
  | "kubelet-client"
  | "kubelet-serving"
  | "kubernetes.io/kube-apiserver-client"
  | "kubernetes.io/kube-apiserver-client-kubelet"
  | "kubernetes.io/kubelet-serving"
  | "kubernetes.io/legacy-unknown";

/** A usage that the API knows. */
export type Usage =
  | "digital signature"
  | "content commitment"
  | "key encipherment"
  | "data encipherment"
  | "key agreement"
  | "cert sign"
  | "crl sign"
  | "encipher only"
  | "decipher only"
  | "any"
  | "server auth"
  | "client auth"
  | "code signing"
  | "email protection"
  | "ipsec end system"
  | "ipsec tunnel"
  | "ipsec user"
  | "timestamping"
  | "ocsp signing"
  | "microsoft sgc"
  | "netscape sgc"
  | "signing"
  | "s/mime";

/** What Kubernetes would do with a request. */
export type Verdict = "accepted" | "invalid" | "forbidden" | "failed" | "ignored";

/** What an approver should do. */
export type ApprovalAction = "approve" | "review" | "wait" | "ignore";

/** A stable name for the kind of problem that a finding is about. */
export type FindingCode =
  | "request-missing"
  | "request-placeholder"
  | "request-not-base64"
  | "base64-wrapped"
  | "base64-twice"
  | "request-not-pem"
  | "request-too-large"
  | "private-key"
  | "request-malformed"
  | "subject-malformed"
  | "alt-name-malformed"
  | "extension-malformed"
  | "key-unsupported"
  | "signature-unsupported"
  | "signature-invalid"
  | "api-version"
  | "api-removed"
  | "field-type"
  | "field-unknown"
  | "metadata-invalid"
  | "usages-missing"
  | "usage-unknown"
  | "usage-duplicate"
  | "expiration-invalid"
  | "signer-missing"
  | "signer-malformed"
  | "signer-legacy"
  | "subject-masters"
  | "subject-organization"
  | "subject-common-name"
  | "alt-name-required"
  | "alt-name-forbidden"
  | "usages-mismatch"
  | "uri-unissuable"
  | "signer-unknown"
  | "signer-not-served"
  | "not-waiting"
  | "request-denied"
  | "request-failed"
  | "approved-unsigned"
  | "no-approver"
  | "policy-common-name"
  | "policy-organization"
  | "policy-subject"
  | "policy-dns-name"
  | "policy-ip-address"
  | "policy-uri"
  | "policy-email-address"
  | "policy-other-name"
  | "policy-key"
  | "policy-usages"
  | "policy-pods-only"
  | "policy-name-shared"
  | "policy-self-renewal"
  | "pod-request-invalid"
  | "pod-missing"
  | "pod-mismatch"
  | "pod-ended"
  | "stub-not-empty"
  | "annotation-unknown"
  | "policy-service-account"
  | "pod-nameless"
  | "pod-names-too-many"
  | "service-missing"
  | "name-withheld"
  | "key-weak"
  | "signature-weak"
  | "node-name-empty"
  | "user-name-empty"
  | "subject-dropped"
  | "subject-invisible"
  | "subject-privileged"
  | "usages-unlimited"
  | "alt-name-dropped"
  | "dns-name-unusable"
  | "uri-rewritten"
  | "extension-ignored"
  | "requester-mismatch"
  | "service-as-node"
  | "release-unknown"
  | "depends-on-go"
  | "lifetime-ignored"
  | "lifetime-capped"
  | "lifetime-cut-by-ca"
  | "ca-key-id-missing"
  | "ca-not-yet-valid"
  | "ca-name-constraint"
  | "certificate-expired"
  | "certificate-not-yet-valid"
  | "certificate-malformed"
  | "certificate-revoked"
  | "ca-wrong"
  | "certificate-usages"
  | "subject-unfit"
  | "alt-name-missing"
  | "common-name-not-allowed"
  | "hostname-not-allowed"
  | "hostname-unchecked"
  | "source-ip-mismatch"
  | "source-ip-needs-dns"
  | "source-ip-unchecked"
  | "certificate-policy-unchecked"
  | "crl-format"
  | "crl-unread"
  | "serial-ambiguous"
  | "bundle-skipped"
  | "bundle-unchanged"
  | "bundle-still-trusts"
  | "certificate-expiring"
  | "file-missing"
  | "file-unreadable"
  | "file-encoding"
  | "file-in-the-way"
  | "key-mismatch"
  | "outlives-ca"
  | "permissions-loose"
  | "ca-shared"
  | "ca-order"
  | "ca-unsignable"
  | "ca-withdrawn"
  | "key-created"
  | "ca-external"
  | "ca-in-use"
  | "rotation-interrupted"
  | "restart-pending"
  | "template-unmet"
  | "renewal-due"
  | "ca-superseded";

/** How much a finding matters. */
export type Severity = "error" | "warning";

/** Why a request has no certificate. */
export type StuckCause =
  | "denied"
  | "failed"
  | "would-fail"
  | "binding-missing"
  | "no-approver"
  | "needs-approval"
  | "signer-silent"
  | "signer-unknown";

/** A stable name for the cause of an error. */
export type ErrorCode =
  | "no-request"
  | "damaged"
  | "unreadable"
  | "too-large"
  | "settings-invalid"
  | "private-key"
  | "option-unknown"
  | "option-type"
  | "option-missing"
  | "option-invalid"
  | "wrong-call"
  | "ca-unusable"
  | "ca-expired"
  | "key-mismatch"
  | "key-locked"
  | "key-failed"
  | "no-randomness";

/** The algorithm and size of a new key. The default is P-256. */
export type KeyType = "p256" | "p384" | "p521" | "ed25519" | "rsa2048" | "rsa3072" | "rsa4096";

/** A step on a request's way to a certificate. */
export type Stage = "parse" | "validation" | "admission" | "signer" | "issue";

/** What a manifest's status says. */
export type State = "pending" | "approved" | "denied" | "failed" | "issued";

/** What a folder is taken for, by the files that it has. */
export type NodeRole = "control-plane" | "worker" | "etcd";

/** A step in replacing a CA. */
export type RotationStep = "start" | "switch" | "finish";

/** What a certificate is presented as. */
export type Purpose = "client" | "server" | "peer";

/** A kind of file that may hold tokens, passwords or keys in any of its values. */
export type SensitiveKind = "secret" | "kubeconfig" | "keystore";

/** Whether a certificate is let in. */
export type VerificationVerdict = "admitted" | "refused" | "undecided";

/** One thing in a file, other than a request that Kubernetes signs. It serialises with its `kind`. */
export type Contents =
  | ({ kind: "certificate" } & CertificateInfo)
  | ({ kind: "kubeconfig" } & KubeconfigInfo)
  | ({ kind: "revocationList" } & RevocationListInfo)
  | ({ kind: "request" } & RequestInfo)
  | ({ kind: "unreadable" } & Unreadable);

/** May the requester `create` this subresource of `certificatesigningrequests`? */
export interface AccessReview {
  /** `selfnodeclient` or `nodeclient`. */
  subresource: string;
  /** The condition's message if so. */
  message: string;
}

/** How another signer would judge the same request. */
export interface Alternative {
  /** The signer. */
  signerName: string;
  /** Its verdict. */
  verdict: Verdict;
  /** Its message. */
  message: string;
}

/** What to do with a request. */
export interface ApprovalDecision {
  /** What to do. */
  action: ApprovalAction;
  /**
   * For `approve`, the condition's message. For `wait`, and for `review` if no review allows it, why the request
   * stays pending.
   */
  message: string;
  /** For `review`, what to ask, in order. */
  reviews: AccessReview[];
  /** For `wait`, the option that keeps the request pending, or that would let it through. */
  option: string | null;
}

/** One attribute of a subject. */
export interface SubjectAttribute {
  /** Such as `CN`, or a dotted identifier. */
  name: string;
  /** The text. */
  value: string;
  /** Whether Kubernetes keeps it when it issues a certificate. */
  issued: boolean;
}

/** A public key, in short. */
export interface KeyInfo {
  /** Such as `p256`, `rsa2048` or `ed25519`. */
  type: string;
  /** The SHA-256 of its SubjectPublicKeyInfo in hex, if Kubernetes takes the key. */
  sha256: string | null;
}

/** What a certificate holds, under the same names as a request's `RequestInfo`. */
export interface CertificateInfo {
  /** The user name: the last CN, or empty. */
  commonName: string;
  /** The groups: every O, in the certificate's order. */
  organizations: string[];
  /** The DNS names. */
  dnsNames: string[];
  /** The IP addresses. */
  ipAddresses: string[];
  /** The email addresses. */
  emailAddresses: string[];
  /** The URIs. */
  uris: string[];
  /** The whole subject. */
  subject: string;
  /** The subject's attributes, in the certificate's order. */
  subjectAttributes: SubjectAttribute[];
  /** The issuer's name. */
  issuer: string;
  /** The public key. */
  key: KeyInfo;
  /** The key usages and extended key usages, by Kubernetes' names. */
  usages: string[];
  /** Whether its basic constraints say CA:TRUE. */
  isCa: boolean;
  /** The serial number, in lower-case hex. */
  serial: string;
  /** The start, or that of 1970 if it is earlier. */
  notBefore: string;
  /** The end. */
  notAfter: string;
  /** The SHA-256 of the whole certificate, in lower-case hex. */
  fingerprint: string;
  /** Among a file's contents, its object and field, such as `Secret shop/hook-tls, tls.crt`. */
  place: string | null;
}

/** One certificate of a folder. */
export interface AuditedCertificate {
  /** kubeadm's name for it. */
  name: string;
  /** The path of its file. */
  path: string;
  /** The name of the CA that should have signed it. A CA has none. */
  caName: string | null;
  /** What it holds, unless it is missing or unreadable. */
  certificate: CertificateInfo | null;
  /** The time until it expires, which is negative after that. */
  secondsLeft: number | null;
}

/** One problem and its remedy. */
export interface Finding {
  /** A stable name for the kind of problem. */
  code: FindingCode;
  /** How much it matters. */
  severity: Severity;
  /**
   * Where it is: a field of the manifest, such as `spec.usages`, or a part of the request, such as
   * `subject.organizations`.
   */
  field: string;
  /** What is wrong. */
  message: string;
  /** What to change, as one text: the advice, and then one command on each line. */
  help: string;
  /** What to change, without the commands. */
  advice: string;
  /** The lines to type after the advice: shell commands, or lines of a manifest. */
  commands: string[];
  /** The option of the call that the help speaks of. */
  option: string | null;
}

/** CAs without duplicates, leaves or keys, in the order of their subjects however they were given. */
export interface Bundle {
  /** The bundle's file. */
  pem: string;
  /** The same in base64, as a `caBundle` has it. */
  base64: string;
  /** What each CA's certificate holds. */
  certificates: CertificateInfo[];
  /** What was left out, and what could not be withdrawn. */
  findings: Finding[];
}

/** An issued certificate. */
export interface Certificate {
  /** The certificate alone, as Kubernetes issues it. */
  pem: string;
  /** The certificate, and then the intermediates of the CA's file. */
  chainPem: string;
  /** The serial number, in lower-case hex. */
  serial: string;
  /** The start: five minutes before it was signed, or for a pod two. */
  notBefore: string;
  /** The end. */
  notAfter: string;
  /** The request's warnings, and those that depend on the CA. */
  findings: Finding[];
  /** For a pod's certificate, when the kubelet is to ask for the next. */
  beginRefreshAt: string | null;
}

/** Where a certificate is. */
export interface CertificateSource {
  /** The file's path. An object of a cluster has none. */
  file: string | null;
  /** The line on which it or its object starts in that file. */
  line: number | null;
  /** Its object and field, or its entry of a kubeconfig. */
  place: string | null;
}

/** One stuck request, with how to fix it. */
export interface StuckRequest {
  /** The request's name. */
  name: string;
  /** For a PodCertificateRequest, its Pod as `NAMESPACE/NAME`. */
  pod: string | null;
  /** The signer that it is for. */
  signerName: string;
  /** Its `spec.username`. */
  requester: string | null;
  /** How long ago it was created. */
  ageSeconds: number;
  /** Why it has no certificate. */
  cause: StuckCause;
  /** The cause in words, with the details of this request. */
  message: string;
  /** What to do: the advice, and then one command on each line. */
  help: string;
}

/** The stuck requests of a cluster. */
export interface Checkup {
  /** The stuck requests, ordered by cause and then from the oldest. Each is a line of `csrkit doctor -o json`. */
  stuck: StuckRequest[];
  /** One message for each thing that could not be looked at. Requests may be stuck, or misjudged, because of it. */
  unchecked: string[];
  /** A warning if the answers may be wrong for the cluster's release. */
  findings: Finding[];
  /** How many requests have their certificate. */
  issued: number;
  /** How many have no certificate, but are too young to be stuck. */
  young: number;
  /** Whether no request is stuck, and nothing is unchecked. */
  ok: boolean;
}

/** One thing to do. */
export interface Instruction {
  /** A stable name, such as `restart` or `cluster-info`. */
  code: string;
  /** What to do. */
  text: string;
  /** What to type. A path in them starts with `/etc/kubernetes`. */
  commands: string[];
  /** The option of the next call that the text speaks of. */
  option: string | null;
}

/** One certificate in one place. */
export interface InventoryEntry {
  /** This is always `certificate`. */
  kind: string;
  /** The user name: the last CN, or empty. */
  commonName: string;
  /** The groups: every O, in the certificate's order. */
  organizations: string[];
  /** The DNS names. */
  dnsNames: string[];
  /** The IP addresses. */
  ipAddresses: string[];
  /** The email addresses. */
  emailAddresses: string[];
  /** The URIs. */
  uris: string[];
  /** The whole subject. */
  subject: string;
  /** The subject's attributes, in the certificate's order. */
  subjectAttributes: SubjectAttribute[];
  /** The issuer's name. */
  issuer: string;
  /** The public key. */
  key: KeyInfo;
  /** The key usages and extended key usages, by Kubernetes' names. */
  usages: string[];
  /** Whether its basic constraints say CA:TRUE. */
  isCa: boolean;
  /** The serial number, in lower-case hex. */
  serial: string;
  /** The start, or that of 1970 if it is earlier. */
  notBefore: string;
  /** The end. */
  notAfter: string;
  /** The SHA-256 of the whole certificate, in lower-case hex. */
  fingerprint: string;
  /** Among a file's contents, its object and field, such as `Secret shop/hook-tls, tls.crt`. */
  place: string | null;
  /** Where it is. */
  source: CertificateSource;
  /** Whether its end has passed. */
  expired: boolean;
  /** The seconds until its end, which are negative once that has passed. */
  secondsLeft: number;
  /** What is worth knowing. Only an expiry is an error. */
  findings: Finding[];
}

/** The certificates of some files and objects. */
export interface Inventory {
  /** Each certificate in each of its places, the soonest end first. Each is a line of `csrkit inventory -o json`. */
  certificates: InventoryEntry[];
  /** What may hold a certificate and cannot be read, each with where it is. */
  unreadable: string[];
  /** One message for each check that was left out, so that a warning may be missing. */
  unchecked: string[];
  /** Whether every certificate is valid now, no key that was compared is another's, and nothing is unreadable. */
  ok: boolean;
}

/** One context of a kubeconfig. It never holds a key or a token. */
export interface KubeconfigInfo {
  /** The context's name. */
  context: string | null;
  /** Whether it is the current one. */
  isCurrent: boolean;
  /** With the current context, the names of all. */
  contexts: string[];
  /** The API server's URL. */
  server: string | null;
  /** The CAs of the server's certificate, if the kubeconfig holds them. */
  certificateAuthorities: CertificateInfo[];
  /** The client certificate, if the kubeconfig holds it. */
  certificate: CertificateInfo | null;
  /** The file that it names for the client certificate instead. */
  certificatePath: string | null;
  /** The keys of the user's entry, such as `token` or `exec`; never their values. */
  credentials: string[];
}

/** One file of a plan. It serialises with its content, which may be a key. */
export interface NewFile {
  /** The path in the folder, such as `pki/apiserver.crt`. */
  path: string;
  /** The file's text. */
  content: string;
  /** Whether it holds a private key, and so gets mode 0600 if it is new. */
  isSecret: boolean;
  /** The new certificate in it. */
  certificate: CertificateInfo | null;
}

/** An extension that a request asks for. */
export interface RequestedExtension {
  /** Such as `keyUsage`, or a dotted identifier. */
  name: string;
  /** Whether it is marked critical. */
  critical: boolean;
  /** The usages or the CA flag; empty for other extensions. */
  value: string;
}

/**
 * What a request holds. Names are given as Kubernetes would see and issue them. In the report on a pod's request,
 * they are those that the policy derives.
 */
export interface RequestInfo {
  /** The user name: the last CN, or empty. */
  commonName: string;
  /** The groups: every O, in the request's order. */
  organizations: string[];
  /** The DNS names. */
  dnsNames: string[];
  /** The IP addresses. */
  ipAddresses: string[];
  /** The email addresses. */
  emailAddresses: string[];
  /** The URIs. */
  uris: string[];
  /** The kind of each other alternative name, such as `otherName`. None is issued. */
  otherNames: string[];
  /** The whole subject as requested, such as `O=system:nodes, CN=system:node:a`. */
  subject: string;
  /** The subject's attributes, in the request's order. */
  subjectAttributes: SubjectAttribute[];
  /** The public key. */
  key: KeyInfo;
  /** Such as `ECDSA with SHA-256`. */
  signatureAlgorithm: string;
  /** Whether the signature shows, to Kubernetes, that the requester holds the key. */
  signatureValid: boolean;
  /** The extensions asked for besides the alternative names. Kubernetes ignores them all. */
  extensions: RequestedExtension[];
  /** The names of the other attributes, such as `challengePassword`; never their values. */
  attributes: string[];
}

/** Where a request was read. */
export interface Source {
  /** The file's name, if the caller gave one. */
  file: string | null;
  /** The line on which the request or its manifest starts, counted from 1. */
  line: number;
}

/** What Kubernetes would do with a request, and everything that must change. */
export interface Report {
  /** What Kubernetes would do. */
  verdict: Verdict;
  /** What has happened to the request, or else the verdict, as one plain sentence. */
  summary: string;
  /** The reason. For `failed` and `forbidden` these are Kubernetes' own words; for `accepted` it is empty. */
  message: string;
  /** The last stage that the request reaches. */
  stage: Stage;
  /** Every problem, errors first. */
  findings: Finding[];
  /** The decoded request, unless it cannot be parsed. */
  request: RequestInfo | null;
  /** The signer that the request was judged for. */
  signerName: string | null;
  /** The usages that it was judged with. */
  usages: string[];
  /** The lifetime asked for. */
  expirationSeconds: number | null;
  /**
   * How the other signers (the policy's, if there is one) would judge a bare request whose signer had to be guessed;
   * else empty.
   */
  alternatives: Alternative[];
  /** The manifest's `metadata.name`. */
  name: string | null;
  /** The manifest's `spec.username`. */
  requester: string | null;
  /** The manifest's state. */
  state: State | null;
  /** Where the request was read. */
  source: Source;
  /** Whether no finding is an error. A strict call takes warnings for errors too. */
  ok: boolean;
  /** For a PodCertificateRequest, its Pod as `NAMESPACE/NAME`. */
  pod: string | null;
}

/** A new request, which has passed the check. */
export interface NewRequest {
  /** The request. */
  pem: string;
  /** The manifest's name: the one given, or one made from the key. */
  name: string;
  /** The object to create. */
  manifest: Manifest;
  /** The check's report, which may have warnings. */
  report: Report;
}

/** Where the replacing of one CA stands. */
export interface Rotation {
  /** The CA's name. */
  ca: string;
  /** The last step that was begun, if any. */
  step: RotationStep | null;
  /** This is false if that step was interrupted. */
  isComplete: boolean;
  /** Whether what was interrupted is the undoing of that step. */
  isUndoing: boolean;
  /** The step to take now. There is none after `finish`. */
  next: RotationStep | null;
  /** The CA that is replaced. */
  old: CertificateInfo | null;
  /** The CA that takes its place. */
  new: CertificateInfo | null;
  /** The paths whose certificate is from the old CA, and has not expired. */
  onOldCa: string[];
  /** After `switch`, until when a certificate of the old CA may be in use outside the folder. */
  inUseUntil: string | null;
}

/** The state of a folder. */
export interface PkiAudit {
  /** The kind of machine whose files were looked for. */
  role: NodeRole;
  /** The certificates, and then the CAs. */
  certificates: AuditedCertificate[];
  /** Every problem, errors first. The field is the path. */
  findings: Finding[];
  /** Whether no finding is an error. A strict call takes warnings for errors too. */
  ok: boolean;
  /** The rotations that are under way. */
  rotations: Rotation[];
}

/** Questions for a SubjectAccessReview, one for each verb, and the binding that makes the answer yes. */
export interface RequiredAccess {
  /** The file whose identity it is. */
  path: string;
  /** The user to ask about. */
  user: string;
  /** The user's groups. */
  groups: string[];
  /** The verbs that must be allowed. */
  verbs: string[];
  /** The resource's API group. */
  apiGroup: string;
  /** The resource that the user needs. */
  resource: string;
  /** The subresource that the user needs. */
  subresource: string;
  /** The ClusterRoleBinding that kubeadm would have made. */
  binding: Binding;
}

/** What to write into a folder. Nothing has been written yet. */
export interface PkiPlan {
  /**
   * The files, in the order of writing. A key comes right before its certificate, and the two must be replaced
   * together.
   */
  files: NewFile[];
  /** The paths that are there already, and stay. */
  kept: string[];
  /** What is wrong with the rest, or worth knowing. The field is the path. */
  findings: Finding[];
  /** The components to restart afterwards. */
  restart: string[];
  /** What the cluster must allow before anything is written, or a new identity is locked out. */
  access: RequiredAccess[];
  /** The paths to delete, in this order, once the files are written. */
  remove: string[];
  /** What a person must do after a change to a CA, in this order. */
  instructions: Instruction[];
  /** For a rotation, where each CA then stands. */
  rotations: Rotation[];
}

/** A new request for no signer in particular. It has no manifest, and no signer's rules were applied to it. */
export interface PlainRequest {
  /** The request. */
  pem: string;
}

/** One revoked certificate. */
export interface RevokedInfo {
  /** Its serial number, in lower-case hex. */
  serial: string;
  /** When it was revoked. */
  revokedAt: string;
  /** Its end, if csrkit saw the certificate. */
  notAfter: string | null;
}

/** What a revocation list holds. */
export interface RevocationListInfo {
  /** The issuer's name. */
  issuer: string;
  /** 1 or 2. */
  version: number;
  /** The list's number, in lower-case hex. */
  number: string | null;
  /** When it was made. */
  thisUpdate: string;
  /** When the next is due. */
  nextUpdate: string | null;
  /** The revoked certificates. */
  entries: RevokedInfo[];
}

/** A signed revocation list. */
export interface RevocationList {
  /** Version 2 in DER, which every etcd reads. */
  der: Uint8Array;
  /** The same list in PEM, which etcd 3.6 and later do not read. */
  pem: string;
  /** What it holds. */
  info: RevocationListInfo;
  /** The entries that are gone, since their certificates have expired. */
  dropped: RevokedInfo[];
  /** The warnings about the list. */
  findings: Finding[];
}

/** The subject and the alternative names of a certificate to ask for. */
export interface Template {
  /** The user name. */
  commonName: string;
  /** The groups. */
  organizations: string[];
  /** The DNS names. */
  dnsNames: string[];
  /** The IP addresses. */
  ipAddresses: string[];
  /** The email addresses. */
  emailAddresses: string[];
  /** The URIs. */
  uris: string[];
}

/** Something that cannot be read, among things that can. */
export interface Unreadable {
  /** Where it is, and the cause. */
  message: string;
}

/** What becomes of a certificate, with every reason. */
export interface Verification {
  /** Whether it is let in. */
  verdict: VerificationVerdict;
  /** The verdict as one plain sentence. */
  summary: string;
  /** Whom it is taken for, if it is a client's and is not refused. */
  user: string | null;
  /** The groups that the API server gives that user. */
  groups: string[];
  /** The user's ID, if the subject has one. */
  uid: string | null;
  /** Every problem, errors first. */
  findings: Finding[];
  /** What the certificate holds. */
  certificate: CertificateInfo;
  /** The subjects of the CAs above it, the trusted one last. */
  issuers: string[];
  /** Whether the verdict is `admitted`. */
  ok: boolean;
}

/** Which requests an approver decides on, and by what. It ignores all others. */
export interface ApprovalOptions {
  /** The certificate that the API server presents, as PEM or DER. */
  apiServerCertificate?: FileInput | undefined;
  /** The addresses behind the Service `kubernetes` in the namespace `default`. */
  apiServerEndpoints?: readonly string[] | undefined;
  /** The Nodes labelled `node-role.kubernetes.io/control-plane`, which may share the API server's names. */
  controlPlaneNodes?: readonly string[] | undefined;
  /** Decide on kubelet client requests, by the reviews that Kubernetes asks for. */
  kubeletClients?: boolean | undefined;
  /** Patterns for nodes' DNS names, such as `{node}.nodes.example.com`. Every name with a dot needs one. */
  nodeDnsNames?: readonly string[] | undefined;
  /** Ranges or addresses that no node gets, even inside those. */
  nodeIpExcludes?: readonly string[] | undefined;
  /**
   * Where nodes' addresses lie, such as `192.168.10.0/24`. With one or more, kubelet serving requests are decided
   * on. They wait unless the Service ranges and the API server's certificate and endpoints are all given.
   */
  nodeIpRanges?: readonly string[] | undefined;
  /** Every Node's name, with the addresses of its status, so that an address which two of them claim is noticed. */
  nodes?: Mapping<readonly string[]> | undefined;
  /** Decide on requests to its signers, by their `approve` keys. */
  policy?: PolicyInput | undefined;
  /** `spec.cidrs` of every ServiceCIDR; on a cluster that has none, `spec.clusterIPs` of every Service. */
  serviceRanges?: readonly string[] | undefined;
}

/** The options for loading a CA. */
export interface AuthorityOptions {
  /** The longest lifetime that the CA grants. The default is 365 days, as in Kubernetes. */
  maxDurationSeconds?: number | undefined;
  /** The password of an encrypted CA key. */
  password?: Content | undefined;
  /** The policy of every sign call, none of which may then give another. */
  policy?: PolicyInput | undefined;
  /** The public half of an external key. It picks the CA from a bundle. */
  publicKey?: FileInput | undefined;
}

/** The options that leave CAs out of a bundle. */
export interface BundleOptions {
  /** Leave out the CAs that have expired. */
  dropExpired?: boolean | undefined;
  /** The time to use in place of the clock. */
  now?: Date | string | undefined;
  /** Files of CAs to withdraw. */
  without?: readonly FileInput[] | undefined;
}

/** The caller's side of a check. A manifest never widens it. */
export interface CheckOptions {
  /**
   * Values that you vouch for, such as the claims of a token that you have verified. A policy refers to one as
   * `{claims.NAME}`.
   */
  claims?: Claims | undefined;
  /** The lifetime asked for. A manifest that states one must agree. */
  expirationSeconds?: number | undefined;
  /** A manifest from a cluster is signed even if it is not approved and waiting. */
  ignoreStatus?: boolean | undefined;
  /** The release to judge for, from 1.21, such as `1.31` or as `kubectl version` prints it. The default is 1.37. */
  kubernetesVersion?: string | undefined;
  /** The current time. Without a time, a check cannot tell a request that was just approved from a stuck one. */
  now?: Date | string | undefined;
  /** The custom signers. Only these are then signed for, whichever signer the call names. */
  policy?: PolicyInput | undefined;
  /**
   * The user name that a policy's placeholders stand for. A check falls back to `spec.username`, but signing does
   * not, since anyone can type that into a file. An empty name is none.
   */
  requester?: string | undefined;
  /**
   * The signer of a bare request, and the only one served for manifests: a full name, or `kubelet-serving`,
   * `kubelet-client` or `client`.
   */
  signer?: SignerName | (string & {}) | undefined;
  /** Warnings count as errors: the report is not `ok`, and nothing is requested or signed. */
  strict?: boolean | undefined;
  /** Signing takes the requester from `spec.username`, for objects that you fetched from an API server. */
  trustRequester?: boolean | undefined;
  /** The usages of a bare request, in place of the signer's usual ones. A manifest must agree. */
  usages?: readonly (Usage | (string & {}))[] | undefined;
}

/** The options that name a ClusterTrustBundle and choose its API version. */
export interface ClusterTrustBundleOptions {
  /** The cluster's release, if it is too old for `v1`. */
  kubernetesVersion?: string | undefined;
  /** Its name, if not `bundle`. */
  name?: string | undefined;
  /** The signer that it belongs to, whose name goes in front of its own. */
  signer?: SignerName | (string & {}) | undefined;
}

/** The options for diagnosing a cluster's requests. */
export interface DiagnoseOptions {
  /** The certificate that the API server presents. Without it, no rules are tried on kubelets' serving requests. */
  apiServerCertificate?: FileInput | undefined;
  /** The version that the API server reports, such as `v1.34.2`. Without it, some diagnoses are only guesses. */
  kubernetesVersion?: string | undefined;
  /** Patterns for nodes' DNS names, such as `{node}.nodes.example.com`. Every name with a dot needs one. */
  nodeDnsNames?: readonly string[] | undefined;
  /** Ranges or addresses that no node gets, even inside those. */
  nodeIpExcludes?: readonly string[] | undefined;
  /**
   * Where nodes' addresses lie, such as `192.168.10.0/24`. With one or more, kubelet serving requests are decided
   * on. They wait unless the Service ranges and the API server's certificate and endpoints are all given.
   */
  nodeIpRanges?: readonly string[] | undefined;
  /** The time to use in place of the clock. */
  now?: Date | string | undefined;
  /** A request that has waited for less is not stuck. The default is one minute. */
  olderThanSeconds?: number | undefined;
  /** The policy of the cluster's custom signers, to judge their requests by. */
  policy?: PolicyInput | undefined;
}

/** The options for listing certificates. */
export interface InventoryOptions {
  /** The time to use in place of the clock. */
  now?: Date | string | undefined;
  /** Warn of a certificate that ends within this time. The default is 30 days. */
  warnSeconds?: number | undefined;
}

/** The options for issuing a certificate with no request. */
export interface IssueOptions {
  /**
   * Values that you vouch for, such as the claims of a token that you have verified. A policy refers to one as
   * `{claims.NAME}`.
   */
  claims?: Claims | undefined;
  /** The lifetime. The default is the longest that the CA and its policy grant. */
  durationSeconds?: number | undefined;
  /**
   * The key to certify: a private key, a public key, or a request of which only the key is used. Without one, a new
   * key is made.
   */
  key?: FileInput | undefined;
  /** The type of the new key. The default is `p256`. */
  keyType?: KeyType | undefined;
  /** The time to use in place of the clock. */
  now?: Date | string | undefined;
  /** The policy to apply, for a CA that was loaded without one. */
  policy?: PolicyInput | undefined;
  /** The user name that a policy's placeholders stand for. */
  requester?: string | undefined;
  /** The policy's signer whose rules apply. It is needed only if the policy has several. */
  signer?: string | undefined;
  /** Warnings count as errors, so that nothing is issued. */
  strict?: boolean | undefined;
  /**
   * What the certificate is for. The default is `server auth`, and whatever a policy requires. `digital signature`
   * is added unless another key usage is listed.
   */
  usages?: readonly (Usage | (string & {}))[] | undefined;
}

/** How a kubeconfig reaches its server. */
export interface KubeconfigOptions {
  /** A file with the CAs of the server's certificate. Only its certificates are copied. */
  certificateAuthority?: FileInput | undefined;
  /** The proxy to go through. */
  proxyUrl?: string | undefined;
  /** The name to expect in the server's certificate, if not the URL's. */
  tlsServerName?: string | undefined;
}

/** What a certificate is compared with. Whatever is left out is not checked. */
export interface NeedsRenewalOptions {
  /** The CAs that must trust it. The first takes over from an older one of the same name. */
  ca?: FileInput | undefined;
  /** The private key that it must be for. */
  key?: FileInput | undefined;
  /** The time to use in place of the clock. */
  now?: Date | string | undefined;
  /** When it arrived. One that was nearly due by then counts its lifetime from this time. */
  received?: Date | string | undefined;
  /** The subject and the names that it must have. It may have more. */
  template?: Partial<Template> | undefined;
  /** The usages that were asked for. Only `server auth` and `client auth` count, since TLS peers check those. */
  usages?: readonly (Usage | (string & {}))[] | undefined;
}

/** The options for a new CA's certificate. */
export interface NewCaOptions {
  /** The lifetime. The default is ten years. */
  durationSeconds?: number | undefined;
  /** Names that it may not certify, in the same form. */
  exclude?: readonly string[] | undefined;
  /** The time to use in place of the clock. */
  now?: Date | string | undefined;
  /** How many CAs may stand below it. The default is as many as its issuer allows. */
  pathLength?: number | undefined;
  /**
   * The only names of their kind that it may certify: `DNS:DOMAIN`, `IP:RANGE`, `URI:DOMAIN` or `email:DOMAIN`. An
   * empty list is an error.
   */
  permit?: readonly string[] | undefined;
  /** The public half of an external key. */
  publicKey?: FileInput | undefined;
}

/** The options for the template of a node's serving certificate. */
export interface NodeServingOptions {
  /** Let DNS names suffice when the Node has no IP address, as before Kubernetes 1.31. */
  allowDnsOnly?: boolean | undefined;
}

/** The options for checking a folder. */
export interface PkiCheckOptions {
  /**
   * kubeadm's configuration, which lists every name that should be there. Without it, only those that the folder
   * shows are known.
   */
  config?: FileInput | undefined;
  /** The files' Unix modes by their paths, without which permissions are not checked. */
  modes?: Mapping<number> | undefined;
  /** The time to use in place of the clock. */
  now?: Date | string | undefined;
  /** Warnings count as errors: the audit is then not `ok`. */
  strict?: boolean | undefined;
  /** Warn of a certificate that expires within this time. The default is 30 days. */
  warnSeconds?: number | undefined;
}

/** The options of a call that issues a folder's certificates. */
export interface PkiInitOptions {
  /** The IP address at which its API server and etcd are reached. */
  advertiseAddress?: string | undefined;
  /** kubeadm's configuration. The other options win over it, and names are added to its own. */
  config?: FileInput | undefined;
  /** More DNS names of the API server. */
  dnsNames?: readonly string[] | undefined;
  /** The lifetime of all but the CAs, if not 365 days. */
  durationSeconds?: number | undefined;
  /** More IP addresses of the API server. */
  ipAddresses?: readonly string[] | undefined;
  /** The type of every new key. */
  keyType?: KeyType | undefined;
  /** The release whose subjects to give. */
  kubernetesVersion?: string | undefined;
  /** The node's name. */
  node?: string | undefined;
  /** The time to use in place of the clock. */
  now?: Date | string | undefined;
  /** The password of the CAs' keys, if they are encrypted. New ones are encrypted with it. */
  password?: Content | undefined;
}

/** The options of a call that issues a folder's certificates. */
export interface PkiRenewOptions {
  /** The folder with the CAs' keys, if they are not in this one. */
  cas?: PkiFolder | undefined;
  /** kubeadm's configuration, whose names are added. If its address is new, the kubeconfigs move there. */
  config?: FileInput | undefined;
  /** More DNS names, for each renewed certificate that is a server's. */
  dnsNames?: readonly string[] | undefined;
  /** Leave `system:masters` to `super-admin.conf`. */
  dropMasters?: boolean | undefined;
  /** The lifetime, if not 365 days. If only CAs are named, it is theirs, if not ten years. */
  durationSeconds?: number | undefined;
  /** More IP addresses, for each renewed certificate that is a server's. */
  ipAddresses?: readonly string[] | undefined;
  /** The type of the new keys, if not that of the old. */
  keyType?: KeyType | undefined;
  /** When `system:masters` is dropped, the release whose subjects to move to. */
  kubernetesVersion?: string | undefined;
  /**
   * kubeadm's names, such as `apiserver` and `admin.conf`. Without the option, or with `all`, it is all that are
   * there. `ca`, `etcd-ca` and `front-proxy-ca` are extended with their old keys, and only if they are named.
   */
  names?: readonly string[] | undefined;
  /** The time to use in place of the clock. */
  now?: Date | string | undefined;
  /** The password of the CAs' keys, if they are encrypted. New ones are encrypted with it. */
  password?: Content | undefined;
  /** The API server's new URL, for the renewed kubeconfigs. Its host is added to the API server's names. */
  server?: string | undefined;
}

/** The options of a call that issues a folder's certificates. */
export interface PkiSignOptions {
  /** The lifetime, if not 365 days. */
  durationSeconds?: number | undefined;
  /** The time to use in place of the clock. */
  now?: Date | string | undefined;
  /** The password of the CAs' keys, if they are encrypted. New ones are encrypted with it. */
  password?: Content | undefined;
  /** Sign even where there is a certificate already. */
  replace?: boolean | undefined;
}

/** The options for choosing the time to renew. */
export interface RenewalTimeOptions {
  /** When the certificate arrived. One that was nearly due by then counts from this time. */
  received?: Date | string | undefined;
}

/** The options of a check, and the manifest's name. All but `publicKey` need the option `signer`. */
export interface RequestOptions {
  /**
   * Values that you vouch for, such as the claims of a token that you have verified. A policy refers to one as
   * `{claims.NAME}`.
   */
  claims?: Claims | undefined;
  /** The lifetime asked for. A manifest that states one must agree. */
  expirationSeconds?: number | undefined;
  /** A manifest from a cluster is signed even if it is not approved and waiting. */
  ignoreStatus?: boolean | undefined;
  /** The release to judge for, from 1.21, such as `1.31` or as `kubectl version` prints it. The default is 1.37. */
  kubernetesVersion?: string | undefined;
  /** The manifest's name. Without one it is named after the key. */
  name?: string | undefined;
  /** The current time. Without a time, a check cannot tell a request that was just approved from a stuck one. */
  now?: Date | string | undefined;
  /** The custom signers. Only these are then signed for, whichever signer the call names. */
  policy?: PolicyInput | undefined;
  /** The public half of a key that stays elsewhere. */
  publicKey?: FileInput | undefined;
  /**
   * The user name that a policy's placeholders stand for. A check falls back to `spec.username`, but signing does
   * not, since anyone can type that into a file. An empty name is none.
   */
  requester?: string | undefined;
  /**
   * The signer of a bare request, and the only one served for manifests: a full name, or `kubelet-serving`,
   * `kubelet-client` or `client`.
   */
  signer?: SignerName | (string & {}) | undefined;
  /** Warnings count as errors: the report is not `ok`, and nothing is requested or signed. */
  strict?: boolean | undefined;
  /** Signing takes the requester from `spec.username`, for objects that you fetched from an API server. */
  trustRequester?: boolean | undefined;
  /** The usages of a bare request, in place of the signer's usual ones. A manifest must agree. */
  usages?: readonly (Usage | (string & {}))[] | undefined;
}

/** The options for revoking certificates. */
export interface RevokeOptions {
  /** Certificates or kubeconfigs that this CA has signed. */
  certificates?: readonly FileInput[] | undefined;
  /** The existing list to extend. */
  crl?: FileInput | undefined;
  /** The time to use in place of the clock. */
  now?: Date | string | undefined;
  /** The password of an encrypted CA key. */
  password?: Content | undefined;
  /** The public half of an external key, which picks its CA from a bundle. */
  publicKey?: FileInput | undefined;
  /** Serial numbers in hex. Their entries stay for good. */
  serials?: readonly string[] | undefined;
}

/** The options of a call that issues a folder's certificates. */
export interface RotateOptions {
  /** Withdraw a CA although the folder cannot show that others have stopped using it. */
  assumeRenewed?: boolean | undefined;
  /** The CA to replace: `ca`, `etcd-ca` or `front-proxy-ca`. The default is all that the folder has. */
  ca?: string | undefined;
  /** A new CA's lifetime, if not ten years. */
  caDurationSeconds?: number | undefined;
  /** The folder that has the new CA, or the key that must sign. */
  cas?: PkiFolder | undefined;
  /** Plan nothing, and only find out whether this node is ready for the step. That needs no key. */
  check?: boolean | undefined;
  /** The lifetime of the certificates that are issued again, if not 365 days. */
  durationSeconds?: number | undefined;
  /** The new CAs that this folder must have, each as its name, `=` and the start of its fingerprint. */
  expect?: readonly string[] | undefined;
  /**
   * Take the step whoever is locked out, as for a leaked key. For `start`, take the CA of `cas` whatever its
   * history.
   */
  force?: boolean | undefined;
  /** The type of a new CA's key, if not that of the old. */
  keyType?: KeyType | undefined;
  /** The longest lifetime that the CA has granted outside the folder, if not 365 days. */
  maxDurationSeconds?: number | undefined;
  /** The time to use in place of the clock. */
  now?: Date | string | undefined;
  /** The password of the CAs' keys, if they are encrypted. New ones are encrypted with it. */
  password?: Content | undefined;
  /** The step to take. Without one, nothing is planned. */
  step?: RotationStep | undefined;
  /** Take the step back. */
  undo?: boolean | undefined;
}

/** The options for writing a Secret. */
export interface SecretOptions {
  /** A file with the CAs to put in `ca.crt`. Only its certificates are copied. An `Authority` gives its chain. */
  ca?: FileInput | undefined;
  /** The Secret's namespace. */
  namespace?: string | undefined;
}

/** The options for signing a manifest and writing its status. */
export interface SignManifestOptions {
  /** Put the CA file's intermediates after the certificate. */
  chain?: boolean | undefined;
  /**
   * Values that you vouch for, such as the claims of a token that you have verified. A policy refers to one as
   * `{claims.NAME}`.
   */
  claims?: Claims | undefined;
  /** The lifetime asked for. A manifest that states one must agree. */
  expirationSeconds?: number | undefined;
  /** A manifest from a cluster is signed even if it is not approved and waiting. */
  ignoreStatus?: boolean | undefined;
  /** The release to judge for, from 1.21, such as `1.31` or as `kubectl version` prints it. The default is 1.37. */
  kubernetesVersion?: string | undefined;
  /** The current time. Without a time, a check cannot tell a request that was just approved from a stuck one. */
  now?: Date | string | undefined;
  /** The custom signers. Only these are then signed for, whichever signer the call names. */
  policy?: PolicyInput | undefined;
  /**
   * The user name that a policy's placeholders stand for. A check falls back to `spec.username`, but signing does
   * not, since anyone can type that into a file. An empty name is none.
   */
  requester?: string | undefined;
  /**
   * The signer of a bare request, and the only one served for manifests: a full name, or `kubelet-serving`,
   * `kubelet-client` or `client`.
   */
  signer?: SignerName | (string & {}) | undefined;
  /** Warnings count as errors: the report is not `ok`, and nothing is requested or signed. */
  strict?: boolean | undefined;
  /** Signing takes the requester from `spec.username`, for objects that you fetched from an API server. */
  trustRequester?: boolean | undefined;
  /** The usages of a bare request, in place of the signer's usual ones. A manifest must agree. */
  usages?: readonly (Usage | (string & {}))[] | undefined;
}

/** The options for signing a batch. */
export interface SignManyOptions {
  /**
   * Values that you vouch for, such as the claims of a token that you have verified. A policy refers to one as
   * `{claims.NAME}`.
   */
  claims?: Claims | undefined;
  /** How many signatures an external key may be asked for at once. */
  concurrency?: number | undefined;
  /** The lifetime asked for. A manifest that states one must agree. */
  expirationSeconds?: number | undefined;
  /** A manifest from a cluster is signed even if it is not approved and waiting. */
  ignoreStatus?: boolean | undefined;
  /** The release to judge for, from 1.21, such as `1.31` or as `kubectl version` prints it. The default is 1.37. */
  kubernetesVersion?: string | undefined;
  /** The current time. Without a time, a check cannot tell a request that was just approved from a stuck one. */
  now?: Date | string | undefined;
  /** The custom signers. Only these are then signed for, whichever signer the call names. */
  policy?: PolicyInput | undefined;
  /**
   * The user name that a policy's placeholders stand for. A check falls back to `spec.username`, but signing does
   * not, since anyone can type that into a file. An empty name is none.
   */
  requester?: string | undefined;
  /**
   * The signer of a bare request, and the only one served for manifests: a full name, or `kubelet-serving`,
   * `kubelet-client` or `client`.
   */
  signer?: SignerName | (string & {}) | undefined;
  /** Warnings count as errors: the report is not `ok`, and nothing is requested or signed. */
  strict?: boolean | undefined;
  /** Signing takes the requester from `spec.username`, for objects that you fetched from an API server. */
  trustRequester?: boolean | undefined;
  /** The usages of a bare request, in place of the signer's usual ones. A manifest must agree. */
  usages?: readonly (Usage | (string & {}))[] | undefined;
}

/** The caller's side of a check. A manifest never widens it. */
export interface SignOptions {
  /**
   * Values that you vouch for, such as the claims of a token that you have verified. A policy refers to one as
   * `{claims.NAME}`.
   */
  claims?: Claims | undefined;
  /** The lifetime asked for. A manifest that states one must agree. */
  expirationSeconds?: number | undefined;
  /** A manifest from a cluster is signed even if it is not approved and waiting. */
  ignoreStatus?: boolean | undefined;
  /** The release to judge for, from 1.21, such as `1.31` or as `kubectl version` prints it. The default is 1.37. */
  kubernetesVersion?: string | undefined;
  /** The current time. Without a time, a check cannot tell a request that was just approved from a stuck one. */
  now?: Date | string | undefined;
  /** The custom signers. Only these are then signed for, whichever signer the call names. */
  policy?: PolicyInput | undefined;
  /**
   * The user name that a policy's placeholders stand for. A check falls back to `spec.username`, but signing does
   * not, since anyone can type that into a file. An empty name is none.
   */
  requester?: string | undefined;
  /**
   * The signer of a bare request, and the only one served for manifests: a full name, or `kubelet-serving`,
   * `kubelet-client` or `client`.
   */
  signer?: SignerName | (string & {}) | undefined;
  /** Warnings count as errors: the report is not `ok`, and nothing is requested or signed. */
  strict?: boolean | undefined;
  /** Signing takes the requester from `spec.username`, for objects that you fetched from an API server. */
  trustRequester?: boolean | undefined;
  /** The usages of a bare request, in place of the signer's usual ones. A manifest must agree. */
  usages?: readonly (Usage | (string & {}))[] | undefined;
}

/** The options for making a CA that nothing trusts. */
export interface ThrowawayOptions {
  /** The longest lifetime that the CA grants. The default is 365 days, as in Kubernetes. */
  maxDurationSeconds?: number | undefined;
  /** The time to use in place of the clock. */
  now?: Date | string | undefined;
  /** The policy of every sign call, none of which may then give another. */
  policy?: PolicyInput | undefined;
}

/** What a certificate is presented as, and the flags of the server that gets it. */
export interface VerifyOptions {
  /** As etcd's `--peer-cert-allowed-cn`. An empty list or name is an error. */
  allowedCommonNames?: readonly string[] | undefined;
  /**
   * As etcd's `--peer-cert-allowed-hostname`; for a server, the name that is dialled. An empty list or name is an
   * error.
   */
  allowedHostnames?: readonly string[] | undefined;
  /** The context of a kubeconfig, if not its current one. */
  context?: string | undefined;
  /** The revocation list that etcd is given. */
  crl?: FileInput | undefined;
  /** The time to use in place of the clock. */
  now?: Date | string | undefined;
  /** A client of the API server, a server, or a caller at etcd's peer port. */
  purpose: Purpose;
  /** Where the connection comes from, which only etcd's peer port looks at. */
  sourceIp?: string | undefined;
}

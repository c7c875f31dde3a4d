// The npm package's cases. In each function, `i` is the inputs of one size and `r` is a result.

import { createPrivateKey, X509Certificate } from "node:crypto";
import * as csrkit from "csrkit";
import * as checkOnly from "csrkit/check";
import * as signOnly from "csrkit/sign";
import { load as peculiarSigner } from "../contenders/peculiar.js";
import { load as pkijsSigner } from "../contenders/pkijs.js";
import * as node from "./node-peers.js";
import * as peculiar from "./peculiar-peers.js";

/** Every call that these entries export needs a case. The key is the prefix of the case's name. */
export const entries = { "": csrkit, "csrkit/check ": checkOnly, "csrkit/sign ": signOnly };

const SERVING = { signer: "kubelet-serving" };
const SERVER = "https://api.example.com:6443";
const CLIENT = { purpose: "client" };
const NEW_PKI = { node: "cp-1", advertiseAddress: "10.0.0.10", keyType: "p256" };
const SPARE_NODE = {
  metadata: { name: "spare" },
  status: { addresses: [{ type: "InternalIP", address: "10.0.99.1" }] },
};
const INPUT_ERROR = new csrkit.InputError("unreadable");

/** Adds the objects that a program makes once and uses for many calls. */
export async function prepare(i) {
  const approval = {
    nodes: i.nodes,
    nodeIpRanges: ["10.0.0.0/16"],
    nodeDnsNames: ["{node}.nodes.example.com"],
    serviceRanges: ["10.96.0.0/12"],
    apiServerCertificate: i.leaf,
    apiServerEndpoints: ["10.1.0.1"],
  };
  const pending = (request, index) => ({
    ...i.manifest,
    metadata: { name: `csr-${index}`, creationTimestamp: "2026-01-01T00:00:00Z" },
    spec: { ...i.manifest.spec, request: node.base64(request) },
  });
  return {
    ...i,
    crl: Buffer.from(i.crlBase64, "base64"),
    ca: await csrkit.Authority.load(i.caCert, i.caKey),
    smallCa: await signOnly.Authority.load(i.caCert, i.caKey),
    constrained: await csrkit.Authority.load(i.constrainedCa, i.caKey),
    template: { commonName: "system:node:worker-0", organizations: ["system:nodes"], dnsNames: i.names },
    withPolicy: { signer: "example.com/serving", policy: new csrkit.Policy(i.policy) },
    refused: new csrkit.Refused("failed", csrkit.check(i.request, { signer: "kubelet-client" })),
    signers: { peculiar: await peculiarSigner(i.caCert, i.caKey), pkijs: await pkijsSigner(i.caCert, i.caKey) },
    parent: await peculiar.loadParent(i.caCert, i.caKey),
    approval,
    approver: new csrkit.Approver(approval),
    pending: i.requests.map(pending),
  };
}

const blocks = (pem) => node.splitPem(pem).length;
const isOk = (_, r) => r.ok;
const allOk = (i, r) => r.length === i.requests.length && r.every((each) => each.ok);
const hasNames = (i, r) => r.dnsNames.join() === i.names.join() && r.signatureValid !== false;
const hasRequest = (i, r) => r.spec.request === i.manifest.spec.request;
const isIssued = (i, r) => new X509Certificate(r.pem ?? r).verify(new X509Certificate(i.caCert).publicKey);
const isCa = (_, r) => new X509Certificate(r.certificatePem ?? r).ca;
const isLoaded = (_, r) => r.subject === "CN=CA";
const isRequest = (i, r) => r.report.ok && hasNames(i, csrkit.inspect(r.pem));
const hasFiles = (_, r) => r.files.length > 0 && r.findings.every(({ severity }) => severity !== "error");
const revokes = (more) => (i, r) => csrkit.inspectRevocationList(r.der).entries.length === i.serials.length + more;

/** Makes both signing libraries peers. `use` gets the function from a request to its certificate. */
function withSigners(use) {
  return { peculiar: (i) => use(i, i.signers.peculiar), pkijs: (i) => use(i, i.signers.pkijs) };
}

async function collect(results) {
  const all = [];
  for await (const result of results) all.push(result);
  return all;
}

/** `growsIn` is a key of `COUNTS` in calls/inputs.py. `check` must hold for the result of every contender. */
const row = (growsIn, csrkit, check, peers) => ({ growsIn, csrkit, check, peers });

const requestCases = (prefix, entry) => ({
  [`${prefix}inspect`]: row("names", (i) => entry.inspect(i.request), hasNames, {
    peculiar: (i) => peculiar.inspect(i.request),
  }),
  [`${prefix}check`]: row("names", (i) => entry.check(i.request, SERVING), isOk, {
    peculiar: (i) => peculiar.check(i.request),
  }),
  [`${prefix}checkMany`]: row("requests", (i) => entry.checkMany(i.requests, SERVING), allOk, {
    peculiar: (i) => Promise.all(i.requests.map(peculiar.check)),
  }),
  [`${prefix}toManifest`]: row("names", (i) => entry.toManifest(i.request, SERVING), hasRequest, {
    peculiar: (i) => peculiar.toManifest(i.request),
  }),
});

const keyCase = (prefix, entry, keyType) => ({
  [`${prefix}generateKey, ${keyType}`]: {
    csrkit: () => entry.generateKey(keyType),
    check: (_, r) => createPrivateKey(r),
    peers: { "node:crypto": () => node.generateKey(keyType) },
    isRandom: keyType.startsWith("rsa"),
  },
});

const approverCase = (call) => ({
  ...row("nodes", call, (i) => i.approver.decide(i.nodeManifest).action === "approve"),
  isConstant: true,
});

/** `ca` picks the entry's loaded CA from the inputs. Larger RSA keys take too long for enough samples. */
// biome-ignore format: The rows are laid out as those below.
const signingCases = (prefix, entry, ca) => ({
  [`${prefix}Policy`]: row("constraints", (i) => new entry.Policy(i.policy), (_, r) => r.signerNames.length === 1),
  [`${prefix}Authority.load`]: row("CAs", (i) => entry.Authority.load(i.caBundle, i.caKey), isLoaded,
    { "node:crypto": (i) => node.authority(i.caBundle, i.caKey) }),
  [`${prefix}Authority.load, RSA`]: row(null, (i) => entry.Authority.load(i.rsaCaCert, i.rsaKey), isLoaded,
    { "node:crypto": (i) => node.authority(i.rsaCaCert, i.rsaKey) }),
  [`${prefix}Authority.dispose, after load`]: row(null,
    async (i) => (await entry.Authority.load(i.caCert, i.caKey)).dispose(), (_, r) => r === undefined),
  [`${prefix}Authority.throwaway`]: row(null, () => entry.Authority.throwaway(), isCa, { peculiar: peculiar.throwaway }),
  [`${prefix}Authority.certificateDer`]: row(null, (i) => ca(i).certificateDer, isCa),
  [`${prefix}Authority.sign`]: row("names", (i) => ca(i).sign(i.request, SERVING), isIssued,
    withSigners((i, sign) => sign(i.request))),
  [`${prefix}Authority.signMany`]: row("requests", (i) => ca(i).signMany(i.requests, SERVING),
    (i, r) => r.length === i.requests.length && r.every((each) => isIssued(i, each)),
    withSigners((i, sign) => Promise.all(i.requests.map((request) => sign(request))))),
  [`${prefix}Authority.signManifest`]: row("names", (i) => ca(i).signManifest(i.manifest, { ignoreStatus: true }),
    (i, r) => isIssued(i, Buffer.from(r.status.certificate, "base64")),
    withSigners((i, sign) => peculiar.signManifest(i.manifest, sign))),
  [`${prefix}Authority.issue`]: row("names", (i) => ca(i).issue({ dnsNames: i.names }),
    (i, r) => isIssued(i, r) && new X509Certificate(r.pem).checkPrivateKey(createPrivateKey(r.keyPem)),
    { peculiar: (i) => peculiar.issue(i.names, i.parent) }),
  ...Object.assign(...["p256", "p384", "p521", "ed25519", "rsa2048"].map((type) => keyCase(prefix, entry, type))),
  [`${prefix}createRequest`]: row("names", (i) => entry.createRequest(i.template, i.key, SERVING), isRequest,
    { peculiar: (i) => peculiar.createRequest(i.template, i.key) }),
  [`${prefix}createRequest, RSA`]: row(null, (i) => entry.createRequest(i.template, i.rsaKey, SERVING), isRequest,
    { peculiar: (i) => peculiar.createRequest(i.template, i.rsaKey) }),
});

// biome-ignore format: Each row has the name, what grows and csrkit's call; then the check; then the peers.
export const cases = {
  // Requests.
  ...requestCases("", csrkit),
  ...requestCases("csrkit/check ", checkOnly),
  ...requestCases("csrkit/sign ", signOnly),
  "check, with a policy": row("constraints", (i) => csrkit.check(i.constrainedRequest, i.withPolicy), isOk),
  checkEach: row("requests", (i) => collect(csrkit.checkEach(i.requests, SERVING)), allOk,
    { peculiar: (i) => Promise.all(i.requests.map(peculiar.check)) }),
  toManifestYaml: row("names", (i) => csrkit.toManifestYaml(i.request, SERVING),
    (i, r) => r.includes(i.manifest.spec.request)),
  rewriteRequests: row("requests", (i) => csrkit.rewriteRequests(i.requestFile),
    (i, r) => blocks(r) === i.requests.length),

  // Policies and approval.
  rewritePolicy: row("constraints", (i) => csrkit.rewritePolicy(i.policy),
    (i, r) => r.match(/\*\.team-/g).length === i.permit.length),
  decideApproval: row("nodes", (i) => csrkit.decideApproval(i.nodeManifest, i.approval),
    (_, r) => r.action === "approve"),
  Approver: row("nodes", (i) => new csrkit.Approver(i.approval), (i, r) => r.decide(i.nodeManifest).action === "approve"),
  "Approver.decide": approverCase((i) => i.approver.decide(i.nodeManifest)),
  "Approver.setNode": approverCase((i) => i.approver.setNode(SPARE_NODE)),
  "Approver.removeNode, after setNode": approverCase((i) => i.approver.setNode(SPARE_NODE) ?? i.approver.removeNode("spare")),
  approveManifest: row("names", (i) => csrkit.approveManifest(i.manifest, "by the benchmark"),
    (_, r) => r.status.conditions[0].type === "Approved"),

  // A CA.
  ...signingCases("", csrkit, (i) => i.ca),
  ...signingCases("csrkit/sign ", signOnly, (i) => i.smallCa),
  "Authority.sign, constrained": row("constraints", (i) => i.constrained.sign(i.constrainedRequest, SERVING), isIssued),
  "Authority.createIntermediate": row("constraints",
    (i) => i.ca.createIntermediate("team", i.key, { permit: i.permit }), isIssued,
    { peculiar: (i) => peculiar.createCa("team", i.key, i.permit, i.parent) }),
  createCa: row("constraints", (i) => csrkit.createCa("team", i.key, { permit: i.permit }), isCa,
    { peculiar: (i) => peculiar.createCa("team", i.key, i.permit) }),

  // Making requests.
  nodeTemplate: row(null, () => csrkit.nodeTemplate("worker-0"), (i, r) => r.commonName === i.template.commonName),
  nodeServingTemplate: row("names", (i) => csrkit.nodeServingTemplate("worker-0", i.addresses),
    (i, r) => r.dnsNames.length === i.names.length),
  missingFrom: row("names", (i) => csrkit.missingFrom(i.template, i.certificate), (_, r) => r.length === 0,
    { "node:crypto": (i) => node.missingFrom(i.template, i.certificate) }),
  renewalTime: row("names", (i) => csrkit.renewalTime(i.certificate), (_, r) => Date.parse(r) > Date.now(),
    { "node:crypto": (i) => node.renewalTime(i.certificate) }),
  toSecret: row("names", (i) => csrkit.toSecret(i.certificate, i.key, "tls"), (_, r) => r.includes("tls.key: LS0t"),
    { "node:crypto": (i) => node.toSecret(i.certificate, i.key, "tls") }),
  toSecretObject: row("names", (i) => csrkit.toSecretObject(i.certificate, i.key, "tls"),
    (_, r) => r.data["tls.key"].startsWith("LS0t"),
    { "node:crypto": (i) => node.toSecretObject(i.certificate, i.key, "tls") }),
  needsRenewal: row("names", (i) => csrkit.needsRenewal(i.certificate, { key: i.key, ca: i.caCert }),
    (_, r) => r.length === 0,
    { "node:crypto": (i) => node.needsRenewal(i.certificate, i.key, i.caCert) }),
  toKubeconfig: row("CAs", (i) => csrkit.toKubeconfig(i.leaf, i.key, SERVER, { certificateAuthority: i.caBundle }),
    (i, r) => csrkit.inspectKubeconfig(r).certificateAuthorities.length === i.caFiles.length,
    { "node:crypto": (i) => node.toKubeconfig(i.leaf, i.key, SERVER, i.caBundle) }),

  // Certificates and trust.
  inspectCertificate: row("names", (i) => csrkit.inspectCertificate(i.certificate), hasNames,
    { "node:crypto": (i) => node.inspectCertificate(i.certificate),
      peculiar: (i) => peculiar.inspectCertificate(i.certificate) }),
  inspectContents: row("CAs", (i) => csrkit.inspectContents(i.caBundle),
    (i, r) => r.length === i.caFiles.length && r.every((each) => each.isCa),
    { "node:crypto": (i) => node.inspectContents(i.caBundle),
      peculiar: (i) => node.splitPem(i.caBundle).map(peculiar.inspectCertificate) }),
  "inspectContents, kubeconfig": row("contexts", (i) => csrkit.inspectContents(i.kubeconfig),
    (i, r) => r.length === i.counts.contexts),
  inspectKubeconfig: row("contexts", (i) => csrkit.inspectKubeconfig(i.kubeconfig),
    (i, r) => r.contexts.length === i.counts.contexts),
  inspectRevocationList: row("entries", (i) => csrkit.inspectRevocationList(i.crl),
    (i, r) => r.entries.length === i.serials.length,
    { peculiar: (i) => peculiar.inspectRevocationList(i.crl) }),
  verify: row("CAs", (i) => csrkit.verify(i.leaf, i.caBundle, CLIENT), isOk,
    { "node:crypto": (i) => node.verify(i.leaf, i.caBundle) }),
  "verify, RSA": row(null, (i) => csrkit.verify(i.rsaLeaf, i.rsaCaCert, CLIENT), isOk,
    { "node:crypto": (i) => node.verify(i.rsaLeaf, i.rsaCaCert) }),
  "verify, with a CRL": row("entries", (i) => csrkit.verify(i.leaf, i.caCert, { ...CLIENT, crl: i.crl }), isOk,
    { peculiar: (i) => peculiar.verifyWithCrl(i.leaf, i.caCert, i.crl) }),
  "verify, constrained": row("constraints", (i) => csrkit.verify(i.constrainedLeaf, i.constrainedCa, CLIENT), isOk),
  revoke: row("entries", (i) => csrkit.revoke(i.caCert, i.caKey, { serials: i.serials }), revokes(0),
    { peculiar: (i) => peculiar.revoke(i.caCert, i.caKey, i.serials) }),
  "revoke, RSA": row(null, (i) => csrkit.revoke(i.rsaCaCert, i.rsaKey, { serials: i.serials }), revokes(0),
    { peculiar: (i) => peculiar.revoke(i.rsaCaCert, i.rsaKey, i.serials) }),
  "revoke, one more": row("entries", (i) => csrkit.revoke(i.caCert, i.caKey, { serials: ["01"], crl: i.crl }),
    revokes(1),
    { peculiar: (i) => peculiar.revoke(i.caCert, i.caKey, ["01"], i.crl) }),
  bundle: row("CAs", (i) => csrkit.bundle(i.caFiles),
    (i, r) => blocks(r.pem) === i.caFiles.length && r.certificates.length === i.caFiles.length,
    { "node:crypto": (i) => node.bundle(i.caFiles) }),
  toClusterTrustBundle: row("CAs", (i) => csrkit.toClusterTrustBundle(i.caBundle),
    (i, r) => blocks(r.spec.trustBundle) === i.caFiles.length,
    { "node:crypto": (i) => node.toClusterTrustBundle(i.caBundle) }),

  inventory: row("CAs", (i) => csrkit.inventory(i.caBundle), (i, r) => r.certificates.length === i.caFiles.length,
    { "node:crypto": (i) => ({ certificates: node.inspectContents(i.caBundle) }) }),
  diagnose: row("requests", (i) => csrkit.diagnose(i.pending), (i, r) => r.stuck.length === i.requests.length),

  // The control plane's PKI. The names are the API server's.
  pkiInit: row("names", (i) => csrkit.pkiInit({}, { ...NEW_PKI, dnsNames: i.names }), hasFiles),
  pkiSign: row("names", (i) => csrkit.pkiSign(i.pkiRequests, i.pki), hasFiles),
  pkiCheck: row("names", (i) => csrkit.pkiCheck(i.pki), isOk),
  pkiRenew: row("names", (i) => csrkit.pkiRenew(i.pki), hasFiles),
  pkiRotate: row("names", (i) => csrkit.pkiRotate(i.pki, { step: "start" }), hasFiles),
  caRotate: row(null, (i) => csrkit.caRotate({ "ca.crt": i.caCert, "ca.key": i.caKey }, { step: "start" }), hasFiles),

  // Text and errors.
  containsPrivateKey: row("CAs", (i) => csrkit.containsPrivateKey(i.caBundle), (_, r) => r === false),
  sensitiveKind: row("lines", (i) => csrkit.sensitiveKind(i.text), (_, r) => r === null),
  printable: row("lines", (i) => csrkit.printable(i.text), (_, r) => r.includes("\\u{202e}")),
  parseDuration: row(null, () => csrkit.parseDuration("1h30m"), (_, r) => r === 5400),
  describeDuration: row(null, () => csrkit.describeDuration(108_000), (_, r) => r === "1 day 6 hours"),
  usageNames: row(null, () => csrkit.usageNames(), (_, r) => r.includes("server auth")),
  keyTypes: row(null, () => csrkit.keyTypes(), (_, r) => r.includes("p256")),
  "Refused.toJSON": row(null, (i) => i.refused.toJSON(), (_, r) => r.report.ok === false),
  "InputError.toJSON": row(null, () => INPUT_ERROR.toJSON(), (_, r) => r.message === "unreadable"),
};

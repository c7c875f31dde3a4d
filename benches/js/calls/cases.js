// The npm package's cases. In each function, `i` is the inputs of one size and `r` is a result.

import { createPrivateKey, X509Certificate } from "node:crypto";
import * as csrkit from "csrkit";
import * as checkOnly from "csrkit/check";
import { load as peculiarSigner } from "../contenders/peculiar.js";
import { load as pkijsSigner } from "../contenders/pkijs.js";
import * as node from "./node-peers.js";
import * as peculiar from "./peculiar-peers.js";

/** Every call that these entries export needs a case. The key is the prefix of the case's name. */
export const entries = { "": csrkit, "csrkit/check ": checkOnly };

const SERVING = { signer: "kubelet-serving" };
const SERVER = "https://api.example.com:6443";
const CLIENT = { purpose: "client" };
const NEW_PKI = { node: "cp-1", advertiseAddress: "10.0.0.10", keyType: "p256" };
const INPUT_ERROR = new csrkit.InputError("unreadable");

/** Adds the objects that a program makes once and uses for many calls. */
export async function prepare(i) {
  return {
    ...i,
    crl: Buffer.from(i.crlBase64, "base64"),
    ca: await csrkit.Authority.load(i.caCert, i.caKey),
    constrained: await csrkit.Authority.load(i.constrainedCa, i.caKey),
    template: { commonName: "system:node:worker-0", organizations: ["system:nodes"], dnsNames: i.names },
    withPolicy: { signer: "example.com/serving", policy: new csrkit.Policy(i.policy) },
    refused: new csrkit.Refused("failed", csrkit.check(i.request, { signer: "kubelet-client" })),
    signers: { peculiar: await peculiarSigner(i.caCert, i.caKey), pkijs: await pkijsSigner(i.caCert, i.caKey) },
    parent: await peculiar.loadParent(i.caCert, i.caKey),
    approval: {
      nodes: i.nodes,
      nodeIpRanges: ["10.0.0.0/16"],
      nodeDnsNames: ["{node}.nodes.example.com"],
      serviceRanges: ["10.96.0.0/12"],
      apiServerCertificate: i.leaf,
      apiServerEndpoints: ["10.1.0.1"],
    },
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

const keyCase = (keyType) => ({
  [`generateKey, ${keyType}`]: {
    csrkit: () => csrkit.generateKey(keyType),
    check: (_, r) => createPrivateKey(r),
    peers: { "node:crypto": () => node.generateKey(keyType) },
    isRandom: keyType.startsWith("rsa"),
  },
});

// biome-ignore format: Each row has the name, what grows and csrkit's call; then the check; then the peers.
export const cases = {
  // Requests.
  ...requestCases("", csrkit),
  ...requestCases("csrkit/check ", checkOnly),
  "check, with a policy": row("constraints", (i) => csrkit.check(i.constrainedRequest, i.withPolicy), isOk),
  checkEach: row("requests", (i) => collect(csrkit.checkEach(i.requests, SERVING)), allOk,
    { peculiar: (i) => Promise.all(i.requests.map(peculiar.check)) }),
  toManifestYaml: row("names", (i) => csrkit.toManifestYaml(i.request, SERVING),
    (i, r) => r.includes(i.manifest.spec.request)),
  rewriteRequests: row("requests", (i) => csrkit.rewriteRequests(i.requestFile),
    (i, r) => blocks(r) === i.requests.length),

  // Policies and approval.
  Policy: row("constraints", (i) => new csrkit.Policy(i.policy), (_, r) => r.signerNames.length === 1),
  rewritePolicy: row("constraints", (i) => csrkit.rewritePolicy(i.policy),
    (i, r) => r.match(/\*\.team-/g).length === i.permit.length),
  decideApproval: row("nodes", (i) => csrkit.decideApproval(i.nodeManifest, i.approval),
    (_, r) => r.action === "approve"),
  approveManifest: row("names", (i) => csrkit.approveManifest(i.manifest, "by the benchmark"),
    (_, r) => r.status.conditions[0].type === "Approved"),

  // A CA.
  "Authority.load": row("CAs", (i) => csrkit.Authority.load(i.caBundle, i.caKey), isLoaded,
    { "node:crypto": (i) => node.authority(i.caBundle, i.caKey) }),
  "Authority.load, RSA": row(null, (i) => csrkit.Authority.load(i.rsaCaCert, i.rsaKey), isLoaded,
    { "node:crypto": (i) => node.authority(i.rsaCaCert, i.rsaKey) }),
  "Authority.throwaway": row(null, () => csrkit.Authority.throwaway(), isCa, { peculiar: peculiar.throwaway }),
  "Authority.sign": row("names", (i) => i.ca.sign(i.request, SERVING), isIssued,
    withSigners((i, sign) => sign(i.request))),
  "Authority.sign, constrained": row("constraints", (i) => i.constrained.sign(i.constrainedRequest, SERVING), isIssued),
  "Authority.signMany": row("requests", (i) => i.ca.signMany(i.requests, SERVING),
    (i, r) => r.length === i.requests.length && r.every((each) => isIssued(i, each)),
    withSigners((i, sign) => Promise.all(i.requests.map((request) => sign(request))))),
  "Authority.signManifest": row("names", (i) => i.ca.signManifest(i.manifest, { ignoreStatus: true }),
    (i, r) => isIssued(i, Buffer.from(r.status.certificate, "base64")),
    withSigners((i, sign) => peculiar.signManifest(i.manifest, sign))),
  "Authority.createIntermediate": row("constraints",
    (i) => i.ca.createIntermediate("team", i.key, { permit: i.permit }), isIssued,
    { peculiar: (i) => peculiar.createCa("team", i.key, i.permit, i.parent) }),
  createCa: row("constraints", (i) => csrkit.createCa("team", i.key, { permit: i.permit }), isCa,
    { peculiar: (i) => peculiar.createCa("team", i.key, i.permit) }),

  // Making requests. Larger RSA keys take too long for enough samples.
  ...Object.assign(...["p256", "p384", "p521", "ed25519", "rsa2048"].map(keyCase)),
  nodeTemplate: row(null, () => csrkit.nodeTemplate("worker-0"), (i, r) => r.commonName === i.template.commonName),
  nodeServingTemplate: row("names", (i) => csrkit.nodeServingTemplate("worker-0", i.addresses),
    (i, r) => r.dnsNames.length === i.names.length),
  createRequest: row("names", (i) => csrkit.createRequest(i.template, i.key, SERVING), isRequest,
    { peculiar: (i) => peculiar.createRequest(i.template, i.key) }),
  "createRequest, RSA": row(null, (i) => csrkit.createRequest(i.template, i.rsaKey, SERVING), isRequest,
    { peculiar: (i) => peculiar.createRequest(i.template, i.rsaKey) }),
  missingFrom: row("names", (i) => csrkit.missingFrom(i.template, i.certificate), (_, r) => r.length === 0,
    { "node:crypto": (i) => node.missingFrom(i.template, i.certificate) }),
  renewalTime: row("names", (i) => csrkit.renewalTime(i.certificate), (_, r) => Date.parse(r) > Date.now(),
    { "node:crypto": (i) => node.renewalTime(i.certificate) }),
  toSecret: row("names", (i) => csrkit.toSecret(i.certificate, i.key, "tls"), (_, r) => r.includes("tls.key: LS0t"),
    { "node:crypto": (i) => node.toSecret(i.certificate, i.key, "tls") }),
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

// csrkit's calls, written with node:crypto. The results have csrkit's field names, so one check fits both.
// The library reads lazily, so a peer reads out every field that csrkit returns and that it can reach.

import { createHash, createPrivateKey, generateKeyPairSync, X509Certificate } from "node:crypto";

const CLIENT_AUTH = "1.3.6.1.5.5.7.3.2";
const KEY_TYPES = {
  p256: ["ec", { namedCurve: "P-256" }],
  p384: ["ec", { namedCurve: "P-384" }],
  p521: ["ec", { namedCurve: "P-521" }],
  ed25519: ["ed25519", {}],
  rsa2048: ["rsa", { modulusLength: 2048 }],
};

export const base64 = (text) => Buffer.from(text).toString("base64");
export const sha256 = (bytes) => createHash("sha256").update(new Uint8Array(bytes)).digest("hex");
export const splitPem = (pem) => pem.split(/(?=-----BEGIN)/);

const parseAll = (pem) => splitPem(pem).map((block) => new X509Certificate(block));
const values = (list, prefix) =>
  list.filter((each) => each.startsWith(prefix)).map((each) => each.slice(prefix.length));

function identity(certificate) {
  const [subject, names] = [certificate.subject.split("\n"), certificate.subjectAltName?.split(", ") ?? []];
  return {
    commonName: values(subject, "CN=")[0],
    organizations: values(subject, "O="),
    subject: subject.join(", "),
    dnsNames: values(names, "DNS:"),
    ipAddresses: values(names, "IP Address:"),
    emailAddresses: values(names, "email:"),
    uris: values(names, "URI:"),
  };
}

function describe(certificate) {
  const { publicKey } = certificate;
  return {
    ...identity(certificate),
    issuer: certificate.issuer,
    key: { type: publicKey.asymmetricKeyType, sha256: sha256(publicKey.export({ type: "spki", format: "der" })) },
    usages: certificate.keyUsage,
    isCa: certificate.ca,
    serial: certificate.serialNumber,
    notBefore: new Date(certificate.validFrom),
    notAfter: new Date(certificate.validTo),
    fingerprint: certificate.fingerprint256,
  };
}

export const inspectCertificate = (pem) => describe(new X509Certificate(pem));
export const inspectContents = (pem) => parseAll(pem).map(describe);

export function generateKey(keyType) {
  return generateKeyPairSync(...KEY_TYPES[keyType]).privateKey.export({ type: "pkcs8", format: "pem" });
}

/** Finds the certificate that belongs to the key. */
function withKey(pem, keyPem) {
  const key = createPrivateKey(keyPem);
  const certificate = parseAll(pem).find((each) => each.checkPrivateKey(key));
  if (!certificate) throw new Error("the key is another certificate's");
  return { certificate, key };
}

export function authority(pem, keyPem) {
  const { certificate, key } = withKey(pem, keyPem);
  if (!certificate.ca) throw new Error("the certificate is no CA");
  return { subject: certificate.subject, notAfter: new Date(certificate.validTo), certificate, key };
}

export function missingFrom(template, pem) {
  const held = identity(new X509Certificate(pem));
  const dnsNames = new Set(held.dnsNames);
  return [
    ...(held.commonName === template.commonName ? [] : [template.commonName]),
    ...template.organizations.filter((name) => !held.organizations.includes(name)),
    ...template.dnsNames.filter((name) => !dnsNames.has(name)),
  ];
}

export function renewalTime(pem) {
  const { validFrom, validTo } = new X509Certificate(pem);
  const [start, end] = [Date.parse(validFrom), Date.parse(validTo)];
  return new Date(start + (end - start) * (0.7 + 0.2 * Math.random())).toISOString();
}

export function toSecret(pem, keyPem, name) {
  withKey(pem, keyPem);
  const data = `data:\n  tls.crt: ${base64(pem)}\n  tls.key: ${base64(keyPem)}\n`;
  return `apiVersion: v1\nkind: Secret\nmetadata:\n  name: ${name}\ntype: kubernetes.io/tls\n${data}`;
}

export function toSecretObject(pem, keyPem, name) {
  withKey(pem, keyPem);
  const data = { "tls.crt": base64(pem), "tls.key": base64(keyPem) };
  return { apiVersion: "v1", kind: "Secret", metadata: { name }, type: "kubernetes.io/tls", data };
}

export function needsRenewal(pem, keyPem, caPem) {
  const [{ certificate }, ca] = [withKey(pem, keyPem), new X509Certificate(caPem)];
  const [start, end] = [Date.parse(certificate.validFrom), Date.parse(certificate.validTo)];
  const isTrusted = certificate.checkIssued(ca) && certificate.verify(ca.publicKey);
  return [...(Date.now() < start + 0.7 * (end - start) ? [] : ["due"]), ...(isTrusted ? [] : ["untrusted"])];
}

export function toKubeconfig(pem, keyPem, server, caBundle) {
  withKey(pem, keyPem);
  return `apiVersion: v1
kind: Config
clusters:
- name: default
  cluster:
    server: ${server}
    certificate-authority-data: ${base64(parseAll(caBundle).join(""))}
users:
- name: default
  user:
    client-certificate-data: ${base64(pem)}
    client-key-data: ${base64(keyPem)}
contexts:
- name: default
  context: {cluster: default, user: default}
current-context: default
`;
}

export function verify(pem, caBundle) {
  const [leaf, now] = [new X509Certificate(pem), Date.now()];
  const ca = parseAll(caBundle).find((each) => leaf.checkIssued(each));
  const isCurrent = ({ validFrom, validTo }) => Date.parse(validFrom) <= now && now <= Date.parse(validTo);
  const ok = ca.ca && leaf.verify(ca.publicKey) && [leaf, ca].every(isCurrent) && leaf.keyUsage.includes(CLIENT_AUTH);
  const subject = leaf.subject.split("\n");
  return { ok, user: values(subject, "CN=")[0], groups: values(subject, "O="), serial: leaf.serialNumber };
}

function distinctCas(files) {
  const found = new Map(files.flatMap(parseAll).map((each) => [each.fingerprint256, each]));
  return [...found.values()].filter((each) => each.ca);
}

export function bundle(files) {
  const cas = distinctCas(files);
  const pem = cas.join("");
  return { pem, base64: base64(pem), certificates: cas.map(describe) };
}

export function toClusterTrustBundle(pem) {
  const spec = { trustBundle: distinctCas([pem]).join("") };
  return { apiVersion: "certificates.k8s.io/v1", kind: "ClusterTrustBundle", metadata: { name: "bundle" }, spec };
}

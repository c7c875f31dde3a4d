// csrkit's calls that node:crypto lacks, written with @peculiar/x509. The results have csrkit's field names.

import "reflect-metadata";
import * as x509 from "@peculiar/x509";
import { Constructed, Primitive, Sequence } from "asn1js";
import { ALT_NAMES, importKey, SERVER_AUTH, serial } from "../contenders/shared.js";
import * as node from "./node-peers.js";

const P256 = { name: "ECDSA", namedCurve: "P-256", hash: "SHA-256" };
const CA_USAGE = x509.KeyUsageFlags.digitalSignature | x509.KeyUsageFlags.keyCertSign | x509.KeyUsageFlags.cRLSign;
const TEN_YEARS = 3650 * 86_400_000;

/** WebCrypto cannot derive the public half of a key, except through its JWK. */
async function importPair(pem) {
  const der = x509.PemConverter.decodeFirst(pem);
  const algorithm = der.byteLength > 1000 ? { name: "RSASSA-PKCS1-v1_5", hash: "SHA-256" } : P256;
  const privateKey = await crypto.subtle.importKey("pkcs8", der, algorithm, true, ["sign"]);
  const { kty, crv, x, y, n, e } = await crypto.subtle.exportKey("jwk", privateKey);
  const publicKey = await crypto.subtle.importKey("jwk", { kty, crv, x, y, n, e }, algorithm, true, ["verify"]);
  return { algorithm, privateKey, publicKey };
}

function identity(signed) {
  const names = signed.getExtension(ALT_NAMES)?.names.items ?? [];
  const ofType = (type) => names.filter((name) => name.type === type).map((name) => name.value);
  return {
    commonName: signed.subjectName.getField("CN")[0],
    organizations: signed.subjectName.getField("O"),
    subject: signed.subject,
    dnsNames: ofType("dns"),
    ipAddresses: ofType("ip"),
    emailAddresses: ofType("email"),
    uris: ofType("url"),
    key: { type: signed.publicKey.algorithm, sha256: node.sha256(signed.publicKey.rawData) },
  };
}

function describeRequest(request, signatureValid) {
  const extensions = request.extensions.map(({ type, critical }) => ({ type, critical }));
  return { ...identity(request), signatureAlgorithm: request.signatureAlgorithm, signatureValid, extensions };
}

/** Applies the main rules of the kubelet serving signer. */
function report(request) {
  const { commonName, organizations, dnsNames, ipAddresses, emailAddresses, uris } = request;
  const isNode = organizations.join() === "system:nodes" && commonName.startsWith("system:node:");
  const hasHostNames = dnsNames.length + ipAddresses.length > 0 && emailAddresses.length + uris.length === 0;
  return { ok: request.signatureValid && isNode && hasHostNames, request };
}

function manifest(request, pem) {
  return {
    apiVersion: "certificates.k8s.io/v1",
    kind: "CertificateSigningRequest",
    metadata: { name: `csr-${node.sha256(request.publicKey.rawData).slice(0, 12)}` },
    spec: {
      request: node.base64(pem),
      signerName: "kubernetes.io/kubelet-serving",
      usages: ["digital signature", "server auth"],
    },
  };
}

export async function inspect(pem) {
  const request = new x509.Pkcs10CertificateRequest(pem);
  return describeRequest(request, await request.verify());
}

export const check = async (pem) => report(await inspect(pem));
export const toManifest = (pem) => manifest(new x509.Pkcs10CertificateRequest(pem), pem);

export function inspectCertificate(pem) {
  const certificate = new x509.X509Certificate(pem);
  const { issuer, serialNumber, notBefore, notAfter, rawData } = certificate;
  const usages = [x509.KeyUsagesExtension, x509.ExtendedKeyUsageExtension].map(
    (kind) => certificate.getExtension(kind)?.usages,
  );
  const isCa = certificate.getExtension(x509.BasicConstraintsExtension)?.ca ?? false;
  const fingerprint = node.sha256(rawData);
  return { ...identity(certificate), issuer, usages, isCa, serial: serialNumber, notBefore, notAfter, fingerprint };
}

function describeCrl({ issuer, thisUpdate, nextUpdate, entries }) {
  const described = entries.map((entry) => ({ serial: entry.serialNumber, revokedAt: entry.revocationDate }));
  return { issuer, thisUpdate, nextUpdate, entries: described };
}

export const inspectRevocationList = (der) => describeCrl(new x509.X509Crl(der));

/** Like etcd, this looks for the serial and does not verify the list's signature. */
export function verifyWithCrl(pem, caBundle, crl) {
  const result = node.verify(pem, caBundle);
  return { ...result, ok: result.ok && !new x509.X509Crl(crl).findRevoked(result.serial) };
}

export async function signManifest(given, sign) {
  const pem = await sign(Buffer.from(given.spec.request, "base64").toString());
  return { ...given, status: { certificate: node.base64(pem) } };
}

export async function loadParent(pem, keyPem) {
  return { certificate: new x509.X509Certificate(pem), ...(await importKey(keyPem)) };
}

/** The library has no class for this extension. */
function nameConstraints(permit) {
  const tag = (tagNumber) => ({ tagClass: 3, tagNumber });
  const dnsName = (each) => new Primitive({ idBlock: tag(2), valueHex: Buffer.from(each.slice("DNS:".length)) });
  const subtrees = permit.map((each) => new Sequence({ value: [dnsName(each)] }));
  const value = new Sequence({ value: [new Constructed({ idBlock: tag(0), value: subtrees })] });
  return new x509.Extension("2.5.29.30", true, value.toBER());
}

async function caCertificate(commonName, keys, permit, parent) {
  const extensions = [
    new x509.BasicConstraintsExtension(true, undefined, true),
    new x509.KeyUsagesExtension(CA_USAGE, true),
    await x509.SubjectKeyIdentifierExtension.create(keys.publicKey),
  ];
  if (parent) extensions.push(await x509.AuthorityKeyIdentifierExtension.create(parent.certificate.publicKey));
  if (permit.length > 0) extensions.push(nameConstraints(permit));
  const certificate = await x509.X509CertificateGenerator.create({
    serialNumber: Buffer.from(serial()).toString("hex"),
    subject: `CN=${commonName}`,
    issuer: parent?.certificate.subjectName ?? `CN=${commonName}`,
    notAfter: new Date(Date.now() + TEN_YEARS),
    publicKey: keys.publicKey,
    signingKey: parent?.key ?? keys.privateKey,
    signingAlgorithm: P256,
    extensions,
  });
  return certificate.toString("pem");
}

/** `parent` is a result of `loadParent`. Without one, the certificate is self-signed. */
export async function createCa(commonName, keyPem, permit, parent) {
  return caCertificate(commonName, await importPair(keyPem), permit, parent);
}

export async function issue(dnsNames, parent) {
  const keys = await crypto.subtle.generateKey(P256, true, ["sign", "verify"]);
  const certificate = await x509.X509CertificateGenerator.create({
    serialNumber: Buffer.from(serial()).toString("hex"),
    issuer: parent.certificate.subjectName,
    publicKey: keys.publicKey,
    signingKey: parent.key,
    signingAlgorithm: P256,
    extensions: [
      new x509.KeyUsagesExtension(x509.KeyUsageFlags.digitalSignature, true),
      new x509.ExtendedKeyUsageExtension([SERVER_AUTH]),
      await x509.AuthorityKeyIdentifierExtension.create(parent.certificate.publicKey),
      new x509.SubjectAlternativeNameExtension(
        dnsNames.map((value) => ({ type: "dns", value })),
        true,
      ),
    ],
  });
  const keyPem = x509.PemConverter.encode(await crypto.subtle.exportKey("pkcs8", keys.privateKey), "PRIVATE KEY");
  return { pem: certificate.toString("pem"), keyPem };
}

export async function throwaway() {
  const keys = await crypto.subtle.generateKey(P256, false, ["sign", "verify"]);
  return { certificatePem: await caCertificate("throwaway", keys, []), keys };
}

export async function createRequest({ commonName, organizations, dnsNames }, keyPem) {
  const keys = await importPair(keyPem);
  const request = await x509.Pkcs10CertificateRequestGenerator.create({
    name: [{ O: organizations }, { CN: [commonName] }],
    keys,
    signingAlgorithm: keys.algorithm,
    extensions: [new x509.SubjectAlternativeNameExtension(dnsNames.map((value) => ({ type: "dns", value })))],
  });
  const pem = request.toString("pem");
  // Nobody would verify a signature that they have just made.
  return { pem, manifest: manifest(request, pem), report: report(describeRequest(request, true)) };
}

export async function revoke(pem, keyPem, serials, crlDer) {
  const ca = node.authority(pem, keyPem);
  const [{ algorithm, key }, entries] = [await importKey(keyPem), new Map()];
  if (crlDer) {
    const old = new x509.X509Crl(crlDer);
    if (!(await old.verify({ publicKey: new x509.X509Certificate(pem) }))) throw new Error("the list is another CA's");
    for (const { serialNumber, revocationDate } of old.entries) entries.set(serialNumber, revocationDate);
  }
  for (const serialNumber of serials) if (!entries.has(serialNumber)) entries.set(serialNumber, new Date());
  const crl = await x509.X509CrlGenerator.create({
    issuer: ca.subject,
    nextUpdate: ca.notAfter,
    entries: [...entries].map(([serialNumber, revocationDate]) => ({ serialNumber, revocationDate })),
    signingKey: key,
    signingAlgorithm: algorithm,
  });
  return { der: new Uint8Array(crl.rawData), info: describeCrl(crl) };
}

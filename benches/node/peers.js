// One issuance in each library, as its documentation shows it: parse, verify, build, sign, PEM. The peers apply no rules.

import "reflect-metadata";
import { createPrivateKey, randomBytes } from "node:crypto";
import * as x509 from "@peculiar/x509";
import { Integer } from "asn1js";
import * as pkijs from "pkijs";

const P256 = { name: "ECDSA", namedCurve: "P-256", hash: "SHA-256" };
const ALT_NAMES = "2.5.29.17";
const SERVER_AUTH = "1.3.6.1.5.5.7.3.1";

const validity = () => ({
  notBefore: new Date(Date.now() - 300_000),
  notAfter: new Date(Date.now() + 365 * 86_400_000),
});
const serial = () => Buffer.concat([Buffer.of(1), randomBytes(15)]);
const derOf = (pem) => Buffer.from(pem.replace(/-----.*-----/g, ""), "base64");

function importKey(pem) {
  return crypto.subtle.importKey("pkcs8", createPrivateKey(pem).export({ format: "der", type: "pkcs8" }), P256, false, [
    "sign",
  ]);
}

export async function newRequest(number) {
  const names = [`node-${number}`, `node-${number}.nodes.example.com`].map((value) => ({ type: "dns", value }));
  const request = await x509.Pkcs10CertificateRequestGenerator.create({
    name: `O=system:nodes, CN=system:node:node-${number}`,
    keys: await crypto.subtle.generateKey(P256, false, ["sign", "verify"]),
    signingAlgorithm: P256,
    extensions: [new x509.SubjectAlternativeNameExtension([...names, { type: "ip", value: "192.0.2.10" }])],
  });
  return request.toString("pem");
}

export async function withPeculiar(certificate, key) {
  const [ca, signingKey] = [new x509.X509Certificate(certificate), await importKey(key)];
  const fixed = [
    new x509.KeyUsagesExtension(x509.KeyUsageFlags.digitalSignature, true),
    new x509.ExtendedKeyUsageExtension([SERVER_AUTH]),
    new x509.BasicConstraintsExtension(false, undefined, true),
    await x509.AuthorityKeyIdentifierExtension.create(ca.publicKey),
  ];
  return async (pem) => {
    const request = new x509.Pkcs10CertificateRequest(pem);
    if (!(await request.verify())) throw new Error("bad signature");
    const issued = await x509.X509CertificateGenerator.create({
      ...validity(),
      serialNumber: serial().toString("hex"),
      subject: request.subjectName,
      issuer: ca.subjectName,
      publicKey: request.publicKey,
      signingKey,
      signingAlgorithm: P256,
      extensions: [...fixed, request.getExtension(ALT_NAMES)],
    });
    return issued.toString("pem");
  };
}

export async function withPkijs(certificate, key) {
  const [ca, signingKey] = [pkijs.Certificate.fromBER(derOf(certificate)), await importKey(key)];
  const sample = await (await withPeculiar(certificate, key))(await newRequest(0));
  const fixed = pkijs.Certificate.fromBER(derOf(sample)).extensions.filter(({ extnID }) => extnID !== ALT_NAMES);
  return async (pem) => {
    const request = pkijs.CertificationRequest.fromBER(derOf(pem));
    if (!(await request.verify())) throw new Error("bad signature");
    const { notBefore, notAfter } = validity();
    const issued = new pkijs.Certificate({
      version: 2,
      serialNumber: new Integer({ valueHex: serial() }),
      issuer: ca.subject,
      subject: request.subject,
      notBefore: new pkijs.Time({ value: notBefore }),
      notAfter: new pkijs.Time({ value: notAfter }),
      subjectPublicKeyInfo: request.subjectPublicKeyInfo,
      extensions: [...fixed, ...new pkijs.Extensions({ schema: request.attributes[0].values[0] }).extensions],
    });
    await issued.sign(signingKey, "SHA-256");
    const base64 = Buffer.from(issued.toSchema().toBER()).toString("base64");
    return `-----BEGIN CERTIFICATE-----\n${base64.match(/.{1,64}/g).join("\n")}\n-----END CERTIFICATE-----\n`;
  };
}

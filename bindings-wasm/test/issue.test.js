// Certificates with no request, claims, and what both entries that sign have in common.

import assert from "node:assert/strict";
import { createPrivateKey, generateKeyPairSync, sign, X509Certificate } from "node:crypto";
import { once } from "node:events";
import { test } from "node:test";
import * as tls from "node:tls";
import { inspect } from "node:util";
import { Pkcs10CertificateRequest } from "./support/peculiar.js";
import { Project, repoText } from "./support/project.js";

const project = new Project();
const LOCALHOST = { dnsNames: ["localhost"], ipAddresses: ["127.0.0.1"] };
const POLICY = {
  version: 1,
  signers: [
    {
      name: "example.com/ci",
      usages: { required: ["client auth"], optional: ["digital signature"] },
      commonNames: [""],
      uris: ["spiffe://example.com/{claims.owner}/run/{claims.run}"],
    },
  ],
};

async function handshake(issued, ca) {
  const server = tls.createServer({ cert: issued.chainPem, key: issued.keyPem }, (socket) => socket.end());
  await once(server.listen(0, "127.0.0.1"), "listening");
  const client = tls.connect({ port: server.address().port, host: "127.0.0.1", ca: ca.certificatePem });
  try {
    await once(client, "secureConnect");
  } finally {
    client.destroy();
    server.close();
  }
}

for (const entry of ["csrkit", "csrkit/sign"]) {
  const { Authority, check, createRequest, generateKey, Policy, Refused } = await project.import(entry);

  test(`${entry}: a server with an issued certificate completes a handshake, with every type of key`, async () => {
    const ca = await Authority.throwaway();
    for (const keyType of [undefined, "p384", "p521", "ed25519", "rsa2048"]) {
      const issued = await ca.issue(LOCALHOST, { keyType, durationSeconds: 60 });
      await handshake(issued, ca);
      assert.deepEqual([issued.findings, Date.parse(issued.notAfter) - Date.parse(issued.notBefore)], [[], 360_000]);
    }
    await assert.rejects(
      handshake(await ca.issue(LOCALHOST), await Authority.throwaway()),
      /unable to verify|signature/,
    );
  });

  test(`${entry}: issue takes any key, and returns only a private key that it was given as a file`, async () => {
    const ca = await Authority.throwaway();
    const { privateKey, publicKey } = generateKeyPairSync("ed25519");
    const pair = await crypto.subtle.generateKey({ name: "ECDSA", namedCurve: "P-256" }, false, ["sign"]);
    for (const key of [privateKey, privateKey.export({ format: "jwk" })]) {
      const issued = await ca.issue(LOCALHOST, { key });
      assert.ok(createPrivateKey(issued.keyPem).equals(privateKey));
      assert.ok(new X509Certificate(issued.der).checkPrivateKey(privateKey));
    }
    for (const key of [publicKey, pair, pair.publicKey])
      assert.equal((await ca.issue(LOCALHOST, { key })).keyPem, null);
    await assert.rejects(ca.issue(LOCALHOST, { key: pair.privateKey }), { option: "key" });
    await assert.rejects(ca.issue(LOCALHOST, { key: publicKey, keyType: "p256" }), { option: "keyType" });
  });

  test(`${entry}: the key stays out of the console, and the DER out of the JSON`, async () => {
    const issued = await (await Authority.throwaway()).issue(LOCALHOST);
    assert.doesNotMatch(inspect(issued), /PRIVATE KEY/);
    assert.deepEqual(
      Object.keys(JSON.parse(JSON.stringify(issued))).filter((key) => /der|key/i.test(key)),
      ["keyPem"],
    );
    assert.deepEqual(Buffer.from(issued.der), new X509Certificate(issued.pem).raw);
  });

  test(`${entry}: without a policy, a privileged subject is refused`, async () => {
    const ca = await Authority.throwaway();
    const template = { commonName: "a", organizations: ["system:masters"] };
    await assert.rejects(ca.issue(template, { usages: ["client auth"] }), Refused);
  });

  test(`${entry}: claims fill a policy's placeholders, for issue and for requests`, async () => {
    const ca = await Authority.throwaway({ policy: POLICY });
    const claims = { owner: "acme", run: 7, aud: ["a"], exp: 1.5, nested: { pem: "a" }, pem: "b" };
    const template = { uris: ["spiffe://example.com/acme/run/7"] };
    assert.match(new X509Certificate((await ca.issue(template, { claims })).pem).subjectAltName, /acme\/run\/7$/);
    await assert.rejects(ca.issue(template, { claims: { ...claims, owner: "other" } }), Refused);
    const star = { uris: ["spiffe://example.com/*/run/7"] };
    await assert.rejects(ca.issue(star, { claims: { ...claims, owner: "*" } }), Refused);
    await assert.rejects(ca.issue(template), { code: "option-missing", option: "claims" });

    const request = await createRequest(template, await generateKey());
    const signer = "example.com/ci";
    assert.ok((await ca.sign(request, { signer, claims })).pem);
    assert.equal((await check(request, { policy: new Policy(POLICY), claims: { owner: "acme/run/7" } })).ok, false);
  });

  test(`${entry}: a request with no signer is plain PKCS#10`, async () => {
    const request = await createRequest({ commonName: "a", dnsNames: ["a.example.com"] }, await generateKey("rsa2048"));
    assert.deepEqual(Object.keys(request), ["pem"]);
    assert.ok(await new Pkcs10CertificateRequest(request.der).verify());
    await assert.rejects(async () => createRequest({}, await generateKey(), { usages: ["any"] }), { option: "signer" });
  });

  test(`${entry}: a disposed CA signs nothing more, even in a batch that has begun`, async () => {
    const { privateKey } = generateKeyPairSync("ec", { namedCurve: "P-256" });
    const { createCa } = await project.import();
    const request = repoText("examples/kubelet-serving.yaml");
    const ca = await Authority.load(createCa("a", privateKey), (bytes) => {
      ca[Symbol.dispose]();
      return sign("sha256", bytes, privateKey);
    });
    const [first, second] = await ca.signMany([request, request]);
    assert.deepEqual([Boolean(first.pem), second.message], [true, "the Authority has been disposed"]);
    await assert.rejects(ca.issue(LOCALHOST), /disposed/);
    ca.dispose();
  });

  test(`${entry}: a damaged RSA key is refused at load, although OpenSSL would take it`, async () => {
    const [certificate, pem] = ["crt", "key"].map((ending) => repoText(`testdata/conformance/ca/rsa2048.${ending}`));
    const jwk = createPrivateKey(pem).export({ format: "jwk" });
    assert.ok(await Authority.load(certificate, jwk));
    for (const field of ["d", "p", "q"]) {
      const damaged = Buffer.from(jwk[field], "base64url");
      damaged[40] ^= 1;
      const key = { ...jwk, [field]: damaged.toString("base64url") };
      await assert.rejects(Authority.load(certificate, key), /its numbers do not fit together/);
    }
  });
}

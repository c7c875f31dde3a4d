// That OpenSSL and an API server accept the requests of every key type is tested in e2e/.

import assert from "node:assert/strict";
import { createPrivateKey, X509Certificate } from "node:crypto";
import { test } from "node:test";
import { Project } from "./support/project.js";

const csrkit = await new Project().import();
const { Authority, check, createCa, createRequest, generateKey, inspectCertificate, keyTypes, missingFrom } = csrkit;
const { nodeServingTemplate, nodeTemplate, renewalTime, toKubeconfig, toSecret } = csrkit;

const now = "2027-01-01T00:00:00Z";
const [key, caKey] = [generateKey(), generateKey("p384")];
const caPem = createCa("root", caKey, { now });
const ca = await Authority.load(caPem, caKey);
const alice = { commonName: "alice", organizations: ["dev"] };
const asked = createRequest(alice, key, { signer: "client", expirationSeconds: 9700 });
const { pem } = await ca.sign(asked.manifest, { now });
const addresses = [
  { type: "Hostname", address: "worker-1" },
  { type: "InternalIP", address: "10.0.0.7" },
];
const inputError = (message) => ({ name: "InputError", message });
const field = (yaml, name) => atob(new RegExp(`${name}: "?([\\w+/=]+)`).exec(yaml)[1]);

test("a key is new each time, and of the first type unless another is named", () => {
  assert.equal(keyTypes()[0], "p256");
  assert.equal(createPrivateKey(key).asymmetricKeyDetails.namedCurve, "prime256v1");
  assert.notEqual(generateKey(), key);
  assert.throws(() => generateKey("dsa"), inputError(new RegExp(keyTypes().join(", "))));
});

test("a node's templates are plain objects", () => {
  const empty = { dnsNames: [], ipAddresses: [], emailAddresses: [], uris: [] };
  const node = { commonName: "system:node:worker-1", organizations: ["system:nodes"], ...empty };
  assert.deepEqual(nodeTemplate("worker-1"), node);
  assert.deepEqual(nodeServingTemplate("worker-1", addresses), {
    ...node,
    dnsNames: ["worker-1"],
    ipAddresses: ["10.0.0.7"],
  });
  assert.throws(() => nodeServingTemplate("worker-1", [addresses[0]]), inputError(/no IP address/));
  assert.deepEqual(nodeServingTemplate("worker-1", [addresses[0]], { allowDnsOnly: true }), {
    ...node,
    dnsNames: ["worker-1"],
  });
});

test("a new request comes with its manifest and that manifest's report", () => {
  assert.deepEqual(JSON.parse(JSON.stringify(asked)), asked);
  assert.equal(atob(asked.manifest.spec.request), asked.pem);
  assert.deepEqual(asked.manifest.metadata, { name: asked.name });
  assert.deepEqual(asked.report, check(asked.manifest));
  const options = { signer: "client", name: "mine", usages: ["client auth"], expirationSeconds: 600 };
  const { metadata, spec } = createRequest(alice, Buffer.from(key), options).manifest;
  assert.deepEqual([metadata.name, spec.usages, spec.expirationSeconds], ["mine", ["client auth"], 600]);
});

test("every field of a template reaches the request, and a policy judges it", () => {
  const template = {
    ...alice,
    dnsNames: ["a.example"],
    ipAddresses: ["::1"],
    emailAddresses: ["a@b.example"],
    uris: ["spiffe://b/a"],
  };
  const { request } = createRequest(template, key, { signer: "client" }).report;
  assert.deepEqual({ ...request, ...template }, request);

  const signer = { name: "example.com/own", usages: { required: ["client auth"] }, commonNames: ["{username}"] };
  const options = {
    signer: signer.name,
    policy: JSON.stringify({ version: 1, signers: [signer] }),
    requester: "alice",
  };
  assert.equal(createRequest({ commonName: "alice" }, key, options).report.verdict, "accepted");
  assert.throws(
    () => createRequest({ commonName: "bob" }, key, options),
    (error) => error instanceof csrkit.Refused && error.report.verdict === "failed",
  );
});

test("a certificate is compared with a template, and has a time for renewal", () => {
  assert.deepEqual(missingFrom(alice, pem), []);
  assert.deepEqual(missingFrom({ ...alice, dnsNames: ["a"] }, pem), ['the DNS name "a"']);
  const { notBefore, notAfter } = inspectCertificate(pem);
  const [start, end] = [notBefore, notAfter].map(Date.parse);
  const parts = Array.from({ length: 50 }, () => (Date.parse(renewalTime(pem)) - start) / (end - start));
  assert.ok(parts.every((part) => part >= 0.7 && part <= 0.9) && new Set(parts).size > 1);
  assert.ok(Date.parse(renewalTime(pem, { received: new Date(end - 100_000) })) >= end - 30_000);
});

test("a CA is made, and makes an intermediate", async () => {
  assert.equal(
    inspectCertificate(createCa("brief", key, { now, durationSeconds: 3600 })).notAfter,
    "2027-01-01T01:00:00Z",
  );
  const intermediate = ca.createIntermediate("below", key, { now, durationSeconds: 86_400 });
  const [root, below] = [caPem, intermediate].map((text) => new X509Certificate(text));
  assert.ok(root.verify(root.publicKey) && below.ca && below.verify(root.publicKey));
  assert.equal((await Authority.load(intermediate, key)).notAfter, "2027-01-02T00:00:00Z");
  const keyless = await Authority.load(caPem, () => new Uint8Array());
  await assert.rejects(keyless.createIntermediate("below", key, { now }), /signature does not match/);
});

test("a kubeconfig and a Secret hold the certificate and its key", () => {
  const options = { certificateAuthority: caPem + caKey, tlsServerName: "api", proxyUrl: "http://proxy.example" };
  const config = toKubeconfig(pem, key, "https://api.example:6443", options);
  assert.deepEqual(
    [field(config, "client-certificate-data"), field(config, "certificate-authority-data")],
    [pem, caPem],
  );
  assert.ok(createPrivateKey(field(config, "client-key-data")).equals(createPrivateKey(key)));
  for (const line of [/tls-server-name: api/, /proxy-url: "?http:..proxy/, /server: "?https:..api/])
    assert.match(config, line);
  const secret = toSecret(pem, key, "alice", { namespace: "dev" });
  assert.deepEqual([field(secret, "tls.crt"), field(secret, "tls.key")], [pem, key]);
  assert.match(secret, /namespace: dev/);
});

test("a wrong call says what is wrong", async () => {
  const client = { signer: "client" };
  for (const [call, message] of [
    [() => createRequest(alice, key, { name: "alice" }), /needs a signer/],
    [() => createRequest(undefined, key, client), /template must be a mapping/],
    [() => createRequest({ dnsName: "a" }, key, client), /no option "dnsName": did you mean dnsNames/],
    [() => createRequest({ dnsNames: "a" }, key, client), /dnsNames must be a list/],
    [() => createRequest(alice, pem, client), /key/],
    [() => nodeServingTemplate("a", ["10.0.0.7"]), /an entry that must be a mapping/],
    [() => nodeServingTemplate("a"), /must be a list/],
    [() => createCa("a", key, { durationSeconds: -1 }), /one second or more/],
    [() => toSecret(pem, caKey, "alice"), /another key/],
    [() => toKubeconfig(pem, key, "api.example"), /https:/],
  ])
    assert.throws(call, inputError(message), String(call));
  for (const maxDurationSeconds of [0, -1])
    await assert.rejects(Authority.throwaway({ maxDurationSeconds }), {
      option: "maxDurationSeconds",
      message: /at least one second/,
    });
});

test("a key in the wrong place is refused, and not repeated", () => {
  const client = { signer: "client" };
  for (const call of [
    () => generateKey(key),
    () => nodeTemplate(key),
    () => nodeServingTemplate("a", [...addresses, { type: "Hostname", address: key }]),
    () => createRequest(key, key, client),
    () => createRequest({ commonName: key }, key, client),
    () => createRequest({ organizations: [key] }, key, client),
    ...["signer", "name", "requester"].map((option) => () => createRequest(alice, key, { ...client, [option]: key })),
    () => createRequest(alice, key, { ...client, usages: [key] }),
    () => missingFrom(alice, key),
    () => renewalTime(key),
    () => createCa(key, key),
    () => toKubeconfig(pem, key, key),
    () => toSecret(key, pem, "a"),
    () => toSecret(pem, key, key),
  ])
    assert.throws(
      call,
      (error) => error instanceof csrkit.InputError && !error.message.includes(key.slice(28, 60)),
      String(call),
    );
});

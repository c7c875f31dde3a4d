// That `diagnose` and `inventory` equal the command on a real cluster is tested in e2e/.

import assert from "node:assert/strict";
import { createPrivateKey, createPublicKey } from "node:crypto";
import { test } from "node:test";
import { Project } from "./support/project.js";

const csrkit = await new Project().import();
const { Authority, containsPrivateKey, createCa, createRequest, diagnose, generateKey, inventory } = csrkit;
const { inspectRevocationList, needsRenewal, revoke, toSecret, toSecretObject } = csrkit;

const now = "2027-01-01T00:00:00Z";
const [key, caKey] = [generateKey(), generateKey()];
const ca = createCa("root", caKey, { now });
const template = { commonName: "alice" };
const { manifest } = createRequest(template, key, { signer: "client", expirationSeconds: 36_000 });
const { pem } = await (await Authority.load(ca, caKey)).sign(manifest, { now });
const codes = (findings) => findings.map(({ code }) => code);

test("needsRenewal has no reason until something changes", () => {
  assert.deepEqual(needsRenewal(pem, { template, usages: ["client auth"], key, ca, now }), []);
  assert.deepEqual(codes(needsRenewal(pem, { now: new Date("2027-01-01T08:00:00Z") })), ["renewal-due"]);
  const others = { template: { commonName: "bob" }, key: caKey, now };
  assert.deepEqual(codes(needsRenewal(pem, others)), ["key-mismatch", "template-unmet"]);
  assert.throws(() => needsRenewal(pem, { ca: key }), { name: "InputError", option: "ca" });
});

test("a Secret has the CA without its key, as an object or as YAML", () => {
  const options = { namespace: "shop", ca: caKey + ca };
  const { data, ...rest } = toSecretObject(pem, key, "alice", options);
  const metadata = { name: "alice", namespace: "shop" };
  assert.deepEqual(rest, { apiVersion: "v1", kind: "Secret", metadata, type: "kubernetes.io/tls" });
  assert.deepEqual(data, { "ca.crt": btoa(ca), "tls.crt": btoa(pem), "tls.key": btoa(key) });
  assert.ok(toSecret(pem, key, "alice", options).includes(data["ca.crt"]));
});

test("inventory tells files, folders and objects apart", () => {
  const sources = (inputs) => inventory(inputs, { now }).certificates.map(({ source }) => source.file ?? source.place);
  const secret = toSecretObject(pem, key, "alice");
  assert.deepEqual(sources(pem), ["file 1"]);
  assert.deepEqual(sources([secret, Buffer.from(ca)]), ["Secret alice, tls.crt", "file 1"]);
  assert.deepEqual(sources({ items: [secret] }), ["Secret alice, tls.crt"]);
  const folder = { "a.crt": pem, "a.key": caKey };
  for (const inputs of [folder, new Map(Object.entries(folder))]) {
    const { certificates, ok } = inventory(inputs, { now, warnSeconds: 60 });
    assert.deepEqual([codes(certificates[0].findings), ok], [["key-mismatch"], false]);
  }
  assert.equal(inventory([]).ok, false);
  for (const inputs of [5, [5], { "a.crt": 5 }, undefined]) {
    assert.throws(() => inventory(inputs), { name: "InputError", option: "inputs" });
  }
});

test("diagnose is not ok about what it was not given", () => {
  const denied = { ...manifest, status: { conditions: [{ type: "Denied", status: "True" }] } };
  const { stuck, unchecked } = diagnose([denied], { kubernetesVersion: "v1.33.0", now });
  assert.deepEqual([stuck.map(({ cause }) => cause), unchecked], [["denied"], []]);
  assert.equal(diagnose([]).ok, false);
  assert.throws(() => diagnose(pem), { name: "InputError" });
});

test("a revocation list comes as PEM too", () => {
  const list = revoke(ca, caKey, { certificates: [pem], now });
  assert.match(list.pem, /^-----BEGIN X509 CRL-----\n/);
  assert.deepEqual(inspectRevocationList(list.pem), inspectRevocationList(list.der));
});

test("a private JWK is a private key, and a public one is not", () => {
  const jwk = (keyObject) => JSON.stringify(keyObject.export({ format: "jwk" }));
  assert.deepEqual([createPrivateKey(key), createPublicKey(key)].map(jwk).map(containsPrivateKey), [true, false]);
});

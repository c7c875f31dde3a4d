// The ecosystem's objects, in the place of files.

import assert from "node:assert/strict";
import { createPrivateKey, createSecretKey, X509Certificate } from "node:crypto";
import { test } from "node:test";
import { inspect } from "node:util";
import * as peculiar from "./support/peculiar.js";
import { Project, repoText } from "./support/project.js";

const project = new Project();
const [csrkit, small, light] = await Promise.all(
  ["", "/sign", "/check"].map((entry) => project.import(`csrkit${entry}`)),
);
const [caPem, keyPem] = ["crt", "key"].map((ending) => repoText(`testdata/conformance/ca/p256.${ending}`));
const request = repoText("examples/user.csr");
const ca = await csrkit.Authority.load(caPem, keyPem);
const issued = await ca.issue({ commonName: "jane" }, { usages: ["client auth"] });
const SERVER = "https://api.example.com";

test("a CA loads from each kind of object", async () => {
  const key = createPrivateKey(keyPem);
  const secret = csrkit.toSecretObject(caPem, keyPem, "ca");
  for (const { Authority } of [csrkit, small]) {
    for (const files of [
      [new X509Certificate(caPem), key],
      [new peculiar.X509Certificate(caPem), key.export({ format: "jwk" })],
      [[new X509Certificate(issued.pem), caPem], JSON.stringify(key.export({ format: "jwk" }))],
      [new Blob([caPem]), new File([keyPem], "ca.key")],
      [secret, secret],
      [ca, keyPem],
      [await new Blob([caPem]).arrayBuffer(), { privateKey: key }],
    ]) {
      const { pem } = await (await Authority.load(...files)).sign(request, { signer: "client" });
      assert.ok(new X509Certificate(pem).verify(new X509Certificate(caPem).publicKey));
    }
    await assert.rejects(Authority.load(caPem, createSecretKey(Buffer.alloc(32))), { code: "option-type" });
  }
});

test("the package's own results are files", () => {
  assert.equal(csrkit.verify(issued, ca, { purpose: "client" }).user, "jane");
  assert.equal(csrkit.toSecret(issued, issued, "a"), csrkit.toSecret(issued.pem, issued.keyPem, "a"));
  assert.equal(csrkit.bundle([csrkit.bundle([ca])]).pem, ca.certificatePem);
  assert.equal(csrkit.inventory([issued, ca]).certificates.length, 2);
  assert.equal(csrkit.inspectContents([issued, ca]).length, 2);

  const crl = csrkit.revoke(ca, keyPem, { certificates: [issued] });
  assert.equal(csrkit.verify(issued, ca, { purpose: "client", crl }).ok, false);
  assert.deepEqual(csrkit.inspectRevocationList(crl.der), csrkit.inspectRevocationList(crl.pem));
  assert.deepEqual(Buffer.from(ca.certificateDer), new X509Certificate(caPem).raw);
});

test("a request may be an object of either kind", async () => {
  const made = csrkit.createRequest({ commonName: "a" }, keyPem, { signer: "client" });
  for (const entry of [csrkit, small, light]) {
    assert.equal((await entry.check(made)).name, made.name);
    assert.equal((await entry.inspect(new peculiar.Pkcs10CertificateRequest(request))).commonName, "build-robot");
  }
});

test("only a call that returns a promise reads a Blob", async () => {
  const blob = new Blob([request]);
  assert.ok((await ca.sign(blob, { signer: "client" })).pem);
  assert.equal((await ca.signMany(new Set([blob, request]), { signer: "client" })).filter(({ pem }) => pem).length, 2);
  assert.deepEqual(
    (await light.checkMany([blob])).map(({ verdict }) => verdict),
    ["accepted"],
  );
  assert.throws(() => csrkit.check(blob), /only by a call that returns a promise/);
});

test("a policy may be an object, and a Policy of one entry works in the others", async () => {
  const text = repoText("examples/policies/developers.yaml");
  const options = { requester: "build-robot", now: "2030-01-01T00:00:00Z" };
  const expected = csrkit.check(request, { ...options, policy: text });
  for (const entry of [csrkit, small, light]) {
    for (const { Policy } of [csrkit, small])
      assert.deepEqual(await entry.check(request, { ...options, policy: new Policy(text) }), expected);
    await assert.rejects(
      async () => entry.check(request, { policy: { version: 1, singers: [] } }),
      /did you mean signers/,
    );
  }
  const objects = repoText("examples/cluster-list.yaml");
  const diagnose = (policy) => csrkit.diagnose(objects, { policy, now: options.now });
  assert.deepEqual(diagnose(new small.Policy(text)), diagnose(text));
});

test("a kubeconfig and a Secret take a key pair only if it is extractable", async () => {
  const newPair = (extractable) =>
    crypto.subtle.generateKey({ name: "ECDSA", namedCurve: "P-256" }, extractable, ["sign"]);
  const [pair, locked] = [await newPair(true), await newPair(false)];
  const certificate = await ca.issue({ commonName: "jane" }, { key: pair, usages: ["client auth"] });
  const kubeconfig = await csrkit.toKubeconfig(certificate, pair, SERVER, { certificateAuthority: ca });
  assert.equal(csrkit.verify(kubeconfig, kubeconfig, { purpose: "client" }).user, "jane");
  assert.ok((await csrkit.toSecretObject(certificate, pair.privateKey, "a")).data["tls.key"]);
  await assert.rejects(csrkit.toKubeconfig(certificate, locked, SERVER), { option: "key", message: /extractable/ });
});

test("a Secret has an intermediate's root, and the console does not show its key", async () => {
  const key = csrkit.generateKey();
  const team = await csrkit.Authority.load(ca.createIntermediate("team", key), key);
  const web = await team.issue({ dnsNames: ["web.test"] });
  const secret = csrkit.toSecretObject(web, web, "web", { ca: team });
  assert.equal(atob(secret.data["ca.crt"]), team.certificatePem + ca.certificatePem);
  assert.deepEqual(csrkit.toSecretObject(web, web, "web", { ca: [team] }), secret);
  assert.equal(atob(structuredClone(secret).data["tls.key"]), web.keyPem);
  assert.ok(!inspect(secret).includes(secret.data["tls.key"].slice(40, 100)));
  assert.match(inspect(secret), /'tls.key': '\(hidden\)'/);
});

test("long text arrives whole, whatever its characters", () => {
  for (const end of ["", "é", "é and more", "🔑"]) {
    const text = "a".repeat(200) + end;
    assert.equal(csrkit.printable(text), text);
  }
});

test("an inventory is ok only if its certificates work, and takes lists of lists", () => {
  const secret = csrkit.toSecretObject(issued, issued, "jane");
  const { ok, certificates } = csrkit.inventory([[secret], [caPem]].values());
  assert.deepEqual([ok, certificates.length], [true, 2]);
  assert.equal(csrkit.inventory(secret, { now: new Date(Date.now() - 3_600_000) }).ok, false);
  const broken = { ...secret, data: { ...secret.data, "tls.key": btoa(keyPem) } };
  assert.deepEqual([csrkit.inventory([secret, broken]).ok, csrkit.inventory([broken, secret]).ok], [false, false]);
  const pending = { ...csrkit.toManifest(request), metadata: { name: "a", creationTimestamp: "2020-01-01T00:00:00Z" } };
  assert.equal(csrkit.diagnose(new Set([[secret], [pending]])).stuck.length, 1);
});

test("oversized input is refused before it is copied", async () => {
  const huge = new Uint8Array((256 << 20) + 1);
  const before = process.memoryUsage().rss;
  for (const call of [
    csrkit.check,
    csrkit.inspectCertificate,
    csrkit.containsPrivateKey,
    small.check,
    (it) => ca.sign(it),
  ])
    await assert.rejects(async () => call(huge), { code: "too-large" });
  assert.ok(process.memoryUsage().rss - before < 64 << 20);
});

test("an Approver follows its Nodes", () => {
  const node = (name, address) => ({ metadata: { name }, status: { addresses: [{ type: "InternalIP", address }] } });
  const template = csrkit.nodeServingTemplate("a", node("a", "10.0.0.7").status.addresses);
  const { manifest } = csrkit.createRequest(template, keyPem, { signer: "kubelet-serving" });
  Object.assign(manifest.spec, { username: "system:node:a", groups: ["system:nodes"] });
  const rules = {
    nodeIpRanges: ["10.0.0.0/24"],
    serviceRanges: ["10.96.0.0/12"],
    apiServerCertificate: issued,
    apiServerEndpoints: ["10.0.0.1"],
  };
  const approver = new csrkit.Approver(rules);
  const actions = [
    () => {},
    () => approver.setNode(node("a", "10.0.0.7")),
    () => approver.setNode(node("b", "10.0.0.7")),
    () => approver.removeNode("b"),
    () => approver.removeNode("a"),
  ].map((change) => change() ?? approver.decide(manifest).action);
  assert.deepEqual(actions, ["wait", "approve", "wait", "approve", "wait"]);
  // As in the controller, only a Node's first 1,024 addresses are read.
  const after = (count) => ({ a: [...Array.from({ length: count }, (_, index) => `name-${index}`), "10.0.0.7"] });
  const decide = (count) => new csrkit.Approver({ ...rules, nodes: after(count) }).decide(manifest).action;
  assert.deepEqual([decide(1023), decide(1024)], ["approve", "wait"]);
  assert.throws(() => approver.setNode({ items: [] }), csrkit.InputError);
});

test("an object is never taken for a name or a password, and none is read only in part", async () => {
  const secret = csrkit.toSecretObject(issued, issued, "a");
  for (const call of [
    () => ca.issue({ commonName: secret }),
    () => csrkit.createCa(ca, keyPem),
    () => csrkit.Authority.load(caPem, keyPem, { password: secret }),
    () => new csrkit.Approver().removeNode({ metadata: { name: "a" } }),
    () => csrkit.containsPrivateKey({ pem: caPem, keyPem }),
  ]) {
    await assert.rejects(async () => call(), { code: "option-type" }, String(call));
  }
  assert.ok(csrkit.containsPrivateKey({ keys: [createPrivateKey(keyPem).export({ format: "jwk" })] }));
  assert.ok(
    csrkit.containsPrivateKey(
      Buffer.concat([createPrivateKey(keyPem).export({ format: "der", type: "pkcs8" }), Buffer.of(10)]),
    ),
  );
});

test("a call reads its template and its list before it returns", async () => {
  const pair = await crypto.subtle.generateKey({ name: "ECDSA", namedCurve: "P-256" }, false, ["sign"]);
  const template = {};
  const pending = ["a.test", "b.test"].flatMap((name) => {
    template.dnsNames = [name];
    return [
      ca.issue(template, { key: pair }).then(csrkit.inspectCertificate),
      small.createRequest(template, keyPem).then(csrkit.inspect),
      csrkit.createRequest(template, pair).then(csrkit.inspect),
    ];
  });
  assert.equal((await Promise.all(pending)).map(({ dnsNames }) => dnsNames[0][0]).join(""), "aaabbb");

  const queue = [request, request];
  const batches = [ca.signMany(queue, { signer: "client" }), small.checkMany(queue)];
  queue.length = 0;
  assert.deepEqual(
    (await Promise.all(batches)).map(({ length }) => length),
    [2, 2],
  );
});

test("needsRenewal judges a Secret's own key and intermediates unasked", async () => {
  const codes = (...args) => csrkit.needsRenewal(...args).map(({ code }) => code);
  const secret = csrkit.toSecretObject(issued, issued, "a");
  assert.deepEqual(codes(secret), []);
  assert.deepEqual(codes({ ...secret, data: { ...secret.data, "tls.key": btoa(keyPem) } }), ["key-mismatch"]);

  const key = csrkit.generateKey();
  const current = await csrkit.Authority.load(ca.createIntermediate("team", key), key);
  const { pem } = await current.issue({ dnsNames: ["a.test"] });
  const brief = ca.createIntermediate("team", key, { durationSeconds: 3600 });
  assert.deepEqual(codes([pem, brief], { now: new Date(Date.now() + 7_200_000) }), ["certificate-expired"]);
});

test("issue refuses what a strict peer would", async () => {
  const own = await csrkit.Authority.load(csrkit.createCa("My CA", keyPem), keyPem);
  await assert.rejects(own.issue({ commonName: "my  ca", dnsNames: ["a.test"] }), /the subject is the CA's own/);
  const usages = ["server auth", "digital signature", "crl sign"];
  await assert.rejects(own.issue({ dnsNames: ["a.test"] }, { usages }), /crl sign/);
});

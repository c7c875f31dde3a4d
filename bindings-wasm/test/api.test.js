import assert from "node:assert/strict";
import { createPrivateKey, sign, X509Certificate } from "node:crypto";
import { test } from "node:test";
import { Project, repoText } from "./support/project.js";

const project = new Project();
const csrkit = await project.import();
const { Authority, check, checkMany, InputError, inspect, Refused, toManifest, toManifestYaml } = csrkit;

const [good, wrong, bare] = ["kubelet-serving.yaml", "four-mistakes.yaml", "user.csr"].map((name) =>
  repoText(`examples/${name}`),
);
const certificateOf = (name) => repoText(`testdata/conformance/ca/${name}.crt`);
const keyOf = (name) => repoText(`testdata/conformance/ca/${name}.key`);
const isSignedBy = ({ pem }, name) =>
  new X509Certificate(pem).verify(new X509Certificate(certificateOf(name)).publicKey);
const ca = await Authority.load(certificateOf("p256"), keyOf("p256"));

function cryptoKey(name, algorithm) {
  const pkcs8 = createPrivateKey(keyOf(name)).export({ format: "der", type: "pkcs8" });
  return crypto.subtle.importKey("pkcs8", pkcs8, algorithm, false, ["sign"]);
}

test("a CryptoKey that cannot be extracted picks its certificate and signs", async () => {
  const algorithms = {
    p256: { name: "ECDSA", namedCurve: "P-256" },
    p521: { name: "ECDSA", namedCurve: "P-521" },
    rsa2048: { name: "RSASSA-PKCS1-v1_5", hash: "SHA-256" },
    ed25519: "Ed25519",
  };
  const bundle = ["no-ski", ...Object.keys(algorithms)].map(certificateOf).join("");
  for (const [name, algorithm] of Object.entries(algorithms)) {
    const loaded = await Authority.load(bundle, await cryptoKey(name, algorithm));
    assert.ok(isSignedBy(await loaded.sign(good), name), name);
  }
});

test("the wrong key is found at load", async () => {
  for (const [name, key] of [
    ["p256", keyOf("no-ski")],
    ["p256", await cryptoKey("no-ski", { name: "ECDSA", namedCurve: "P-256" })],
    ["rsa2048", await cryptoKey("rsa2048", { name: "RSASSA-PKCS1-v1_5", hash: "SHA-384" })],
  ]) {
    await assert.rejects(Authority.load(certificateOf(name), key), {
      name: "AuthorityError",
      message: /does not match/,
    });
  }
});

test("a key function may give DER or r || s, but no garbage and no other key's signature", async () => {
  const signWith = async (key) => (await Authority.load(certificateOf("p256"), key)).sign(good);
  for (const dsaEncoding of ["der", "ieee-p1363"]) {
    assert.ok(
      isSignedBy(await signWith(async (bytes) => sign("sha256", bytes, { key: keyOf("p256"), dsaEncoding })), "p256"),
    );
  }
  const garbage = [undefined, "text", [1], new Uint8Array(), new Uint8Array(64).fill(1)].map((value) => () => value);
  const tampering = (bytes) => sign("sha256", bytes.fill(0), keyOf("p256"));
  for (const key of [...garbage, tampering, (bytes) => sign("sha256", bytes, keyOf("no-ski"))]) {
    await assert.rejects(signWith(key), InputError);
  }
});

test("what a key function throws reaches the caller unchanged", async () => {
  const outage = new InputError("the KMS is down");
  const failing = await Authority.load(certificateOf("p256"), () => Promise.reject(outage));
  await assert.rejects(failing.sign(good), (error) => error === outage);
  assert.deepEqual(await failing.signMany([good, good]), [outage, outage]);
});

test("an encrypted key needs its password, and no key shows in the object", async () => {
  const files = ["ca-with-locked-key.crt", "key-locked-pkcs8.pem"].map((name) => repoText(`testdata/inputs/${name}`));
  await assert.rejects(Authority.load(...files, { password: "wrong" }), /password/);
  const loaded = await Authority.load(...files, { password: "made-up-phrase" });
  assert.deepEqual(Object.keys(loaded), ["certificatePem", "chainPem", "subject", "notAfter"]);
});

test("the single calls refuse several, and the many calls keep errors in their place", async () => {
  const both = `${good}---\n${wrong}`;
  assert.throws(() => check(both), { name: "InputError", message: /holds 2/ });
  const kinds = (results) => results.map((result) => result.verdict ?? result.name ?? "certificate");
  assert.deepEqual(kinds(checkMany(both)), ["accepted", "failed"]);
  assert.deepEqual(kinds(checkMany(new Set([both, 7, Buffer.from(bare)]))), [
    "accepted",
    "failed",
    "InputError",
    "accepted",
  ]);
  assert.deepEqual(kinds(await ca.signMany([both, "", bare])), ["certificate", "Refused", "InputError", "InputError"]);
  assert.deepEqual(kinds(await ca.signMany({ items: [toManifest(good)] })), ["certificate"]);
});

test("a manifest comes back with its new status", async () => {
  const object = toManifest(good);
  object.metadata.annotations = { snake_case: "stays" };
  const { status, ...rest } = await ca.signManifest(object);
  assert.deepEqual(rest, object);
  assert.ok(isSignedBy({ pem: atob(status.certificate) }, "p256"));
  assert.equal((await ca.signManifest(wrong)).status.conditions[0].message, check(wrong).message);

  object.metadata.uid = "from-a-cluster";
  await assert.rejects(
    ca.signManifest(object),
    (error) => error instanceof Refused && error.report.verdict === "ignored",
  );
  assert.ok((await ca.signManifest(object, { ignoreStatus: true })).status.certificate);
});

test("inherited options count too", async () => {
  await assert.rejects(ca.sign(good, Object.create({ signer: "client" })), Refused);
});

test("a bare request gets a manifest, as an object or as YAML", () => {
  const options = { signer: "client", expirationSeconds: 600 };
  assert.deepEqual(toManifest(toManifestYaml(bare, options)), toManifest(bare, options));
  assert.equal(check(toManifestYaml(bare, options)).expirationSeconds, 600);
});

test("a throw-away CA signs at the time given", async () => {
  const now = new Date("2030-01-01T00:05:00Z");
  const throwaway = await Authority.throwaway({ now, maxDurationSeconds: 600 });
  const { pem, notBefore, notAfter } = await throwaway.sign(good, { now });
  assert.deepEqual([notBefore, notAfter], ["2030-01-01T00:00:00Z", "2030-01-01T00:15:00Z"]);
  assert.ok(new X509Certificate(pem).verify(new X509Certificate(throwaway.certificatePem).publicKey));
});

test("a bad call is an InputError, and leaves the module usable", async () => {
  const circular = {};
  circular.spec = circular;
  const calls = [
    ...[undefined, null, 7, {}, circular, "", "[".repeat(1000)].map((data) => () => inspect(data)),
    ...[
      "client",
      { singer: "client" },
      { usages: "client auth" },
      { expirationSeconds: "600" },
      { expirationSeconds: 1.5 },
    ].map((options) => () => check(bare, options)),
    ...["foo 2027", "2027-02-30T00:00:00Z", "2027-01-01T00:00:00", 10n, new Date(Number.NaN), new Date(-1000)].map(
      (now) => () => ca.sign(good, { now }),
    ),
    () => Authority.load(certificateOf("p256")),
    () => Authority.load(certificateOf("p256"), keyOf("p256"), { maxDurationSeconds: -1 }),
    () => new Authority(),
    () => csrkit.parseDuration("1y"),
    () => csrkit.printable(7),
  ];
  for (let round = 0; round < 200; round++) {
    for (const call of calls) await assert.rejects(async () => call(), InputError, String(call));
  }
  assert.ok(isSignedBy(await ca.sign(good), "p256"));
});

test("csrkit/slim says when it has not been started", () => {
  const source =
    'import { check } from "csrkit/slim"; try { check(""); } catch (error) { console.log(error.message); }';
  assert.match(project.run("node", project.write("early.js", source)), /call init/);
});

test("objects of other kinds are counted, and a mistyped kind is a finding", async () => {
  const input = [good, "kind: Pod\n", good.replace("CertificateSigningRequest", "CSR")].join("---\n");
  const [checked, signed] = [checkMany(input), await ca.signMany([input, input])];
  assert.deepEqual([checked.map(({ verdict }) => verdict), checked.skipped], [["accepted", "invalid"], 1]);
  assert.deepEqual([signed.length, signed.skipped], [4, 2]);
});

test("our own Secret is read back, and serves as a CA", async () => {
  const secret = csrkit.toSecret(certificateOf("p256"), keyOf("p256"), "ca");
  assert.deepEqual(
    csrkit.inspectContents(secret).map(({ kind, place }) => [kind, place]),
    [["certificate", "Secret ca, tls.crt"]],
  );
  assert.ok(isSignedBy(await (await Authority.load(secret, secret)).sign(good), "p256"));
});

test("listed Secrets are read as text and as objects, although they have no kind", () => {
  const item = {
    metadata: { name: "ca" },
    type: "kubernetes.io/tls",
    data: { "tls.crt": btoa(certificateOf("p256")) },
  };
  for (const listed of [item, [item], { items: [item] }, { apiVersion: "v1", kind: "SecretList", items: [item] }]) {
    for (const data of [listed, JSON.stringify(listed)]) {
      const places = csrkit.inspectContents(data).map(({ place }) => place);
      assert.deepEqual(places, ["Secret ca, tls.crt"]);
    }
    assert.equal(csrkit.sensitiveKind(JSON.stringify(listed)), "secret");
  }
  assert.deepEqual(csrkit.inspectContents([]), []);
  assert.equal(csrkit.sensitiveKind(certificateOf("p256")), null);
  for (const wrong of [["no certificate"], Promise.resolve(item), new Map()])
    assert.throws(() => csrkit.inspectContents(wrong), { code: "option-type" });
});

// No private key or password reaches an error or a printed result.

import assert from "node:assert/strict";
import { createPrivateKey } from "node:crypto";
import { readdirSync } from "node:fs";
import { join, sep } from "node:path";
import { test } from "node:test";
import { logged, printed, privateNumbers, searchFor } from "./support/leaks.js";
import { Project, ROOT, repoText } from "./support/project.js";

const csrkit = await new Project().import();
const { Authority, InputError, Policy, Refused } = csrkit;

const now = "2027-06-01T00:00:00Z";
const server = "https://api.example.com";
const bytes = (text) => new Uint8Array(Buffer.from(text));
const base64 = (data) => Buffer.from(data).toString("base64");
const file = (path) => bytes(repoText(path));
const stored = (path) => file(`testdata/stored/v1/${path}`);

const PASSWORD = "Xq7vTk2mWz9pLr4c";
// SEC 1 has the private number first, where even a short quotation reaches it.
const stray = repoText("testdata/inputs/key-p384-sec1.pem");
const der = createPrivateKey(stray).export({ type: "pkcs8", format: "der" });
const encrypted = createPrivateKey(stray).export({
  type: "pkcs8",
  format: "pem",
  cipher: "aes-256-cbc",
  passphrase: PASSWORD,
});
const kubeconfig = (field) => `apiVersion: v1
kind: Config
current-context: a
clusters: [{name: a, cluster: {server: "${server}"}}]
contexts: [{name: a, context: {cluster: a, user: a}}]
users: [{name: a, user: {${field}: ${base64(stray)}, token: ${PASSWORD}}}]
`;
// A name may be any text, so there only a whole key can be told from one.
const WHOLE_FORMS = { PEM: stray, "base64 of PEM": base64(stray), "base64 of DER": base64(der) };
const FORMS = {
  ...WHOLE_FORMS,
  DER: der,
  "DER cut short": der.subarray(0, -3),
  "PEM cut short": stray.slice(0, stray.length / 2),
  "labelled a certificate": stray.replaceAll("EC PRIVATE KEY", "CERTIFICATE"),
  "labelled a request": stray.replaceAll("EC PRIVATE KEY", "CERTIFICATE REQUEST"),
  encrypted,
  kubeconfig: kubeconfig("client-key-data"),
  "kubeconfig with the key as its certificate": kubeconfig("client-certificate-data"),
  "malformed kubeconfig": kubeconfig("client-key-data").replace("-data: ", "-data: ["),
  "password file": `${PASSWORD}\n`,
};

const [cert, key, admin] = ["pki/ca.crt", "pki/ca.key", "admin.conf"].map((path) => stored(`kubernetes/${path}`));
const strayNumbers = [...privateNumbers(stray), Buffer.from(PASSWORD)];
const showsStray = searchFor(...strayNumbers);
const showsAny = searchFor(...strayNumbers, ...privateNumbers(Buffer.from(key)));

const ca = await Authority.load(cert, key);
const cas = { "pki/ca.crt": cert, "pki/ca.key": key };
const crl = csrkit.revoke(cert, key, { now }).der;
const policy = stored("policy.yaml");
const developers = file("examples/policies/developers.yaml");
const request = file("examples/user.csr");
const config = bytes("apiVersion: kubeadm.k8s.io/v1beta4\nkind: ClusterConfiguration\n");
const csrs = Object.fromEntries(
  ["admin.conf", "admin.conf.csr"].map((name) => [name, file(`testdata/kubeadm/csrs/${name}`)]),
);
const options = { signer: "client", usages: ["client auth"], policy, requester: "jane" };
const signing = { signer: "client", usages: ["client auth"], requester: "jane", now };
const underPolicy = { signer: "example.com/developer", policy: developers, requester: "build-robot", now };
const issuing = { password: bytes(PASSWORD), now };
const names = { dnsNames: ["a.example.com"], ipAddresses: ["10.0.0.1"] };
const template = {
  commonName: "a",
  organizations: ["b"],
  ...names,
  emailAddresses: ["c@example.com"],
  uris: ["spiffe://d/e"],
};

// With the rest of a folder in place few keys are made, which would take most of the time.
const made = Object.fromEntries(
  readdirSync(join(ROOT, "testdata/stored/v1/kubernetes"), { recursive: true })
    .filter((path) => /\.\w+$/.test(path) && !/^(admin|pki.apiserver)\./.test(path))
    .map((path) => [path.replaceAll(sep, "/"), stored(`kubernetes/${path}`)]),
);
const serviceAccount = { "pki/sa.key": made["pki/sa.key"], "pki/sa.pub": made["pki/sa.pub"] };

const functions = {
  ...csrkit,
  pkiInit: (folder, ...rest) => csrkit.pkiInit({ ...made, ...folder }, ...rest),
  pkiSign: (folder, ...rest) => csrkit.pkiSign({ ...serviceAccount, ...folder }, ...rest),
  checkEach: async (...args) => {
    const results = [];
    for await (const result of csrkit.checkEach(...args)) results.push(result);
    return results;
  },
  load: Authority.load,
  throwaway: Authority.throwaway,
  Policy: (text) => new Policy(text),
  Approver: (options, node, name) => {
    const approver = new csrkit.Approver(options);
    approver.setNode(node);
    approver.removeNode(name);
    return approver;
  },
  ...Object.fromEntries(
    ["sign", "signMany", "signManifest", "issue", "createIntermediate"].map((name) => [name, ca[name].bind(ca)]),
  ),
};
// Each works as it stands. Bytes are a file or a password, and a string is any other text.
const CALLS = [
  ["load", cert, key, { password: bytes(PASSWORD), policy }],
  ["throwaway", { policy, now }],
  ["Policy", policy],
  ["Approver", { policy, nodeIpRanges: ["10.0.0.0/8"] }, { metadata: { name: "a" } }, "a"],
  ["issue", template, { usages: ["client auth"], now }],
  ["issue", { commonName: "build-robot" }, { ...underPolicy, claims: { a: "b" } }],
  ["sign", request, signing],
  ["sign", request, underPolicy],
  ["signMany", [request], signing],
  ["signMany", [request], underPolicy],
  ["signManifest", file("examples/kubelet-serving.yaml"), { signer: "kubelet-serving", now }],
  ["createIntermediate", "a", bytes(csrkit.generateKey()), { now }],
  ["bundle", [cert], { without: [file("testdata/inputs/ca-p256.crt")], now }],
  ["check", request, options],
  ["check", request, { signer: "example.com/person", policy, requester: "jane" }],
  ["checkEach", [request], options],
  ["checkMany", [request], options],
  ["containsPrivateKey", request],
  ["createCa", "a", key, { now }],
  ["createRequest", template, key, { name: "a", ...options }],
  [
    "decideApproval",
    file("testdata/inputs/manifest-kubelet-pending.json"),
    {
      policy,
      nodeIpRanges: ["10.0.0.0/8"],
      nodeDnsNames: ["{node}.example.com"],
      nodes: { a: ["10.0.0.1"] },
      nodeIpExcludes: ["10.0.0.2"],
      controlPlaneNodes: ["a"],
      serviceRanges: ["10.96.0.0/12"],
      apiServerCertificate: cert,
      apiServerEndpoints: ["10.0.0.3"],
    },
  ],
  ["approveManifest", file("testdata/inputs/manifest-kubelet-pending.json"), "by the on-call"],
  ["describeDuration", 60],
  ["diagnose", file("testdata/inputs/manifest-kubelet-pending.json"), { policy, kubernetesVersion: "1.34", now }],
  ["generateKey", "p256"],
  ["inspect", request],
  ["inspectCertificate", cert],
  ["inspectContents", cert],
  ["inspectKubeconfig", admin],
  ["inspectRevocationList", crl],
  ["sensitiveKind", admin],
  ["inventory", cas, { now }],
  ["inventory", [admin], { now }],
  ["keyTypes"],
  ["missingFrom", template, cert],
  ["needsRenewal", cert, { template, usages: ["client auth"], key, ca: cert, now }],
  ["nodeServingTemplate", "a", [{ type: "InternalIP", address: "10.0.0.1" }]],
  ["nodeTemplate", "a"],
  ["parseDuration", "1h"],
  ["pkiCheck", { ...cas, "admin.conf": admin }, { config, now }],
  [
    "pkiInit",
    cas,
    {
      config,
      node: "cp-1",
      advertiseAddress: "10.0.0.10",
      ...names,
      keyType: "p256",
      kubernetesVersion: "1.34",
      ...issuing,
    },
  ],
  [
    "pkiRenew",
    { "pki/ca.crt": cert, "admin.conf": admin },
    { names: ["admin.conf"], keyType: "p256", dropMasters: true, kubernetesVersion: "1.34", cas, ...issuing },
  ],
  ["pkiRotate", { "pki/ca.crt": cert, "pki/ca.key": key }, { step: "start", ca: "ca", keyType: "p256", ...issuing }],
  ["caRotate", { "ca.crt": cert, "ca.key": key }, { step: "start", ...issuing }],
  ["pkiSign", csrs, cas, issuing],
  ["renewalTime", cert, { received: now }],
  ["revoke", cert, key, { certificates: [admin], serials: ["ab"], crl, ...issuing }],
  ["toClusterTrustBundle", cert, { name: "a", signer: "example.com/a" }],
  ["toKubeconfig", cert, key, server, { certificateAuthority: cert, tlsServerName: "a", proxyUrl: server }],
  ["toManifest", request, options],
  ["toSecret", cert, key, "a", { namespace: "b" }],
  ["toSecretObject", cert, key, "a", { namespace: "b", ca: cert }],
  ["toManifestYaml", request, options],
  ["rewritePolicy", policy],
  ["rewriteRequests", request],
  ["usageNames"],
  ["verify", admin, cert, { purpose: "peer", allowedCommonNames: ["a"], sourceIp: "10.0.0.1", crl, now }],
  ["verify", admin, cert, { purpose: "peer", allowedHostnames: ["a"], now }],
];
// Their result is a file with the key that they were given.
const HAND_BACK_THE_KEY = ["toKubeconfig", "toSecret", "toSecretObject"];

async function outcome(call) {
  try {
    return await call();
  } catch (error) {
    if (error instanceof InputError || error instanceof Refused) return error;
    throw error;
  }
}

/** Copies of a value with a key in one place, each with the place and the key's form. */
function mistakes(value) {
  if (typeof value === "string") return Object.entries(WHOLE_FORMS);
  if (value instanceof Uint8Array) return Object.entries(FORMS).map(([name, form]) => [name, bytes(form)]);
  return Object.entries(value).flatMap(([place, item]) =>
    mistakes(item).map(([where, wrong]) => [
      `${place} ${where}`,
      Array.isArray(value) ? value.with(place, wrong) : { ...value, [place]: wrong },
    ]),
  );
}

test("the search finds a fragment in any writing, however it is hidden", () => {
  const writings = (piece) => [
    piece,
    new Uint8Array(piece).buffer,
    { toJSON: () => new Uint8Array(piece) },
    `f${piece.toString("hex")}`,
    piece.toString("base64url"),
    new Error("wrong", { cause: base64(`key: ${base64(Buffer.concat([Buffer.of(1), piece]))}`) }),
    Object.defineProperty({}, "unlisted", { value: [...piece] }),
  ];
  const piece = strayNumbers[0].subarray(5, 13);
  for (const value of writings(piece)) assert.ok(showsStray(printed(value)), printed(value));
  for (const value of writings(Buffer.from(piece).reverse())) assert.ok(!showsStray(printed(value)), printed(value));
  assert.ok(showsStray(printed(stray.slice(0, 80))));
  assert.deepEqual(
    Object.keys(FORMS).filter((name) => !showsStray(printed(bytes(FORMS[name])))),
    ["encrypted"],
  );
});

test("every function is tried", () => {
  // `printable` gives back its own argument.
  const untried = Object.keys(csrkit).filter((name) => !CALLS.some(([tried]) => tried === name));
  assert.deepEqual(untried, ["Authority", "AuthorityError", "InputError", "Refused", "printable"]);
});

for (const [name, ...args] of CALLS) {
  test(`a key in any argument of ${name} is not shown`, async () => {
    const handsBack = HAND_BACK_THE_KEY.includes(name);
    assert.equal(showsAny(printed(await functions[name](...args))), handsBack);
    const shown = [];
    for (const [where, wrong] of mistakes(args)) {
      const result = await outcome(() => functions[name](...wrong));
      // A plan's JSON is there to carry its files.
      if ((handsBack ? showsStray : showsAny)(result?.files ? logged(result) : printed(result))) shown.push(where);
    }
    assert.deepEqual(shown, []);
  });
}

test("an Authority shows no key or password, however it got them", async () => {
  const own = csrkit.createCa("a", stray);
  const cryptoKey = await crypto.subtle.importKey("pkcs8", der, { name: "ECDSA", namedCurve: "P-384" }, true, ["sign"]);
  for (const [expected, ...args] of [
    [Authority, own, encrypted, { password: PASSWORD }],
    [Authority, own, cryptoKey],
    [InputError, cert, cryptoKey],
    [InputError, own, encrypted, { password: `${PASSWORD}!` }],
    [InputError, own, encrypted, { password: [PASSWORD] }],
    [InputError, own, encrypted, PASSWORD],
    [Authority, own, createPrivateKey(stray).export({ format: "jwk" })],
    [InputError, own, { ...createPrivateKey(stray).export({ format: "jwk" }), crv: "P-256" }],
  ]) {
    const result = await outcome(() => Authority.load(...args));
    assert.ok(result instanceof expected, printed(result));
    assert.ok(!showsAny(printed(result)), printed(result));
  }
});

test("a logged plan shows none of its new keys", () => {
  const plan = csrkit.pkiInit({}, { node: "cp-1", advertiseAddress: "10.0.0.10" });
  const keys = plan.files.filter(({ path }) => path.endsWith(".key"));
  const showsKey = searchFor(...keys.flatMap(({ content }) => privateNumbers(content)));
  assert.ok(showsKey(JSON.stringify(plan)));
  assert.ok(!showsKey(logged(plan)));
  assert.doesNotMatch(logged(plan), /client-key-data/);
});

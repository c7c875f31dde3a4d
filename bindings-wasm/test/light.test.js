// What a page downloads, and when.

import assert from "node:assert/strict";
import { createPrivateKey, X509Certificate } from "node:crypto";
import { readFileSync } from "node:fs";
import { after, test } from "node:test";
import { gzipSync } from "node:zlib";
import { launchChromium } from "./support/browser.js";
import { openPage, signingInputs, signWithCryptoKey } from "./support/page.js";
import { Project, repoText } from "./support/project.js";
import { bundleWorker } from "./support/workerd.js";

const project = new Project();
const browser = await launchChromium();
after(() => browser.close());
const [request, list] = ["user.csr", "cluster-list.yaml"].map((name) => repoText(`examples/${name}`));

const open = (...page) => openPage(browser, project, ...page);

test("csrkit/check loads nothing before its first call, and a rare path only when it is needed", async (t) => {
  const { page, loaded } = await open("light", "check, checkMany, toManifest", "csrkit/check");
  assert.ok((await loaded()) < 5);
  const full = await project.import();
  const now = { now: "2030-01-01T00:00:00Z" };
  const results = await page.evaluate(
    ([request, list, now]) => Promise.all([check(request), checkMany([list, request].values(), now)]),
    [request, list, now],
  );
  assert.deepEqual(results, [full.check(request), full.checkMany([list, request], now)]);
  t.diagnostic(`${await loaded()} kB by the first verdict`);
  assert.ok((await loaded()) <= 200);
  assert.deepEqual(await page.evaluate((request) => toManifest(request), request), full.toManifest(request));

  const cases = repoText("testdata/conformance/cases.jsonl").trim().split("\n").map(JSON.parse);
  const rare = atob(cases.find(({ name, outcome }) => /p-?224/.test(name) && outcome === "issued").spec.request);
  const verdicts = await page.evaluate(
    async (items) => (await checkMany(items.values())).map(({ verdict }) => verdict),
    [request, rare],
  );
  assert.deepEqual(verdicts, ["accepted", "accepted"]);
  assert.ok((await loaded()) < 300);
});

test("no ordinary request needs a further part", async () => {
  const cases = repoText("testdata/conformance/cases.jsonl").trim().split("\n").map(JSON.parse);
  const kind = { apiVersion: "certificates.k8s.io/v1", kind: "CertificateSigningRequest", metadata: { name: "a" } };
  const objects = cases.filter(({ name }) => !/p-?224/.test(name)).map(({ spec }) => ({ ...kind, spec }));
  const inputs = [...objects, list, request, repoText("examples/four-mistakes.yaml")];
  const { certificate, jwk } = await signingInputs(project);
  const run = async ([inputs, certificate, jwk]) => {
    const key = await crypto.subtle.importKey("jwk", jwk, { name: "ECDSA", namedCurve: "P-256" }, false, ["sign"]);
    const ca = await globalThis.Authority?.load(certificate, key);
    for (const input of inputs) await (ca?.sign(input) ?? check(input)).catch(() => {});
  };
  for (const [name, names, most] of [
    ["check", "check", 200],
    ["sign", "Authority, check", 280],
  ]) {
    const { page, loaded } = await open(`ordinary-${name}`, names, `csrkit/${name}`);
    await page.evaluate(run, [inputs, certificate, jwk]);
    assert.ok((await loaded()) <= most, `${name}: ${await loaded()} kB`);
  }
});

test("csrkit/sign signs with a YAML policy and a CryptoKey from its first part alone", async (t) => {
  const inputs = await signingInputs(project);
  const { certificate } = inputs;
  const { page, loaded } = await open("signing", "Authority, check, Policy", "csrkit/sign");
  const [pem, ...verdicts] = await page.evaluate(signWithCryptoKey, inputs);
  assert.ok(new X509Certificate(pem).verify(new X509Certificate(certificate).publicKey));
  assert.deepEqual(verdicts, ["failed", "failed"]);
  t.diagnostic(`${await loaded()} kB by the first certificate`);
  assert.ok((await loaded()) <= 280);
});

test("the whole package stays within its size in a page", async (t) => {
  const { page, loaded } = await open("all", "Authority, check, pkiInit, verify", "csrkit");
  assert.equal(await page.evaluate((request) => check(request).verdict, request), "accepted");
  t.diagnostic(`${await loaded()} kB`);
  assert.ok((await loaded()) <= 750);
});

// Each runs in a new page, so that it is the first call to need its part.
const FIRST_CALLS = {
  signManifest: async (ca, { manifest }) => (await ca.signManifest(manifest)).status.certificate.length > 0,
  "signManifest of a refusal": async (ca, { wrong }) => (await ca.signManifest(wrong)).status.conditions.length > 0,
  "signManifest of a pod": async (ca, { pod, policy }) =>
    (await ca.signManifest(pod, { policy })).status.certificateChain.length > 0,
  "signMany, with a pod last": async (ca, { pod, policy }) =>
    (await ca.signMany([pod, pod], { policy })).every(({ pem }) => pem),
  "many pods at once": async (ca, { pod, policy }) =>
    (await Promise.all(Array.from({ length: 200 }, () => ca.sign(pod, { policy })))).every(({ pem }) => pem),
  issue: async (ca) => (await ca.issue({ dnsNames: ["localhost"] })).keyPem.length > 0,
  "createRequest with a pair": async (_, __, pair) =>
    (await createRequest({ commonName: "a" }, pair, { signer: "client" })).report.ok,
  "a CA with name constraints": async (_, { constrained, request }) => {
    const ca = await Authority.load(constrained, () => new Uint8Array());
    const refused = await ca.sign(request, { signer: "kubelet-serving", strict: true }).catch((error) => error);
    return refused.report.findings.some(({ code }) => code === "ca-name-constraint");
  },
  "dispose after a part was loaded": async (ca, { pod, policy }) => {
    await ca.sign(pod, { policy });
    ca.dispose();
    return ca.sign(pod).catch(({ message }) => message.includes("disposed"));
  },
};

test("any call of csrkit/sign can be the first to need a part, and its key signs only once", async () => {
  const { certificate, jwk } = await signingInputs(project);
  const { createCa } = await project.import();
  const files = {
    manifest: "kubelet-serving",
    wrong: "four-mistakes",
    pod: "pod-request",
    policy: "policies/workloads",
  };
  const given = {
    ...Object.fromEntries(Object.entries(files).map(([name, file]) => [name, repoText(`examples/${file}.yaml`)])),
    certificate,
    jwk,
    request: repoText("examples/kubelet-serving.csr"),
    constrained: createCa("team", jwk, { permit: ["DNS:other.test"] }),
  };
  const { page } = await open("parts", "Authority, createRequest", "csrkit/sign");
  const run = async ([source, given]) => {
    const algorithm = { name: "ECDSA", namedCurve: "P-256", hash: "SHA-256" };
    const key = await crypto.subtle.importKey("jwk", given.jwk, algorithm, false, ["sign"]);
    const messages = [];
    const ca = await Authority.load(given.certificate, (bytes) => {
      messages.push(bytes.join());
      return crypto.subtle.sign(algorithm, key, bytes);
    });
    const pair = await crypto.subtle.generateKey(algorithm, false, ["sign"]);
    return [await new Function(`return ${source}`)()(ca, given, pair), messages.length];
  };
  const signatures = [];
  for (const [name, call] of Object.entries(FIRST_CALLS)) {
    await page.reload();
    const [hasWorked, count] = await page.evaluate(run, [String(call), given]);
    assert.equal(hasWorked, true, name);
    signatures.push(count);
  }
  assert.deepEqual(signatures, [1, 0, 1, 2, 200, 1, 0, 0, 1]);
});

test("dispose overwrites the key, even if a call has had to wait for a part", async () => {
  const { page } = await open("wipe", "Authority", "csrkit/sign");
  const run = async ([{ certificate, jwk }, pod, policy]) => {
    // A part is given the exports of the first, with its memory.
    const { instantiate } = WebAssembly;
    let memory;
    WebAssembly.instantiate = (module, imports) => {
      memory ??= imports.primary?.memory;
      return instantiate(module, imports);
    };
    const secret = atob(jwk.d.replaceAll("-", "+").replaceAll("_", "/"));
    const countCopies = () =>
      Array.from(new Uint8Array(memory.buffer), (byte) => String.fromCharCode(byte))
        .join("")
        .split(secret).length - 1;
    const ca = await Authority.load(certificate, jwk);
    await ca.sign(pod, { policy });
    const before = countCopies();
    ca.dispose();
    return [before > 0, countCopies()];
  };
  const files = ["pod-request", "policies/workloads"].map((name) => repoText(`examples/${name}.yaml`));
  assert.deepEqual(await page.evaluate(run, [await signingInputs(project), ...files]), [true, 0]);
});

test("a part that cannot be fetched fails only the calls that need it", async () => {
  const { page } = await open("offline", "check", "csrkit/sign");
  await page.route("**/*", (route) => route.abort());
  const run = async ([pod, request]) => {
    const errors = new Set();
    for (let round = 0; round < 200; round++) errors.add(await check(pod).catch(({ name }) => name));
    return [[...errors], (await check(request)).verdict];
  };
  const pod = repoText("examples/pod-request.yaml");
  assert.deepEqual(await page.evaluate(run, [pod, request]), [["TypeError"], "accepted"]);
});

test("an RSA key of csrkit/sign does not block the page", async () => {
  const { page } = await open("rsa", "generateKey", "csrkit/sign");
  const run = async () => {
    const real = crypto.subtle.generateKey.bind(crypto.subtle);
    const sizes = [];
    crypto.subtle.generateKey = (algorithm, ...rest) => sizes.push(algorithm.modulusLength) && real(algorithm, ...rest);
    return [await generateKey("rsa2048"), sizes];
  };
  const [pem, sizes] = await page.evaluate(run);
  assert.deepEqual([createPrivateKey(pem).asymmetricKeyDetails.modulusLength, sizes], [2048, [2048]]);
});

test("the package's own RSA never signs silently", async () => {
  const { page } = await open("fallback", "Authority, createCa", "csrkit");
  const warnings = [];
  page.on("console", (message) => message.type() === "warning" && warnings.push(message.text()));
  const files = ["crt", "key"].map((ending) => repoText(`testdata/conformance/ca/rsa2048.${ending}`));
  const sign = async ([certificate, key, request]) =>
    Authority.load(certificate, key).then(
      async (ca) => (await ca.sign(request, { signer: "client" })).pem,
      ({ name, message }) => `${name}: ${message}`,
    );
  assert.match(await page.evaluate(sign, [...files, request]), /^-----BEGIN CERTIFICATE/);
  assert.deepEqual(warnings, []);

  await page.evaluate(([, key]) => [createCa("a", key), createCa("b", key)], files);
  assert.equal(warnings.length, 1);
  assert.match(warnings[0], /the package's own RSA/);

  await page.evaluate("crypto.subtle.importKey = () => Promise.reject(new Error('no'))");
  assert.match(await page.evaluate(sign, [...files, request]), /^AuthorityError: this runtime's cryptography/);
});

test("a Worker uploads only the module of its entry", async (t) => {
  for (const [entry, module] of [
    ["csrkit/check", "csrkit-check.wasm"],
    ["csrkit/sign", "csrkit-sign.wasm"],
  ]) {
    const modules = await bundleWorker(project, `export * from "${entry}";`);
    assert.deepEqual(
      modules.map(({ name }) => name),
      ["bundled.js", module],
    );
    const size = modules.reduce((sum, { path }) => sum + gzipSync(readFileSync(project.path(path))).length, 0);
    t.diagnostic(`${entry}: ${size / 1000} kB`);
  }
});

test("csrkit/check reads its arguments at the call, and its options first", async () => {
  const { page } = await open("changed", "check", "csrkit/check");
  const run = ([request, list]) => {
    const [options, bytes] = [{ signer: "client" }, new TextEncoder().encode(request)];
    const verdict = check(bytes, options).then(({ verdict }) => verdict);
    options.signer = "kubelet-client";
    bytes.fill(0);
    return Promise.all([verdict, check(list, { singer: 1 }).catch(({ code }) => code)]);
  };
  assert.deepEqual(await page.evaluate(run, [request, list]), ["accepted", "option-unknown"]);
});

test("an error class alone costs next to nothing", async () => {
  const { page, loaded } = await open("errors", "InputError, Refused", "csrkit");
  assert.equal(await page.evaluate("new InputError('a').code"), "wrong-call");
  assert.ok((await loaded()) < 5);
});

for (const [name, entry] of Object.entries({ whole: "csrkit", small: "csrkit/check" })) {
  test(`a strict Content-Security-Policy fails a call of ${entry}, and not its import`, async () => {
    const policy = `<meta http-equiv="Content-Security-Policy" content="script-src 'self'">`;
    const { page } = await open(name, "check", entry, policy);
    // What Playwright evaluates is exempt from the policy, and a timer's callback is not.
    const attempt = (request) =>
      new Promise((resolve) =>
        setTimeout(() => (async () => check(request))().then(resolve, ({ name }) => resolve(name))),
      );
    assert.equal(await page.evaluate(attempt, request), "CompileError");
  });
}

test("checkEach gives checkMany's results in order", async () => {
  const { checkEach, checkMany } = await project.import();
  const items = [...Array(40).fill(list), "nonsense", `${list}---\nkind: Pod\napiVersion: v1\n`];
  const [now, found] = [{ now: "2030-01-01T00:00:00Z" }, []];
  const each = checkEach(items, now);
  for await (const result of each) found.push(result);
  assert.deepEqual([found, each.skipped], [checkMany(items, now), 1]);
});

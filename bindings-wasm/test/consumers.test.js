// One small program, in each way that people load a package.

import assert from "node:assert/strict";
import { X509Certificate } from "node:crypto";
import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { after, test } from "node:test";
import { promisify } from "node:util";
import * as esbuild from "esbuild";
import * as vite from "vite";
import webpack from "webpack";
import { launchChromium, serve } from "./support/browser.js";
import { IMPORT_MAP, Project, repoText, tool } from "./support/project.js";
import { startWorker } from "./support/workerd.js";

const project = new Project({ useNpm: true });
const browser = await launchChromium();
after(() => browser.close());

const [caCertificate, caKey] = ["crt", "key"].map((ending) => repoText(`testdata/conformance/ca/p256.${ending}`));
const user = repoText("examples/user.csr");
const IMPORT =
  'import { Authority, check } from "csrkit"; import * as light from "csrkit/check"; import * as small from "csrkit/sign";';
const REQUIRE =
  'const { Authority, check } = require("csrkit"), light = require("csrkit/check"), small = require("csrkit/sign");';
const PROGRAM = `
  const request = ${JSON.stringify(user)};
  const result = Authority.load(${JSON.stringify(caCertificate)}, ${JSON.stringify(caKey)})
    .then((ca) => ca.sign(request, { signer: "client" }))
    .then(async ({ pem }) => {
      const ca = await small.Authority.throwaway();
      const { keyPem } = await ca.issue({ dnsNames: ["localhost"] }, { keyType: "rsa2048" });
      await ca.sign(await small.createRequest({ commonName: "a" }, keyPem, { signer: "client" }));
      return [check(request).verdict, (await light.check(request)).verdict, pem].join("\\n");
    });`;
const SCRIPT = `${PROGRAM} result.then(console.log);`;
project.write("script.js", IMPORT + SCRIPT);
project.write(
  "page.js",
  `${IMPORT}${PROGRAM} result.then((text) => document.body.append(Object.assign(document.createElement("pre"), { textContent: text })));`,
);
project.write("index.html", '<script type="module" src="./page.js"></script>');

function assertIssued(text) {
  assert.ok(new X509Certificate(text).verify(new X509Certificate(caCertificate).publicKey));
}

function assertWorked(text) {
  assert.match(text, /^accepted\naccepted\n/);
  assertIssued(text);
}

async function assertPageWorks(url) {
  const page = await browser.newPage();
  await page.goto(url);
  assertWorked(await page.locator("pre").textContent());
}

test("Node, with import", () => assertWorked(project.run("node", "script.js")));

test("Node, with require", () => {
  assertWorked(project.run("node", project.write("script.cjs", REQUIRE + SCRIPT)));
});

test("import and require share their classes, in every entry", () => {
  const source = `import { createRequire } from "node:module";
    const require = createRequire(import.meta.url);
    const all = await Promise.all(["csrkit", "csrkit/slim", "csrkit/check", "csrkit/sign"].flatMap((name) => [import(name), require(name)]));
    console.log(new Set(all.map(({ InputError }) => InputError)).size, all[0].Policy === all[1].Policy);`;
  assert.equal(project.run("node", project.write("both.js", source)), "1 true\n");
});

test("Jest with jsdom", () => {
  const source = `${REQUIRE} test("it", async () => { ${PROGRAM} expect(await result).toMatch(/^accepted\\naccepted\\n-----BEGIN/); });`;
  const config = {
    rootDir: project.folder,
    testEnvironment: createRequire(import.meta.url).resolve("jest-environment-jsdom"),
  };
  project.write("jsdom.test.cjs", source);
  project.run(
    tool("jest"),
    "--no-watchman",
    "--config",
    JSON.stringify({ ...config, transform: {}, cacheDirectory: project.path("cache"), testRegex: "jsdom.test.cjs" }),
  );
});

// Naming any condition turns off the condition `module`, so the bundler then picks our CommonJS.
for (const [name, options] of Object.entries({
  "main.cjs": { format: "cjs" },
  "main.mjs": { format: "esm" },
  "production.mjs": { format: "esm", conditions: ["production"] },
})) {
  test(`Node, bundled into a server as ${name}`, async () => {
    const outfile = project.path(`server/${name}`);
    const entryPoints = [project.path("script.js")];
    const { warnings } = await esbuild.build({ ...options, entryPoints, bundle: true, platform: "node", outfile });
    assert.deepEqual(warnings, []);
    assertWorked(project.run("node", outfile));
  });
}

test("Deno", () =>
  assertWorked(project.run("env", "DENO_NO_UPDATE_CHECK=1", "deno", "run", "--cached-only", "script.js")));

test("Vite's dev server", async (context) => {
  const server = await vite.createServer({ root: project.folder, logLevel: "error", server: { host: "127.0.0.1" } });
  context.after(() => server.close());
  await assertPageWorks((await server.listen()).resolvedUrls.local[0]);
});

test("Vite's build", async () => {
  await vite.build({ root: project.folder, logLevel: "error", build: { outDir: "vite" } });
  await assertPageWorks(await serve(project.path("vite")));
});

test("webpack", async () => {
  const stats = await promisify(webpack)({
    mode: "production",
    entry: project.path("page.js"),
    output: { path: project.path("webpack") },
  });
  assert.deepEqual(stats.toJson().errors, []);
  project.write("webpack/index.html", '<script defer src="main.js"></script>');
  await assertPageWorks(await serve(project.path("webpack")));
});

test("a script of type module", async () => {
  project.write("plain.html", `${IMPORT_MAP}<script type="module" src="./page.js"></script>`);
  await assertPageWorks(`${await serve(project.folder)}plain.html`);
});

test("a page has WebCrypto verify and sign", async () => {
  const page = await browser.newPage();
  await page.addInitScript(() => {
    globalThis.done = [];
    for (const name of ["verify", "sign"]) {
      const real = crypto.subtle[name].bind(crypto.subtle);
      crypto.subtle[name] = async (...args) => {
        const result = await real(...args);
        if (result) globalThis.done.push(name);
        return result;
      };
    }
  });
  await page.goto(await serve(project.path("vite")));
  await page.locator("pre").waitFor();
  assert.deepEqual(
    (await page.evaluate("done")).slice(0, 3),
    ["verify", "sign", "verify"],
    "the request, the certificate, and the key's first signature",
  );
});

test("the example Worker", async (context) => {
  const variables = { TOKEN: "made-up", CA_CERT: caCertificate, CA_KEY: caKey };
  const url = await startWorker(context, project, repoText("examples/worker/worker.js"), variables);
  const post = (path, body, token = "made-up") =>
    fetch(url + path, { method: "POST", body, headers: { Authorization: `Bearer ${token}` } });
  assert.equal((await post("/sign", user, "wrong")).status, 401);
  assert.equal((await post("/sign", "nonsense")).status, 400);
  assert.equal((await post("/sign", repoText("examples/kubelet-serving.yaml"))).status, 422);
  assert.equal((await (await post("/check", user)).json()).verdict, "accepted");
  assertIssued(await (await post("/sign", user)).text());
});

test("the example Worker does not blame its caller for an expired CA", async (context) => {
  const { createCa } = await project.import();
  const expired = createCa("old", caKey, { now: "2020-01-01T00:00:00Z", durationSeconds: 3600 });
  const variables = { TOKEN: "made-up", CA_CERT: expired, CA_KEY: caKey };
  const url = await startWorker(context, project, repoText("examples/worker/worker.js"), variables);
  const headers = { Authorization: "Bearer made-up" };
  assert.equal((await fetch(`${url}/sign`, { method: "POST", body: user, headers })).status, 503);
});

for (const ending of ["mts", "cts"]) {
  test(`tsc --strict, on a .${ending} file without the DOM's types`, () => {
    const source = `${IMPORT} import { createCa, createRequest, init } from "csrkit/slim";
      export const start: (wasm: Uint8Array) => void = init;
      export const names: string[] | undefined = check("", { usages: ["client auth"] }).request?.dnsNames;
      export const later: Promise<light.Report> = light.check("");
      export const pem: Promise<string> = Authority.load("", async (bytes) => bytes).then(async (ca) => (await ca.sign({})).pem);
      declare const signElsewhere: (bytes: Uint8Array) => Uint8Array;
      export const plain: Promise<Uint8Array> = small.createRequest({}, "").then(({ der }) => der);
      export const named: Promise<string> = small.createRequest({}, "", { signer: "client" }).then(({ name }) => name);
      export const key: Promise<string> = small.Authority.throwaway().then(async (ca) => (await ca.issue({})).keyPem);
      export const root: Promise<string> = createCa("a", signElsewhere, { publicKey: "" });
      declare const options: import("csrkit").RequestOptions;
      export const manifestName: string = createRequest({}, "", options).name;
      // @ts-expect-error: a function needs its public key
      createCa("a", signElsewhere);
      // @ts-expect-error: a function needs its public key
      small.createRequest({}, signElsewhere, { signer: "client" });
      // @ts-expect-error: usages need a signer
      createRequest({}, "", { usages: ["client auth"] });
      // @ts-expect-error: so the types are not \`any\`
      check("", { singer: "client" });
      // @ts-expect-error: a finding's code is one of the known
      check("").findings.some(({ code }) => code === "no-such-code");`;
    project.run(
      tool("tsc"),
      "--strict",
      "--noEmit",
      "--module",
      "node16",
      "--lib",
      "es2022",
      project.write(`typed.${ending}`, source),
    );
  });
}

test("the README's examples", () => {
  project.write("ca.crt", caCertificate);
  project.write("ca.key", caKey);
  project.write("user.csr", user);
  project.write("developers.yaml", repoText("examples/policies/developers.yaml"));
  const examples = [...repoText("bindings-wasm/README.md").matchAll(/^```js\n(.*?)^```/gms)];
  const [first, localhost, errors, requester, withPolicy, pki, withFunction, inBrowser, light, slim] = examples.map(
    ([, source]) => project.run("node", project.write("readme.js", source)),
  );
  assert.match(first, /^failed\n/);
  assertIssued(first);
  assert.equal(new X509Certificate(localhost).subjectAltName, "DNS:localhost");
  assert.equal(errors, "option-unknown singer\n");
  assert.match(requester, /^\[ 'the DNS name "api.example.com"' \]\n\d{4}-.*Z\n/);
  assert.match(readFileSync(project.path("secret.yaml"), "utf8"), /kind: Secret/);
  assert.match(withPolicy, /^approve\n/);
  assertIssued(withPolicy);
  assert.equal(pki, "[]\nadmitted kubernetes-admin\nrefused\n");
  assertIssued(withFunction);
  assert.match(inBrowser, /^-----BEGIN CERTIFICATE REQUEST-----/);
  assert.equal(light, "accepted\n");
  assert.equal(slim, "build-robot\n");
});

test("the package has the crates' version and no dependency", () => {
  const { version, dependencies } = JSON.parse(project.run("cat", "node_modules/csrkit/package.json"));
  assert.ok(repoText("Cargo.toml").includes(`\nversion = "${version}"`));
  assert.equal(dependencies, undefined);
});

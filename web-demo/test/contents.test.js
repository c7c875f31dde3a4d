import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { test } from "node:test";
import axe from "axe-core";
import { revoke } from "../../bindings-wasm/dist/node.js";
import { box, drop, openPage, press, repoText, sample, type, url, verdict } from "./support.js";

const file = (path) => repoText(`testdata/kubeadm/v1.34/${path}`);
const details = (page) => page.locator("#details").textContent();
const titles = (page) => page.locator("#details h2").allTextContents();
const crl = revoke(file("pki/ca.crt"), file("pki/ca.key"), { serials: ["0xabcd"], now: "2027-01-01T00:00:00Z" }).der;
const SECRET = "made-up-secret";
const withToken = `kind: Config
clusters:
- name: c
  cluster: {server: "https://me:${SECRET}@api.example.com"}
contexts:
- name: <img src=x>
  context: {cluster: c, user: u}
current-context: <img src=x>
users:
- name: u
  user:
    token: ${SECRET}
`;

async function assertNowhere(page, secret) {
  await press(page, "Make a link");
  const everything = await page.evaluate(() => [
    document.documentElement.outerHTML,
    [...document.querySelectorAll("input, textarea")].map(({ value }) => value),
    [location.href, document.cookie, { ...localStorage }, { ...sessionStorage }],
  ]);
  assert.ok(!JSON.stringify(everything).includes(secret));
}

test("certificates are shown, with a mark once they have expired, and nothing is offered for signing", async (t) => {
  const page = await openPage(t);
  await page.clock.setFixedTime("2028-01-01T00:00:00Z");
  await type(page, file("pki/apiserver.crt") + file("pki/ca.crt"));
  assert.match(await verdict(page), /This holds 2 certificates\./);
  assert.deepEqual(await titles(page), ["Certificate", "CA certificate"]);
  assert.match(await details(page), /CN=kube-apiserver.*kubernetes\.default\.svc.*2027-12-25/);
  assert.deepEqual(await page.locator("#details .badge").allTextContents(), ["expired"]);
  assert.ok(await page.locator("#issue").isHidden());
});

test("a request beside a certificate is still judged", async (t) => {
  const page = await openPage(t);
  await type(page, file("pki/ca.crt") + repoText("examples/user.csr"));
  assert.match(await verdict(page), /accepted/);
});

test("a kubeconfig is shown without its key", async (t) => {
  const page = await openPage(t);
  await type(page, file("admin.conf"));
  assert.deepEqual(await titles(page), ["Kubeconfig", "Client certificate", "The server's CA"]);
  assert.match(await details(page), /kubernetes-admin@kubernetes.*O=kubeadm:cluster-admins/);
  await assertNowhere(page, /client-key-data: (.*)/.exec(file("admin.conf"))[1].slice(100, 130));
  assert.match(await page.locator("#link").textContent(), /^A link carries only requests/);
});

test("a token is never shown or linked, however it comes", async (t) => {
  const page = await openPage(t);
  await drop(page, Buffer.from(`\ufeff${withToken}`, "utf16le"));
  assert.match(await details(page), /<img src=x>.*https:\/\/api\.example\.com.*token/);
  await assertNowhere(page, SECRET);
  for (const text of [
    withToken,
    `${withToken}  broken: [`,
    JSON.stringify({ users: [{ user: { password: SECRET } }] }),
    `${withToken}---\n${repoText("examples/kubelet-serving.yaml")}`,
  ]) {
    await type(page, text);
    await box(page).press("Control+z");
    assert.match(await page.locator("#key-warning").textContent(), /kubeconfig/);
    await assertNowhere(page, SECRET);
  }
  assert.match(await verdict(page), /accepted/);
  await page.locator("#policy-section summary").click();
  await page.getByLabel("Policy file").fill(withToken);
  await assertNowhere(page, SECRET);
  const opened = await openPage(t, { address: `${url}#${new URLSearchParams({ request: withToken })}` });
  assert.equal(await box(opened).inputValue(), "(kubeconfig hidden)");
});

test("no value of a Secret is shown, whatever its form, and its certificate still is", async (t) => {
  const page = await openPage(t);
  const both = sample("ca-and-key-together.pem");
  const keystore = execFileSync("openssl", ["pkcs12", "-export", "-in", both, "-passout", "pass:a"]).toString("base64");
  const data = { "tls.crt": btoa(file("pki/apiserver.crt")), "keystore.p12": keystore, token: btoa(SECRET) };
  const withKey = { ...data, "tls.key": btoa(file("pki/apiserver.key")) };
  const item = { metadata: { name: "web" }, type: "Opaque", data };
  const secret = { apiVersion: "v1", kind: "Secret", ...item };
  const applied = JSON.stringify({ ...secret, stringData: { password: SECRET } });
  const annotations = { "kubectl.kubernetes.io/last-applied-configuration": applied };
  const yaml = `apiVersion: v1\nkind: Secret\ndata:\n${Object.entries(withKey)
    .map(([name, value]) => `  ${name}: ${value}\n`)
    .join("")}`;
  const assertHidden = async () => {
    for (const value of [SECRET, data.token, keystore.slice(100, 140)]) await assertNowhere(page, value);
  };

  for (const text of [yaml, JSON.stringify(secret), JSON.stringify([item], null, 2)]) {
    await type(page, text);
    await assertHidden();
    assert.match(await page.locator("#key-warning").textContent(), /Secret/);
    assert.match(await details(page), /CN=kube-apiserver/);
  }
  for (const text of [
    `${yaml}  broken: [`,
    yaml.slice(yaml.indexOf("data:")),
    JSON.stringify(withKey),
    JSON.stringify({ metadata: { annotations } }),
    `${yaml}---\n${repoText("examples/kubelet-serving.yaml")}`,
    `kind: ConfigMap\nbinaryData:\n  store: ${keystore}\n`,
  ]) {
    await type(page, text);
    await assertHidden();
  }
  await drop(page, Buffer.from(`\ufeff${yaml}`, "utf16le"));
  await assertHidden();
  await page.locator("#policy-section summary").click();
  for (const label of ["Policy file", "Asked by", "Kubernetes version"]) {
    await page.getByLabel(label).fill(`data:\n  token: ${data.token}\n`);
    await assertHidden();
  }
  await type(page, repoText("examples/user.csr"));
  await press(page, "Remove policy");
  await page.getByLabel("My own CA").check();
  const certificate = page.getByLabel("CA certificate", { exact: true });
  await certificate.fill(JSON.stringify(secret));
  assert.equal(await certificate.getAttribute("type"), "password");
});

test("a Secret that one keystroke completes in a long text is hidden too", async (t) => {
  const page = await openPage(t);
  await type(page, `# ${"long ".repeat(11_000)}\npassword: ${SECRET}\nstringData`);
  assert.match(await box(page).inputValue(), /password/);
  await box(page).press("Control+End");
  await box(page).press(":");
  await page.getByText("That looks like a Secret").waitFor();
  await assertNowhere(page, SECRET);
});

for (const [colorScheme, width] of [
  ["light", 1280],
  ["dark", 360],
]) {
  test(`a revocation list is shown, and each view is accessible and fits, ${colorScheme} at ${width} px`, async (t) => {
    const page = await openPage(t, { colorScheme, viewport: { width, height: 800 } });
    await page.clock.setFixedTime("2028-01-01T00:00:00Z");
    await page.evaluate(axe.source);
    for (const bytes of [file("pki/apiserver.crt"), file("admin.conf"), crl]) {
      await drop(page, bytes);
      const { violations } = await page.evaluate("axe.run({ preload: false })");
      assert.deepEqual(
        violations.filter(({ impact }) => impact === "serious" || impact === "critical"),
        [],
      );
      assert.equal(await page.evaluate("document.documentElement.scrollWidth"), width);
    }
    assert.match(await details(page), /^Revocation list.*CN=kubernetes.*abcd on 2027-01-01/);
  });
}

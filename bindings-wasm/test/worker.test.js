// What the example Worker refuses to a caller who has its token.

import assert from "node:assert/strict";
import { X509Certificate } from "node:crypto";
import { test } from "node:test";
import { Project, repoText } from "./support/project.js";
import { startWorker } from "./support/workerd.js";

const project = new Project();
const { createRequest, generateKey } = await project.import();
const [CA_CERT, CA_KEY] = ["crt", "key"].map((ending) => repoText(`testdata/conformance/ca/p256.${ending}`));
const user = repoText("examples/user.csr");

async function start(context) {
  const source = repoText("examples/worker/worker.js");
  const url = await startWorker(context, project, source, { TOKEN: "made-up", CA_CERT, CA_KEY });
  const headers = { Authorization: "Bearer made-up" };
  return (path, body) => fetch(url + path, { method: "POST", body, headers, duplex: "half" });
}

test("the Worker signs only what its policy allows, and its check agrees", async (context) => {
  const post = await start(context);
  const key = await generateKey();
  const request = (template) => createRequest(template, key, { signer: "client" });
  for (const [body, status] of [
    [(await request({ commonName: "alice@example.com" })).pem, 200],
    [(await request({ commonName: "system:kube-controller-manager" })).pem, 422],
    [(await request({ commonName: "kubernetes-admin" })).pem, 422],
    [(await request({ commonName: "front-proxy-client" })).pem, 422],
    [(await request({ commonName: "build-a", organizations: ["kubeadm:cluster-admins"] })).pem, 422],
    [JSON.stringify((await request({ commonName: "build-a" })).manifest), 422],
  ]) {
    assert.equal((await post("/sign", body)).status, status);
    assert.equal((await (await post("/check", body)).json()).ok, status === 200);
  }
  const { validFrom, validTo } = new X509Certificate(await (await post("/sign", user)).text());
  assert.equal(Date.parse(validTo) - Date.parse(validFrom), 24 * 3_600_000);
});

test("the Worker refuses a body over its limit, even one that states no length", async (context) => {
  const post = await start(context);
  const [fits, tooLong] = [0, 1].map((more) => user.padEnd(16 * 1024 + more, "\n"));
  assert.equal((await post("/sign", fits)).status, 200);
  assert.equal((await post("/sign")).status, 400);
  for (const path of ["/check", "/sign"]) {
    assert.equal((await post(path, tooLong)).status, 413);
    assert.equal((await post(path, new Blob([tooLong]).stream())).status, 413);
  }
});

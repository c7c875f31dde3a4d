// The example CA for CI jobs, in workerd, beside a token issuer on loopback.

import assert from "node:assert/strict";
import { X509Certificate } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import { test } from "node:test";
import { exportJWK, generateKeyPair, SignJWT } from "jose";
import { Project, repoText } from "./support/project.js";
import { startWorker } from "./support/workerd.js";

const project = new Project();
const { createRequest, generateKey } = await project.import();
const [CA_CERT, CA_KEY] = ["crt", "key"].map((ending) => repoText(`testdata/conformance/ca/p256.${ending}`));
const [ISSUER, AUDIENCE] = ["https://ci.example.com", "https://ca.example.com"];

test("a job gets the SPIFFE ID of its token, and no other", async (context) => {
  const [issuerKey, otherKey] = await Promise.all([generateKeyPair("RS256"), generateKeyPair("RS256")]);
  const jwks = JSON.stringify({ keys: [await exportJWK(issuerKey.publicKey)] });
  const issuer = createServer((_, response) => response.end(jwks));
  await once(issuer.listen(0, "127.0.0.1"), "listening");
  context.after(() => issuer.close());
  const variables = { CA_CERT, CA_KEY, ISSUER, AUDIENCE, JWKS_URL: `http://127.0.0.1:${issuer.address().port}/` };
  const url = await startWorker(context, project, repoText("examples/worker/ci-ca.js"), variables);

  const jobKey = generateKey();
  const csr = createRequest({ commonName: "admin", uris: ["spiffe://example.com/admin"] }, jobKey).pem;
  const post = async (changes, { key = issuerKey, body = csr } = {}) => {
    const exp = Math.floor(Date.now() / 1000) + 60;
    const claims = { iss: ISSUER, aud: AUDIENCE, exp, repository: "acme/shop", environment: "prod", ...changes };
    const token = await new SignJWT(claims).setProtectedHeader({ alg: "RS256" }).sign(key.privateKey);
    return fetch(url, { method: "POST", body, headers: { Authorization: `Bearer ${token}` } });
  };

  const pem = await (await post({})).text();
  const { subject, subjectAltName, validTo } = new X509Certificate(pem);
  assert.deepEqual([subject ?? "", subjectAltName], ["", "URI:spiffe://example.com/ci/acme/shop/prod"]);
  assert.ok(Date.parse(validTo) <= Date.now() + 3_600_000);
  assert.ok(new X509Certificate(pem).verify(new X509Certificate(CA_CERT).publicKey));

  for (const [status, changes, options] of [
    [401, {}, { key: otherKey }],
    [401, { exp: 1 }],
    [401, { aud: "https://other.example.com" }],
    [401, { iss: "https://other.example.com" }],
    [403, { repository: "rival/shop" }],
    [403, { environment: "../../bank/prod" }],
    [403, { environment: "prod/admin" }],
    [403, { environment: undefined }],
    [400, {}, { body: jobKey }],
    [400, {}, { body: csr + generateKey() }],
    [413, {}, { body: csr.padEnd(20_000) }],
  ]) {
    assert.equal((await post(changes, options)).status, status, JSON.stringify(changes));
  }
  assert.equal((await fetch(url, { method: "POST", body: csr })).status, 401);
});

// A Cloudflare Worker that gives each CI job a SPIFFE ID for an hour, in exchange for the job's OIDC token.
//
//   openssl req -new -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout job.key -subj / -out job.csr
//   curl -H "Authorization: Bearer $ID_TOKEN" --data-binary @job.csr https://HOST/ > job.crt
//
// Set CA_CERT and CA_KEY with `wrangler secret put`. For GitHub Actions, ISSUER is
// https://token.actions.githubusercontent.com, JWKS_URL is that followed by /.well-known/jwks, and AUDIENCE is this
// Worker's own URL.

import { Authority, AuthorityError, InputError, inspect, Refused } from "csrkit/sign";
import { createRemoteJWKSet, errors, jwtVerify } from "jose";

// Every customer of the CI service can get a valid token, so the policy spells out the one owner that it serves.
const POLICY = `
version: 1
signers:
  - name: example.com/ci
    maxDuration: 1h
    usages:
      required: [digital signature, client auth]
    commonNames: [""]
    uris: ["spiffe://example.com/ci/acme/{claims.project}/{claims.environment}"]
`;
const MAX_BODY_BYTES = 16 * 1024;
let ca;
let tokenKeys;

export default {
  async fetch(request, env) {
    if (request.method !== "POST") return new Response("use POST\n", { status: 405 });
    const payload = await verifyToken(request, env);
    if (!payload) return new Response("the token is missing, wrong or expired\n", { status: 401 });
    const length = Number(request.headers.get("Content-Length"));
    if (!(length > 0 && length <= MAX_BODY_BYTES))
      return new Response(`send a request of at most ${MAX_BODY_BYTES} bytes, with its length\n`, { status: 413 });

    // A claim fills only one segment of a path, so `acme/shop` is split in two.
    const [owner, project] = String(payload.repository).split("/");
    const claims = { project, environment: payload.environment };
    const id = `spiffe://example.com/ci/${owner}/${project}/${payload.environment}`;
    try {
      const csr = await request.text();
      // This fails unless the body is a request, whose signature shows that the job has the key.
      await inspect(csr);
      ca ??= await Authority.load(env.CA_CERT, env.CA_KEY, { policy: POLICY });
      // Only the request's key is used. The name comes from the token alone.
      const { chainPem, keyPem } = await ca.issue({ uris: [id] }, { key: csr, claims });
      return keyPem ? new Response("the body has a private key\n", { status: 400 }) : new Response(chainPem);
    } catch (error) {
      if (error instanceof Refused) return new Response(`${error.message}\n`, { status: 403 });
      if (error instanceof AuthorityError) return new Response(`the CA cannot sign: ${error.code}\n`, { status: 503 });
      if (error instanceof InputError) return new Response(`${error.message}\n`, { status: 400 });
      throw error;
    }
  },
};

/** Returns the token's claims, or undefined if it is not valid. It throws if the issuer's keys cannot be fetched. */
async function verifyToken(request, env) {
  // Without these two, jose would accept a token for anyone.
  if (!env.ISSUER || !env.AUDIENCE) throw new Error("set ISSUER and AUDIENCE");
  const token = request.headers.get("Authorization")?.replace(/^Bearer /, "") ?? "";
  tokenKeys ??= createRemoteJWKSet(new URL(env.JWKS_URL));
  try {
    const expected = { issuer: env.ISSUER, audience: env.AUDIENCE, requiredClaims: ["exp"] };
    return (await jwtVerify(token, tokenKeys, expected)).payload;
  } catch (error) {
    const isOutage = error instanceof errors.JWKSTimeout || !/^ERR_J(W[ST]|WKS|OSE_(ALG|NOT))/.test(error.code);
    if (isOutage) throw error;
    return undefined;
  }
}

// A Cloudflare Worker that checks and signs client certificates for callers who know its token.
//
//   curl -H "Authorization: Bearer $TOKEN" --data-binary @user.csr https://HOST/check
//   curl -H "Authorization: Bearer $TOKEN" --data-binary @user.csr https://HOST/sign
//
// Set TOKEN, CA_CERT and CA_KEY with `wrangler secret put`. Whoever has the token gets what POLICY allows:
// a user name that starts with build-, or an address at example.com, in no group but developers. Keep the patterns
// narrow: "*" would also match names that a cluster trusts, such as kubernetes-admin and front-proxy-client.

import { Authority, AuthorityError, check, InputError, Refused } from "csrkit/sign";

const POLICY = `
version: 1
signers:
  - name: example.com/client
    maxDuration: 24h
    usages:
      required: [client auth]
      optional: [digital signature, key encipherment]
    commonNames: ["build-*", "*@example.com"]
    organizations: [developers]
`;
const OPTIONS = { policy: POLICY, signer: "example.com/client" };
// A request with the largest usual key, RSA-4096, has under 2 KiB.
const MAX_BODY_BYTES = 16 * 1024;
let loaded;

export default {
  async fetch(request, env) {
    if (!(await isAuthorized(request, env.TOKEN))) return new Response("unauthorized\n", { status: 401 });
    const route = `${request.method} ${new URL(request.url).pathname}`;
    if (route !== "POST /check" && route !== "POST /sign") return new Response("not found\n", { status: 404 });

    const body = await readBody(request);
    if (!body) return new Response(`the body is over ${MAX_BODY_BYTES} bytes\n`, { status: 413 });
    try {
      if (route === "POST /check") return Response.json(await check(body, OPTIONS));
      loaded ??= await Authority.load(env.CA_CERT, env.CA_KEY);
      return new Response((await loaded.sign(body, OPTIONS)).pem);
    } catch (error) {
      if (error instanceof Refused) return Response.json(error.report, { status: 422 });
      if (error instanceof AuthorityError) return new Response(`the CA cannot sign: ${error.code}\n`, { status: 503 });
      if (error instanceof InputError) return new Response(`${error.message}\n`, { status: 400 });
      throw error;
    }
  },
};

/** Returns undefined for a body over the limit. It counts the bytes, because a chunked body states no length. */
async function readBody(request) {
  const body = new Uint8Array(MAX_BODY_BYTES);
  let length = 0;
  for await (const chunk of request.body ?? []) {
    if (length + chunk.length > MAX_BODY_BYTES) return undefined;
    body.set(chunk, length);
    length += chunk.length;
  }
  return body.subarray(0, length);
}

async function isAuthorized(request, token) {
  const digest = (text) => crypto.subtle.digest("SHA-256", new TextEncoder().encode(text));
  const given = request.headers.get("Authorization") ?? "";
  return Boolean(token) && crypto.subtle.timingSafeEqual(await digest(given), await digest(`Bearer ${token}`));
}

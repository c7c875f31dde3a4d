// A Cloudflare Worker that checks and signs client certificates for callers who know its token.
//
//   curl -H "Authorization: Bearer $TOKEN" --data-binary @user.csr https://HOST/check
//   curl -H "Authorization: Bearer $TOKEN" --data-binary @user.csr https://HOST/sign
//
// Set TOKEN, CA_CERT and CA_KEY with `wrangler secret put`. Whoever has the token can become any user.

import { Authority, AuthorityError, check, InputError, Refused } from "csrkit";

const OPTIONS = { signer: "client" };
let loaded;

export default {
  async fetch(request, env) {
    if (!(await isAuthorized(request, env.TOKEN))) return new Response("unauthorized\n", { status: 401 });
    const route = `${request.method} ${new URL(request.url).pathname}`;
    if (route !== "POST /check" && route !== "POST /sign") return new Response("not found\n", { status: 404 });

    const body = new Uint8Array(await request.arrayBuffer());
    try {
      if (route === "POST /check") return Response.json(check(body, OPTIONS));
      loaded ??= await Authority.load(env.CA_CERT, env.CA_KEY, { maxDurationSeconds: 24 * 3600 });
      return new Response((await loaded.sign(body, OPTIONS)).pem);
    } catch (error) {
      if (error instanceof Refused) return Response.json(error.report, { status: 422 });
      if (error instanceof AuthorityError) return new Response(`the CA cannot sign: ${error.code}\n`, { status: 503 });
      if (error instanceof InputError) return new Response(`${error.message}\n`, { status: 400 });
      throw error;
    }
  },
};

async function isAuthorized(request, token) {
  const digest = (text) => crypto.subtle.digest("SHA-256", new TextEncoder().encode(text));
  const given = request.headers.get("Authorization") ?? "";
  return Boolean(token) && crypto.subtle.timingSafeEqual(await digest(given), await digest(`Bearer ${token}`));
}

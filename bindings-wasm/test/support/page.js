// A page that Vite has built, and what it downloads.

import { gzipSync } from "node:zlib";
import * as vite from "vite";
import { serve } from "./browser.js";
import { repoText } from "./project.js";

/** Opens a page that has these imports as globals. `loaded` says how many kB it has loaded so far, gzipped. */
export async function openPage(browser, project, name, names, entry, head = "") {
  project.write(`${name}.js`, `import { ${names} } from "${entry}"; Object.assign(globalThis, { ${names} });`);
  const input = project.write(`${name}.html`, `${head}<script type="module" src="./${name}.js"></script>`);
  await vite.build({ root: project.folder, logLevel: "error", build: { outDir: name, rolldownOptions: { input } } });
  const [page, bodies] = [await browser.newPage(), []];
  // A body is gone once the page has been reloaded.
  page.on("response", (response) => response.ok() && bodies.push(response.body().catch(() => "")));
  await page.goto(`${await serve(project.path(name))}${name}.html`);
  const loaded = async () => (await Promise.all(bodies)).reduce((sum, body) => sum + gzipSync(body).length / 1000, 0);
  return { page, loaded };
}

/** Returns the argument of `signWithCryptoKey`. */
export async function signingInputs(project) {
  const { createCa } = await project.import();
  const pair = await crypto.subtle.generateKey({ name: "ECDSA", namedCurve: "P-256" }, true, ["sign"]);
  return {
    certificate: await createCa("ca", pair),
    jwk: await crypto.subtle.exportKey("jwk", pair.privateKey),
    text: repoText("examples/policies/developers.yaml"),
    request: repoText("examples/user.csr"),
  };
}

/** It runs in a page. It returns a certificate, and then the verdicts of a refusal and of a check. */
export async function signWithCryptoKey({ certificate, jwk, text, request }) {
  const key = await crypto.subtle.importKey("jwk", jwk, { name: "ECDSA", namedCurve: "P-256" }, false, ["sign"]);
  const policy = new Policy(text);
  const ca = await Authority.load(certificate, key, { policy });
  const sign = (requester) => ca.sign(request, { signer: policy.signerNames[0], requester });
  const refusal = await sign("another").catch(({ report }) => report.verdict);
  return [(await sign("build-robot")).pem, refusal, (await check(request, { policy })).verdict];
}

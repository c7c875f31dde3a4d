// Prints, as JSON, the gzipped bytes that a page and a Worker load for each entry, and how long a new RSA-4096 key
// blocks a page.

import { readFileSync } from "node:fs";
import { gzipSync } from "node:zlib";
import { launchChromium } from "../../bindings-wasm/test/support/browser.js";
import { openPage, signingInputs, signWithCryptoKey } from "../../bindings-wasm/test/support/page.js";
import { Project, repoText } from "../../bindings-wasm/test/support/project.js";
import { bundleWorker } from "../../bindings-wasm/test/support/workerd.js";

const [project, browser] = [new Project(), await launchChromium()];
const checkOne = [async (request) => (await check(request)).verdict, repoText("examples/kubelet-serving.yaml")];
const uses = {
  "csrkit/check": ["check", checkOne],
  "csrkit/sign": ["Authority, check, Policy", [signWithCryptoKey, await signingInputs(project)]],
  csrkit: ["Authority, check, pkiInit, verify", checkOne],
};

const result = { page: {}, worker: {} };
for (const [index, [entry, [names, use]]] of Object.entries(uses).entries()) {
  const { page, loaded } = await openPage(browser, project, `page-${index}`, names, entry);
  await page.evaluate(...use);
  result.page[entry] = await loaded();
  const modules = await bundleWorker(project, `export { ${names} } from "${entry}";`);
  result.worker[entry] = modules.reduce(
    (sum, { path }) => sum + gzipSync(readFileSync(project.path(path))).length / 1000,
    0,
  );
}

const { page } = await openPage(browser, project, "key", "generateKey", "csrkit/sign");
result.blockedSeconds = await page.evaluate(async () => {
  await generateKey();
  let [last, longest] = [performance.now(), 0];
  const tick = () => {
    longest = Math.max(longest, performance.now() - last);
    last = performance.now();
  };
  const timer = setInterval(tick, 1);
  await generateKey("rsa4096");
  tick();
  clearInterval(timer);
  return longest / 1000;
});
console.log(JSON.stringify(result));
await browser.close();

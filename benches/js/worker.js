// The JavaScript contenders, in Node or with the argument "chromium" in a page. rounds.py has the protocol.

import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";

async function inChromium() {
  const [{ build }, { launchChromium, serve }] = [
    await import("esbuild"),
    await import("../../bindings-wasm/test/support/browser.js"),
  ];
  const entryPoints = [join(import.meta.dirname, "round.js")];
  const { outputFiles } = await build({ entryPoints, bundle: true, globalName: "bench", write: false });
  const browser = await launchChromium();
  const page = await browser.newPage();
  // Loopback is a secure context, which WebCrypto needs.
  await page.goto(await serve("dist/demo"));
  await page.evaluate(`${outputFiles[0].text}; globalThis.bench = bench`);
  return { round: (job) => page.evaluate((job) => globalThis.bench.round(job), job), close: () => browser.close() };
}

const host = process.argv[2] === "chromium" ? await inChromium() : await import("./round.js");
if (host.contenders) host.contenders.bare = await import("./contenders/bare.js");
for await (const line of createInterface({ input: process.stdin })) {
  const [, name, folder] = /^(\S+) (.*)/.exec(line);
  const [certificate, key, batch] = ["ca.crt", "ca.key", "requests.pem"].map((file) =>
    readFileSync(join(folder, file), "utf8"),
  );
  const { seconds, issued } = await host.round({ name, certificate, key, requests: batch.split(/(?=-----BEGIN)/) });
  writeFileSync(join(folder, "issued.pem"), issued);
  console.log(seconds);
}
await host.close?.();

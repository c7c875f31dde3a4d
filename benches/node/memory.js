// Memory over 100,000 calls, refusals and errors included.

import { readFileSync } from "node:fs";
import { Authority, check } from "csrkit";

const [good, wrong] = ["kubelet-serving", "four-mistakes"].map((name) => readFileSync(`examples/${name}.yaml`, "utf8"));
const ca = await Authority.throwaway();
const calls = [() => ca.sign(good), () => ca.sign(wrong), () => ca.sign("nonsense"), async () => check(wrong)];

for (let count = 1; count <= 100_000; count++) {
  await calls[count % calls.length]().catch((error) => {
    if (error.name !== "Refused" && error.name !== "InputError") throw error;
  });
  if (count % 20_000 === 0) {
    globalThis.gc();
    const { rss, external } = process.memoryUsage();
    const megabytes = (bytes) => (bytes / 1e6).toFixed(1);
    console.log(`${count} calls: ${megabytes(rss)} MB resident, ${megabytes(external)} MB in WebAssembly and buffers`);
  }
}

// How smooth the page stays with a List in its box. Argument: how many requests.

import { launchChromium, serve } from "../../bindings-wasm/test/support/browser.js";
import { repoText } from "../../bindings-wasm/test/support/project.js";

const [head, ...items] = repoText("examples/cluster-list.yaml").split(/^(?=- )/m);
const length = Number(process.argv[2]);
const list = head + Array.from({ length }, (_, index) => items[index % items.length]).join("");

const browser = await launchChromium();
const page = await browser.newPage();
await page.goto(await serve("dist/demo"));
const start = performance.now();
await page
  .getByLabel("Open a file")
  .setInputFiles({ name: "list.yaml", mimeType: "text/plain", buffer: Buffer.from(list) });
await page.locator(".opener").first().waitFor();
console.log(`first rows after ${(performance.now() - start).toFixed(0)} ms`);
await page
  .locator(".opener")
  .nth(length - 1)
  .waitFor();
console.log(`all rows after ${(performance.now() - start).toFixed(0)} ms`);

async function frames(name, action) {
  await page.evaluate(() => {
    const times = [];
    globalThis.times = times;
    requestAnimationFrame(function note(time) {
      if (times.push(time) && globalThis.times === times) requestAnimationFrame(note);
    });
  });
  await action();
  const times = await page.evaluate("times");
  const gaps = times
    .slice(1)
    .map((time, index) => time - times[index])
    .sort((a, b) => a - b);
  const at = (share) => gaps[Math.floor((gaps.length - 1) * share)].toFixed(0);
  console.log(
    `${name}: frames of ${at(0.5)} ms at the median, ${at(0.95)} ms at the 95th percentile, ${at(1)} ms at most`,
  );
}

await frames("scrolling", async () => {
  await page.locator(".opener").first().hover();
  for (let step = 0; step < 100; step++) await page.mouse.wheel(0, 300);
});
await page.locator("#request").press("Control+Home");
await frames("typing", () =>
  page.keyboard.type("# a comment that is typed at ten keys a second, and more\n", { delay: 100 }),
);
await browser.close();

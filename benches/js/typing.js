// How soon the page shows a List, and how smooth it stays. Argument: how many requests.

import { spawnSync } from "node:child_process";
import { launchChromium, serve } from "../../bindings-wasm/test/support/browser.js";
import { repoText } from "../../bindings-wasm/test/support/project.js";

const [head, ...items] = repoText("examples/cluster-list.yaml").split(/^(?=- )/m);
const length = Number(process.argv[2]);
const list = head + Array.from({ length }, (_, index) => items[index % items.length]).join("");

const cliSeconds = () => {
  const start = performance.now();
  const { status } = spawnSync(process.env.CSRKIT, ["check", "-"], {
    input: list,
    stdio: ["pipe", "ignore", "ignore"],
  });
  if (status !== 1) throw new Error(`csrkit check ended with ${status}, although some of the requests fail`);
  return (performance.now() - start) / 1000;
};
const [, cli] = [cliSeconds(), cliSeconds(), cliSeconds()].sort((a, b) => a - b);

const browser = await launchChromium();
const page = await browser.newPage();
await page.goto(await serve("dist/demo"));
await page.locator("body:not(.loading, .judging)").waitFor();
// The clock runs in the page, from the drop to the frame after the rows, so that the driver's own work does not count.
const [first, all] = await page.evaluate(
  async ([list, length]) => {
    const rows = document.getElementsByClassName("opener");
    const dataTransfer = new DataTransfer();
    dataTransfer.items.add(new File([list], "list.yaml"));
    const start = performance.now();
    document.body.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true, cancelable: true }));
    const until = async (count) => {
      while (rows.length < count) await new Promise(requestAnimationFrame);
      await new Promise(requestAnimationFrame);
      return (performance.now() - start) / 1000;
    };
    return [await until(1), await until(length)];
  },
  [list, length],
);
console.log(`${length} requests: first rows after ${first.toFixed(2)} s, all after ${all.toFixed(2)} s`);
console.log(`that is ${(all / cli).toFixed(1)} times the ${cli.toFixed(2)} s of csrkit check`);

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

// The built page in Chromium, served from a sub-path.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { after } from "node:test";
import { launchChromium, serve } from "../../bindings-wasm/test/support/browser.js";
import { ROOT } from "../../bindings-wasm/test/support/project.js";

export { repoText } from "../../bindings-wasm/test/support/project.js";

export const url = await serve(join(ROOT, "dist/demo"), "/some/where/");
export const sample = (name) => join(ROOT, "testdata/inputs", name);
const browser = await launchChromium();
after(() => browser.close());

/** An empty tab, which is closed with the test. */
export async function newPage(test, options = {}) {
  const context = await browser.newContext({ permissions: ["clipboard-read", "clipboard-write"], ...options });
  test.after(() => context.close());
  const page = await context.newPage();
  // A busy machine is no failure.
  page.setDefaultTimeout(120_000);
  return page;
}

/** Any error, policy violation or request after loading fails the test. */
export async function openPage(test, { address = url, ...options } = {}) {
  const page = await newPage(test, options);
  const trouble = [];
  page.on("pageerror", (error) => trouble.push(error.message));
  page.on("console", (message) => message.type() === "error" && trouble.push(message.text()));
  await page.goto(address);
  await settled(page);
  // A worker starts from a blob in the page's own memory.
  page.on("request", (request) => request.url().startsWith("blob:") || trouble.push(request.url()));
  test.after(() => assert.deepEqual(trouble, []));
  return page;
}

export const box = (page) => page.getByRole("textbox", { name: "Request" });
export const press = (page, name) => page.getByRole("button", { name, exact: true }).click();
export const settled = (page) => page.locator("body:not(.loading, .judging) #verdict:not(:empty)").waitFor();

export async function verdict(page) {
  await settled(page);
  return page.getByRole("status").textContent();
}

export async function type(page, text) {
  await box(page).fill(text);
  await settled(page);
}

export async function pick(page, example) {
  await page.getByLabel("Examples").selectOption(example);
  await settled(page);
}

export async function drop(page, bytes) {
  await type(page, "");
  await dropOver(page, bytes);
  await page.locator(".verdict:not(.empty)").waitFor();
  await settled(page);
}

/** Returns before the file is read. */
export async function dropOver(page, bytes) {
  await page.evaluate((base64) => {
    const dataTransfer = new DataTransfer();
    dataTransfer.items.add(new File([Uint8Array.fromBase64(base64)], "dropped"));
    document.body.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true, cancelable: true }));
  }, Buffer.from(bytes).toString("base64"));
}

/** The keys that the tab has made: the newest request's first, and the CA's last. */
export const keys = (page) => page.getByRole("group", { name: /^Key of / });

export async function download(page, name, within = page) {
  const [file] = await Promise.all([page.waitForEvent("download"), press(within, name)]);
  const path = await file.path();
  return { path, name: file.suggestedFilename(), text: readFileSync(path, "utf8") };
}

export async function sign(page) {
  await press(page, "Sign");
  await page.locator("#issued > *").first().waitFor();
}

export async function link(page) {
  await press(page, "Make a link");
  return page.getByRole("textbox", { name: "Link" }).inputValue();
}

/** Fills in the "New request" form by its labels, and waits for the outcome. */
export async function makeRequest(page, signer, fields, keyType = "p256") {
  const section = page.locator("#new-section");
  if ((await section.getAttribute("open")) === null) await section.locator("summary").click();
  await section.getByLabel("For the signer").selectOption(signer);
  await section.getByLabel("Key type").selectOption(keyType);
  for (const [label, text] of Object.entries(fields)) await section.getByLabel(label).fill(text);
  await press(page, "Make key and request");
  await page.locator("#new-make[aria-disabled=false]").waitFor({ timeout: 300_000 });
  await settled(page);
}

export async function usePolicy(page, example, requester) {
  await page.locator("#policy-section summary").click();
  await page.getByLabel("Example policies").selectOption(example);
  await page.getByLabel("Asked by").fill(requester);
  await settled(page);
}

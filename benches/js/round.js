// One round of one contender, in Node or in a page.

import * as csrkit from "./contenders/csrkit.js";
import * as peculiar from "./contenders/peculiar.js";
import * as pkijs from "./contenders/pkijs.js";

export const contenders = { csrkit, peculiar, pkijs };
const loaded = new Map();

export async function round({ name, certificate, key, requests }) {
  if (!loaded.has(name + key)) loaded.set(name + key, await contenders[name].load(certificate, key));
  const [issue, issued] = [loaded.get(name + key), []];
  const start = performance.now();
  for (const request of requests) issued.push(await issue(request));
  return { seconds: (performance.now() - start) / 1000, issued: issued.join("") };
}

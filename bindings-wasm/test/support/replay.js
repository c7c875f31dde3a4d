// Runs in every runtime, so it imports nothing but the package.

import { Authority, check, InputError, inspect, Refused } from "csrkit";
import * as light from "csrkit/check";

const bytes = (base64) => Uint8Array.from(atob(base64), (character) => character.charCodeAt(0));

async function attempt(action) {
  try {
    return await action();
  } catch (error) {
    if (error instanceof Refused) return error.report;
    if (error instanceof InputError) return { error: error.reason };
    throw error;
  }
}

export async function replay(jobs) {
  const results = [];
  for (const { input, certificate, key, maxDurationSeconds, options } of jobs) {
    const load = () => Authority.load(bytes(certificate), bytes(key), { maxDurationSeconds });
    results.push({
      inspect: await attempt(() => inspect(bytes(input))),
      check: await attempt(() => check(bytes(input))),
      lightInspect: await attempt(() => light.inspect(bytes(input))),
      lightCheck: await attempt(() => light.check(bytes(input))),
      sign: await attempt(async () => (await load()).sign(bytes(input), options)),
    });
  }
  return results;
}

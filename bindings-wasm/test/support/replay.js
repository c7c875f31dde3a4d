// Runs in every runtime, so it imports nothing but the package.

import * as whole from "csrkit";
import * as light from "csrkit/check";
import * as small from "csrkit/sign";

const bytes = (base64) => Uint8Array.from(atob(base64), (character) => character.charCodeAt(0));

async function attempt(action) {
  try {
    return await action();
  } catch (error) {
    if (error instanceof whole.Refused) return error.report;
    if (error instanceof whole.InputError) return { error: error.reason };
    throw error;
  }
}

/** `small` has the results of csrkit/sign. A page without WebCrypto leaves that entry out. */
export async function replay(jobs) {
  const hasWebCrypto = Boolean(crypto.subtle);
  const results = [];
  for (const { input, certificate, key, maxDurationSeconds, options } of jobs) {
    const run = async (entry) => {
      const load = () => entry.Authority.load(bytes(certificate), bytes(key), { maxDurationSeconds });
      return {
        inspect: await attempt(() => entry.inspect(bytes(input))),
        check: await attempt(() => entry.check(bytes(input))),
        sign: await attempt(async () => (await load()).sign(bytes(input), options)),
      };
    };
    results.push({
      ...(await run(whole)),
      lightInspect: await attempt(() => light.inspect(bytes(input))),
      lightCheck: await attempt(() => light.check(bytes(input))),
      small: hasWebCrypto ? await run(small) : null,
    });
  }
  return results;
}

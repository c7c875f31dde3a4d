// The calls on the module that has no cryptography. Each returns undefined if the host has not verified a signature.

import gzipped from "#base64";
import type * as core from "#wasm";
import { fromBase64 } from "../base64.js";
import { start } from "../core.js";
import type { InputError } from "../errors.js";
import type { CheckOptions, Report, RequestInfo } from "../generated.js";
import { newResults, single, using } from "../requests.js";
import type { Input, Manifest, Results } from "../types.js";
import { checkInOrder, readOptions, verifiedLater } from "../verification.js";

let starting: Promise<void> | undefined;

export function started(): Promise<void> {
  const unpack = async (): Promise<void> => {
    const bytes = new Blob([fromBase64(gzipped)]).stream().pipeThrough(new DecompressionStream("gzip"));
    start(await WebAssembly.compile(await new Response(bytes).arrayBuffer()));
  };
  starting ??= unpack();
  return starting;
}

export function inspect(data: Input): Promise<RequestInfo | undefined> {
  return ifVerified(data, undefined, (request) => request.inspect(true));
}

export function check(data: Input, options?: CheckOptions): Promise<Report | undefined> {
  return ifVerified(data, options, (request, given) => request.check(given, true));
}

export function toManifest(data: Input, options?: CheckOptions): Promise<Manifest | undefined> {
  return ifVerified(data, options, (request, given) => request.manifest(given, true, false));
}

export async function checkMany(
  items: unknown,
  options?: CheckOptions,
): Promise<Results<Report | InputError> | undefined> {
  const results = newResults<Report | InputError>();
  for await (const { result, isVerified } of checkInOrder(items, options, results)) {
    if (!isVerified) return undefined;
    results.push(result);
  }
  return results;
}

async function ifVerified<T>(
  data: Input,
  options: CheckOptions | undefined,
  action: (request: core.Request, given: core.CheckOptions) => T,
): Promise<T | undefined> {
  const given = readOptions(options);
  try {
    const request = single(data);
    const isVerified = await verifiedLater(request);
    return using(request, () => (isVerified ? action(request, given) : undefined));
  } finally {
    given.free();
  }
}

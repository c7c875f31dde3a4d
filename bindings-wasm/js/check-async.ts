// The calls of csrkit/check and csrkit/sign on requests. They use only the runtime's cryptography.

import type * as core from "#wasm";
import { checkInOrder, readOptions } from "./batch.js";
import { callLater } from "./core.js";
import type { InputError } from "./errors.js";
import type { CheckOptions, Report, RequestInfo } from "./generated.js";
import { newResults, withRequest } from "./requests.js";
import type { Input, Manifest, Results } from "./types.js";

/** Decodes one request without judging it. */
export function inspect(data: Input): Promise<RequestInfo> {
  return onRequest(data, undefined, (request) => request.inspect());
}

/** Says what Kubernetes would do with one request, and everything that must change. */
export function check(data: Input, options?: CheckOptions): Promise<Report> {
  return onRequest(data, options, (request, given) => request.check(given));
}

/** Checks a list of inputs, or one input that holds several. What cannot be read is an `InputError` in its place. */
export async function checkMany(
  items: Input | Iterable<Input>,
  options?: CheckOptions,
): Promise<Results<Report | InputError>> {
  const results = newResults<Report | InputError>();
  for await (const result of checkInOrder(items, options, results)) results.push(result);
  return results;
}

/** Returns the manifest that `check` judges, ready to be created. For a bare request it is a new one. */
export function toManifest(data: Input, options?: CheckOptions): Promise<Manifest> {
  return onRequest(data, options, (request, given) => request.manifest(given));
}

function onRequest<T>(
  data: Input,
  options: CheckOptions | undefined,
  action: (request: core.Request, given: core.CheckOptions) => T,
): Promise<T> {
  return withRequest(
    data,
    () => readOptions(options),
    (request, given) => callLater(() => action(request, given)),
  );
}

// csrkit/check on a server or in a worker, where the size does not matter and it uses the whole package.

import * as full from "#full";
import type { InputError } from "../errors.js";
import type { CheckOptions, Report, RequestInfo } from "../generated.js";
import type { Input, Manifest, Results } from "../types.js";

export { InputError } from "../errors.js";
export type * from "../generated.js";
export type * from "../types.js";

/** Decodes one request without judging it. */
export async function inspect(data: Input): Promise<RequestInfo> {
  return full.inspect(data);
}

/** Says what Kubernetes would do with one request, and everything that must change. */
export async function check(data: Input, options?: CheckOptions): Promise<Report> {
  return full.check(data, options);
}

/** Checks a list of inputs, or one input that holds several. What cannot be read is an `InputError` in its place. */
export async function checkMany(
  items: Input | Iterable<Input>,
  options?: CheckOptions,
): Promise<Results<Report | InputError>> {
  return full.checkMany(items, options);
}

/** Returns the manifest that `check` judges, ready to be created. For a bare request it is a new one. */
export async function toManifest(data: Input, options?: CheckOptions): Promise<Manifest> {
  return full.toManifest(data, options);
}

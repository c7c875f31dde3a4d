// The calls on requests that need no CA. All but `checkEach` are synchronous.

import type * as core from "#wasm";
import { checkInOrder, readOptions } from "./batch.js";
import { call } from "./core.js";
import { InputError } from "./errors.js";
import type { ApprovalDecision, ApprovalOptions, CheckOptions, Report, RequestInfo } from "./generated.js";
import { each, newResults, orInputError, single, using } from "./requests.js";
import type { Input, Manifest, Results } from "./types.js";
import { plain } from "./values.js";

/** Decodes one request without judging it. */
export function inspect(data: Input): RequestInfo {
  return using(single(data), (request) => request.inspect());
}

/** Says what Kubernetes would do with one request, and everything that must change. */
export function check(data: Input, options?: CheckOptions): Report {
  return withOptions(options, (given) => using(single(data), (request) => request.check(given)));
}

/** Checks a list of inputs, or one input that holds several. What cannot be read is an `InputError` in its place. */
export function checkMany(items: Input | Iterable<Input>, options?: CheckOptions): Results<Report | InputError> {
  return withOptions(options, (given) => {
    const judge = (request: core.Request): Report => call(() => request.check(given));
    const results = newResults<Report | InputError>();
    for (const item of each(items, results))
      results.push(item instanceof InputError ? item : orInputError(() => judge(item)));
    return results;
  });
}

/**
 * Yields `checkMany`'s results, each as soon as it is known. In a page it is several times as fast, since WebCrypto
 * verifies the signatures. `skipped` is right from the first result on.
 */
export function checkEach(
  items: Input | Iterable<Input>,
  options?: CheckOptions,
): AsyncIterable<Report | InputError> & { readonly skipped: number } {
  const results = {
    skipped: 0,
    async *[Symbol.asyncIterator](): AsyncGenerator<Report | InputError> {
      results.skipped = 0;
      yield* checkInOrder(items, options, results);
    },
  };
  return results;
}

/** Returns the manifest that `check` judges, ready to be created. For a bare request it is a new one. */
export function toManifest(data: Input, options?: CheckOptions): Manifest {
  return withOptions(options, (given) => using(single(data), (request) => request.manifest(given)));
}

/** Returns the result of `toManifest` as YAML. */
export function toManifestYaml(data: Input, options?: CheckOptions): string {
  return withOptions(options, (given) => using(single(data), (request) => request.manifest_yaml(given)));
}

/**
 * Says whether a pending request may be approved; none is ever denied. The manifest must come from an API server,
 * which alone vouches for `spec.username` and `spec.groups`.
 */
export function decideApproval(manifest: Input, options?: ApprovalOptions): ApprovalDecision {
  return using(single(manifest), (request) => request.decide_approval(plain(options)));
}

/** Adds the Approved condition to a pending object, for the `approval` subresource. It decides nothing. */
export function approveManifest(manifest: Input, message: string): Manifest {
  return using(single(manifest), (request) => request.with_approval(plain(message)));
}

function withOptions<T>(options: CheckOptions | undefined, action: (given: core.CheckOptions) => T): T {
  return using(readOptions(options), action);
}

// Requests and policies written out again from what was parsed, so that they can be passed on.

import { call } from "./core.js";
import { toBytes } from "./requests.js";

/** The requests of a file and nothing else of it, as PEM or YAML. A damaged request is an `InputError`. */
export function rewriteRequests(data: string | Uint8Array): string {
  return call((core) => core.rewriteRequests(toBytes(data, "the input")));
}

/** A policy file as YAML without its comments. A value that could hold a key is an `InputError`. */
export function rewritePolicy(data: string | Uint8Array): string {
  return call((core) => core.rewritePolicy(toBytes(data, "the policy")));
}

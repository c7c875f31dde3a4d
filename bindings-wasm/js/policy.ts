// Policy files, and the handles on them that calls hold.

import type { Policy as Handle } from "../build/csrkit_wasm.js";
import { call } from "./core.js";
import { toBytes } from "./requests.js";

const handles = new WeakMap<object, Handle>();

/** Signers of one's own, parsed once for many calls. */
export class Policy {
  /** The names of its signers, in the file's order. */
  readonly signerNames: readonly string[];

  /** Reads a policy file, in YAML or JSON. A mistake is an `InputError` that names its line. */
  constructor(text: string | Uint8Array) {
    const handle = parse(text);
    handles.set(this, handle);
    this.signerNames = Object.freeze(handle.signerNames());
  }
}

/** The text of a policy file, or a `Policy`. */
export type PolicyInput = string | Uint8Array | Policy;

export function isPolicy(value: unknown): value is Policy {
  return handles.has(value as object);
}

/** @internal A new handle, which the caller frees or gives to the core. Text thus never waits for the collector. */
export function hold(policy: PolicyInput | undefined): Handle | undefined {
  return policy === undefined ? undefined : (handles.get(policy as object)?.share() ?? parse(policy));
}

function parse(text: unknown): Handle {
  return call((core) => core.Policy.parse(toBytes(text, "the policy")));
}

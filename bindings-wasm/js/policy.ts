import { parse_policy } from "#wasm";
import type { Finding } from "./generated.js";
import { invoke, policies } from "./values.js";

/** A policy file with custom signers, parsed once for many calls. */
export class Policy {
  /** The names of its signers, in the file's order. */
  readonly signerNames: readonly string[];
  /** Warnings about what it grants, such as one name to several namespaces. */
  readonly findings: readonly Finding[];

  /** Reads a policy file, in YAML or JSON. A mistake is an `InputError` that names its line. */
  constructor(text: string | Uint8Array) {
    const handle = invoke(parse_policy, text);
    policies.set(this, handle);
    this.signerNames = Object.freeze(handle.signer_names());
    this.findings = Object.freeze(handle.findings() as Finding[]);
  }
}

import { describe_policy } from "#wasm";
import type { Finding } from "./generated.js";
import { POLICY_SOURCE } from "./kinds.js";
import type { Content, PolicyObject } from "./types.js";
import { handleOf, plain, policyFile } from "./values.js";

/** A policy file with custom signers, parsed once for many calls. Every entry of the package takes it. */
export class Policy {
  /** The names of its signers, in the file's order. */
  readonly signerNames: readonly string[];
  /** Warnings about what it grants, such as one name to several namespaces. */
  readonly findings: readonly Finding[];

  /** Reads a policy: a file in YAML or JSON, or an object. A mistake is an `InputError` that names its line. */
  constructor(policy: Content | PolicyObject) {
    const file = plain(policyFile(policy));
    Object.defineProperty(this, POLICY_SOURCE, { value: file instanceof Uint8Array ? file.slice() : file });
    const [signerNames, findings] = describe_policy(handleOf(this as object));
    this.signerNames = Object.freeze(signerNames);
    this.findings = Object.freeze(findings);
  }
}

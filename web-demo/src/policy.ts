// The policy box, and who is asking.

import { type CheckOptions, Policy } from "csrkit/slim";
import { byId, fill } from "./dom";
import { tryReading } from "./explain";
import { PlainField } from "./field";

export type PolicyOptions = Pick<CheckOptions, "requester"> & { policy?: string | undefined };

export class PolicyBox {
  readonly #file: PlainField;
  readonly #requester: PlainField;
  #signerNames: readonly string[] | undefined;

  constructor(onChange: () => void) {
    const changed = (): void => {
      this.#read();
      onChange();
    };
    this.#file = new PlainField("policy", changed, isPolicy);
    this.#requester = new PlainField("requester", onChange);
  }

  /** Undefined while there is no policy. While it has a mistake, they are the last good one's. */
  signerNames(): readonly string[] | undefined {
    return this.#signerNames;
  }

  /** While there is one, `value()` is not what the user meant. */
  problem(): string | undefined {
    return this.#file.problem;
  }

  value(): PolicyOptions {
    const policy = this.#file.text();
    return policy === undefined || this.#file.problem ? {} : { policy, requester: this.#requester.text()?.trim() };
  }

  /** What the user has given. */
  choices(): URLSearchParams {
    const all = { policy: this.#file.asTyped(), requester: this.#requester.text() ?? "" };
    return new URLSearchParams(Object.entries(all).filter(([, value]) => value.trim()));
  }

  restore(choices: URLSearchParams): void {
    if (String(choices) === String(this.choices())) return;
    this.#file.load(choices.get("policy") ?? "");
    this.#requester.load(choices.get("requester") ?? "");
    byId<HTMLDetailsElement>("policy-section").open ||= choices.has("policy");
    this.#read();
  }

  #read(): void {
    const policy = this.#file.parse((text) => new Policy(text));
    if (!this.#file.problem) this.#signerNames = policy?.signerNames;
    // This is visible even when the section is closed.
    fill(byId("policy-state"), this.#file.problem ? "has a mistake" : (this.#signerNames?.join(", ") ?? "none"));
  }
}

function isPolicy(text: string): boolean {
  return Boolean(tryReading(() => new Policy(text))?.signerNames.length);
}

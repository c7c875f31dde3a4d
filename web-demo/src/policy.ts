// The policy box, and who is asking.

import { type CheckOptions, Policy } from "csrkit/slim";
import { byId, fill } from "./dom";
import { explain } from "./explain";
import { PlainField } from "./field";

export type PolicyOptions = Pick<CheckOptions, "requester"> & { policy?: string | undefined };

export class PolicyBox {
  readonly #file: PlainField;
  readonly #requester: PlainField;
  #signerNames: readonly string[] | undefined;
  #problem: string | undefined;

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
    return this.#problem;
  }

  value(): PolicyOptions {
    const policy = this.#file.text();
    return policy === undefined || this.#problem ? {} : { policy, requester: this.#requester.text()?.trim() };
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
    const text = this.#file.text();
    let problem = "";
    try {
      this.#signerNames = text === undefined ? undefined : new Policy(text).signerNames;
    } catch (error) {
      problem = explain(error);
    }
    this.#problem = problem || undefined;
    fill(byId("policy-error"), problem);
    // Seen when the section is closed too.
    fill(byId("policy-state"), problem ? "has a mistake" : (this.#signerNames?.join(", ") ?? "none"));
    this.#file.element.ariaInvalid = String(problem !== "");
  }
}

function isPolicy(text: string): boolean {
  try {
    return new Policy(text).signerNames.length > 0;
  } catch {
    return false;
  }
}

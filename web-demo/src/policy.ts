// The policy box, and who is asking.

import { type CheckOptions, Policy } from "csrkit/slim";
import { byId, fill } from "./dom";
import { fillMenu, POLICIES } from "./examples";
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
    this.#file = new PlainField("policy", changed);
    this.#requester = new PlainField("requester", onChange);
    fillMenu(byId("policies"), POLICIES, (text) => {
      this.#file.load(text);
      changed();
    });
    byId("remove-policy").addEventListener("click", () => {
      this.#requester.load("");
      this.#file.load("");
      changed();
    });
  }

  /** Undefined while there is no policy, or a bad one. */
  signerNames(): readonly string[] | undefined {
    return this.#signerNames;
  }

  value(): PolicyOptions {
    return this.#signerNames ? { policy: this.#file.text(), requester: this.#requester.text()?.trim() } : {};
  }

  /** What the user has given, for a link. */
  choices(): URLSearchParams {
    const all = { policy: this.#file.text() ?? "", requester: this.#requester.text() ?? "" };
    return new URLSearchParams(Object.entries(all).filter(([, value]) => value));
  }

  restore(choices: URLSearchParams): void {
    this.#file.load(choices.get("policy") ?? "");
    this.#requester.load(choices.get("requester") ?? "");
    byId<HTMLDetailsElement>("policy-section").open = choices.has("policy");
    this.#read();
  }

  #read(): void {
    const text = this.#file.text();
    let problem = "";
    try {
      this.#signerNames = text === undefined ? undefined : new Policy(text).signerNames;
    } catch (error) {
      this.#signerNames = undefined;
      problem = (error as Error).message;
    }
    fill(byId("policy-error"), problem);
    // Seen when the section is closed too.
    fill(byId("policy-state"), problem ? "not used until it is mended" : (this.#signerNames?.join(", ") ?? "none"));
    this.#file.element.ariaInvalid = String(problem !== "");
  }
}

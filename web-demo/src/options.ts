// The controls for a bare request's signer, usages and lifetime.

import { type CheckOptions, parseDuration, type Report, usageNames } from "csrkit/slim";
import { byId, h } from "./dom";
import { PlainField } from "./field";
import { SIGNERS } from "./signers";

const COMMON_USAGES = ["digital signature", "key encipherment", "client auth", "server auth"];

export class OptionControls {
  readonly #signer = byId<HTMLSelectElement>("signer");
  readonly #lifetime: PlainField;
  readonly #boxes: HTMLInputElement[];
  readonly #onChange: () => void;
  /** Kept while the menu lacks it, as when a policy is half typed. */
  #chosenSigner = "";
  /** Undefined while the usages are the signer's usual ones. */
  #usages: string[] | undefined;

  constructor(onChange: () => void) {
    this.#onChange = onChange;
    this.#signer.addEventListener("change", () => this.chooseSigner(this.#signer.value));
    this.#lifetime = new PlainField("lifetime", onChange);
    this.#boxes = usageNames().map((usage) => {
      const box = Object.assign(h("input"), { type: "checkbox", value: usage });
      box.addEventListener("change", () => {
        this.#usages = this.#boxes.filter(({ checked }) => checked).map(({ value }) => value);
        onChange();
      });
      byId(COMMON_USAGES.includes(usage) ? "common-usages" : "rare-usages").append(h("label.choice", box, usage));
      return box;
    });
  }

  value(): CheckOptions {
    const expirationSeconds = this.#lifetime.parse(parseDuration);
    return { signer: this.#signer.value || undefined, usages: this.#usages, expirationSeconds };
  }

  /** Why the last `value()` is not what the user meant. A manifest needs none of these controls. */
  problem(): string | undefined {
    const { problem } = this.#lifetime;
    return problem && !byId("options").hidden ? `the lifetime: ${problem}` : undefined;
  }

  /** The choices that count for this input. */
  usedChoices(): URLSearchParams {
    return byId("options").hidden ? new URLSearchParams() : this.choices();
  }

  /** What the user has chosen. */
  choices(): URLSearchParams {
    const all = {
      signer: this.#signer.value,
      lifetime: this.#lifetime.text() ?? "",
      usages: this.#usages?.join(",") ?? "",
    };
    return new URLSearchParams(
      Object.entries(all).filter(([name, value]) => value || (name === "usages" && this.#usages)),
    );
  }

  restore(choices: URLSearchParams): void {
    this.#chosenSigner = choices.get("signer") ?? "";
    this.#lifetime.load(choices.get("lifetime") ?? "");
    this.#usages = choices.get("usages")?.split(",").filter(Boolean);
  }

  offerSigners(names: readonly string[] = SIGNERS): void {
    this.#signer.length = 1;
    this.#signer.append(...names.map((name) => new Option(name, name)));
    this.#signer.value = names.includes(this.#chosenSigner) ? this.#chosenSigner : "";
  }

  chooseSigner(name: string): void {
    this.#chosenSigner = name;
    this.#usages = undefined;
    this.#onChange();
  }

  /** Shows the controls for a bare request, with the usages that it was judged with. */
  follow(report: Report | undefined): void {
    byId("options").hidden = !report;
    for (const box of this.#boxes) box.checked = Boolean(report?.usages.includes(box.value));
  }
}

/** What a bare request was judged with, which the user has seen. */
export function optionsOf({ signerName, usages, expirationSeconds }: Report): CheckOptions {
  return { signer: signerName ?? undefined, usages, expirationSeconds: expirationSeconds ?? undefined };
}

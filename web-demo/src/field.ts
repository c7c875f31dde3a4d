// A field whose text is in plain sight, and so hides a private key, a Secret or a kubeconfig.

import { containsPrivateKey, sensitiveKind } from "csrkit/slim";
import { byId, fill, isAllSelected, overwrite, type TextField } from "./dom";
import { explain } from "./explain";
import { masked, type Secret, warnOf } from "./secrets";

export class PlainField {
  /** Why the last `parse` failed. */
  problem: string | undefined;
  readonly #element: TextField;
  readonly #warning: HTMLElement;
  readonly #onChange: () => void;
  readonly #isMeant: (text: string) => boolean;
  /** What was hidden, and what was shown in its place. */
  #hidden: { text: string; mask: string } | undefined;
  /** Whether the user has asked to see this text, whatever it holds. */
  #isShownAnyway = false;

  /** Its warning goes into the element `ID-warning`. Text that `isMeant` is never hidden. */
  constructor(id: string, onChange: () => void, isMeant: (text: string) => boolean = () => false) {
    this.#isMeant = isMeant;
    this.#element = byId(id);
    this.#warning = byId(`${id}-warning`);
    this.#onChange = onChange;
    let inserted = "";
    this.#element.addEventListener("beforeinput", (event) => {
      inserted = (event as InputEvent).data ?? "";
      if (isAllSelected(this.#element)) this.#reset();
    });
    this.#element.addEventListener("input", () => {
      this.#review(inserted);
      inserted = "";
      onChange();
    });
  }

  /** Returns undefined if the field is blank. */
  text(): string | undefined {
    return this.#element.value.trim() ? this.#element.value : undefined;
  }

  /** Parses the text unless it is blank. A failure is kept as `problem`, and shown in the element `ID-error`. */
  parse<T>(parse: (text: string) => T): T | undefined {
    const text = this.text();
    this.problem = undefined;
    try {
      return text === undefined ? undefined : parse(text);
    } catch (error) {
      this.problem = explain(error);
      return undefined;
    } finally {
      fill(byId(`${this.#element.id}-error`), this.problem);
      this.#element.ariaInvalid = String(this.problem !== undefined);
    }
  }

  /** Returns the text including whatever is hidden, so that an undo can bring it back. */
  asTyped(): string {
    return this.#hidden?.mask === this.#element.value ? this.#hidden.text : this.#element.value;
  }

  load(text: string): void {
    this.#reset();
    overwrite(this.#element, text);
    this.#review(text);
  }

  #reset(): void {
    this.#isShownAnyway = false;
    this.#hidden = undefined;
    this.#warning.replaceChildren();
  }

  /** A field of one line drops line breaks, without which not every secret is recognised. So `inserted` counts too. */
  #review(inserted: string): void {
    const text = this.#element.value;
    if (this.#isShownAnyway || this.#isMeant(text)) return;
    const kind = sensitiveKind(text) ?? (this.#isBox() ? null : sensitiveKind(inserted));
    if (kind) this.#hide(text, kind);
    else if (containsPrivateKey(text) || (!this.#isBox() && containsPrivateKey(inserted))) this.#hide(text, "key");
  }

  #hide(text: string, secret: Secret): void {
    overwrite(this.#element, this.#isBox() ? masked(text, secret) : "");
    if (this.#isBox()) this.#hidden = { text, mask: this.#element.value };
    warnOf(secret, this.#warning, () => {
      this.#warning.replaceChildren();
      this.#isShownAnyway = true;
      overwrite(this.#element, text);
      this.#element.focus();
      this.#onChange();
    });
  }

  #isBox(): boolean {
    return this.#element instanceof HTMLTextAreaElement;
  }
}

// Every key that was made in this tab. They are held in memory until it closes, and nothing removes or replaces one.

import { button, byId, fill, h, set } from "./dom";
import { copyButton, download, downloadButton } from "./files";

interface NewKey {
  /** Whose key it is. */
  title: string;
  /** A CA's key is named so and listed last, so that nobody saves it in place of a request's. */
  isCa: boolean;
  description: string;
  /** The name of its file, without the extension. */
  name: string;
  pem: string;
  /** The request or the certificate that belongs to it. */
  companion: { label: string; fileName: string; pem: string };
}

/** A key, which adds itself to the page's list. */
export class KeyEntry {
  readonly element: HTMLElement;
  readonly #downloadButton: HTMLButtonElement;
  readonly #badge = h("span");
  /** A page is never told whether a download succeeded, so only the user can say that the key is saved. */
  readonly #saved = Object.assign(h("input"), { type: "checkbox" });
  #isNeeded = false;

  constructor({ title, isCa, description, name, pem, companion }: NewKey) {
    const noun = isCa ? "CA key" : "key";
    const fileName = `${name}.key`;
    const status = set(h("p.hint"), { "aria-live": "polite" });
    this.#downloadButton = button(`Download ${noun}`, () => {
      download(fileName, pem);
      fill(status, `Check that ${fileName} is among your downloads. If it is not, try again or copy the key.`);
    });
    this.#saved.addEventListener("change", () => this.#showState());
    const companionButton = downloadButton(companion.label, companion.fileName, companion.pem);
    companionButton.addEventListener("click", () => this.markNeeded());
    const content = h(
      "div.key",
      h("p", h("strong", h("bdi", title)), " ", this.#badge),
      h("p.hint", description),
      h("div.buttons", this.#downloadButton, copyButton(`Copy ${noun}`, pem), companionButton),
      status,
      h("label.choice", this.#saved, "I have saved this key"),
    );
    this.element = set(content, { role: "group", "aria-label": `Key of ${title}` });
    if (isCa) byId("key-list").append(this.element);
    else byId("key-list").prepend(this.element);
    byId("keys").hidden = false;
    addEventListener("beforeunload", (event) => {
      if (this.#isAtRisk()) event.preventDefault();
    });
  }

  /** Something now depends on the key, so the browser asks before the page is left. */
  markNeeded(): void {
    this.#isNeeded = true;
    this.#showState();
  }

  focus(): void {
    this.#downloadButton.focus();
  }

  #isAtRisk(): boolean {
    return this.#isNeeded && !this.#saved.checked;
  }

  #showState(): void {
    fill(this.#badge, this.#isAtRisk() && h("span.badge.warning", "save it now"));
    this.#downloadButton.classList.toggle("primary", this.#isAtRisk());
  }
}

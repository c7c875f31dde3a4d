// The key that the form has made. It is held here until the next, and by nothing else.

import { button, byId, fill, h, set } from "./dom";
import { download, downloadButton } from "./files";
import type { Made } from "./maker";

export class NewKey {
  readonly #panel = byId("new-key");
  readonly #state = h("div");
  readonly #question = byId("new-question");
  #unsaved: Made | undefined;

  constructor() {
    addEventListener("beforeunload", (event) => {
      if (this.#unsaved) event.preventDefault();
    });
  }

  offer(made: Made): void {
    const { name, key, pem } = made;
    const save = (): void => {
      download(`${name}.key`, key);
      this.#showState(made, true);
    };
    const saveButton = button("Download key", save, "primary");
    fill(
      this.#panel,
      this.#state,
      h("div.buttons", saveButton, downloadButton("Download request", `${name}.csr`, pem)),
    );
    this.#showState(made, false);
    // An RSA key takes long enough for the user to have turned to something else.
    if (byId("new-form").contains(document.activeElement)) saveButton.focus();
    this.#panel.scrollIntoView({ block: "nearest" });
  }

  isUnsaved(): boolean {
    return this.#unsaved !== undefined;
  }

  askToDiscard(goOn: () => void): void {
    const discard = button("Discard it and make another", () => {
      this.#question.replaceChildren();
      byId("new-make").focus();
      goOn();
    });
    const text = h("p", h("strong", "The last key is not saved. "), "Download it first, or it is lost.");
    fill(this.#question, set(h("div.notice.error", text, discard), { role: "alert" }));
    this.#question.scrollIntoView({ block: "nearest" });
  }

  #showState(made: Made, isSaved: boolean): void {
    this.#unsaved = isSaved ? undefined : made;
    this.#question.replaceChildren();
    const advice = `It belongs to ${made.name}, is stored nowhere, and is gone once you leave the page.`;
    fill(
      this.#state,
      isSaved
        ? h("p.notice.accepted", h("strong", "The key is saved. "), `Look for ${made.name}.key among your downloads.`)
        : h("p.notice", h("strong", "Save the key now. "), advice),
    );
    // Seen when the section is closed too.
    fill(byId("new-state"), isSaved ? "its key is saved" : h("span.badge.warning", "its key is not saved"));
  }
}

// The request box: typing, dropping and opening, and keeping private keys off the screen.

import { containsPrivateKey } from "csrkit/slim";
import { byId, fill, h, showBusy } from "./dom";
import { bytesOf, displayText } from "./files";

/** Longer text is searched for keys by the judge alone, off this thread. */
const SEARCHED_AT_ONCE = 50_000;
/** A longer file is judged, but would freeze the box. */
const SHOWN_BYTES = 8 << 20;
const KEY_BLOCK = /-----BEGIN[A-Z0-9 ]*PRIVATE KEY-----[\s\S]*?(-----END[A-Z0-9 ]*-----|$)/g;
const REMOVED = "(private key removed)";

export class Editor {
  readonly #box = byId<HTMLTextAreaElement>("request");
  readonly #warning = byId("key-warning");
  readonly #onChange: () => void;
  /** What is judged until the next edit, where the box cannot or must not show it exactly. */
  #original: string | Uint8Array | undefined;

  constructor(onChange: () => void) {
    this.#onChange = onChange;
    let frame = 0;
    this.#box.addEventListener("input", () => {
      // One insertion may be an event for each line. This runs once, and still before it is painted.
      cancelAnimationFrame(frame);
      frame = requestAnimationFrame(() => this.#changed(undefined));
      showBusy(true);
    });
    byId("clear").addEventListener("click", () => {
      this.load("");
      this.#box.focus();
    });
    const picker = byId<HTMLInputElement>("file");
    picker.addEventListener("change", async () => {
      await this.#open(picker.files?.[0]);
      picker.value = "";
    });
    this.#acceptDrops();
  }

  text(): string {
    return this.#box.value;
  }

  input(): string | Uint8Array {
    return this.#original ?? this.text();
  }

  load(text: string, original?: Uint8Array): void {
    this.#box.value = text;
    this.#box.scrollTo(0, 0);
    this.#changed(original);
  }

  hidePrivateKeys(): void {
    this.#original ??= this.text();
    const rest = this.text()
      .replace(KEY_BLOCK, REMOVED)
      .replace(/[A-Za-z0-9+/=]{100,}/g, (word) => (containsPrivateKey(word) ? REMOVED : word));
    // Setting the value also empties the undo history.
    this.#box.value = containsPrivateKey(rest) ? "" : rest;
    const advice =
      "It has been taken out of the box, and has not left this page. If you pasted it anywhere else, make a new one.";
    if (!this.#warning.hasChildNodes())
      fill(this.#warning, h("p.notice", h("strong", "That held a private key. "), advice));
  }

  #changed(original: Uint8Array | undefined): void {
    this.#original = original;
    this.#warning.replaceChildren();
    const input = this.input();
    if (input.length <= SEARCHED_AT_ONCE && containsPrivateKey(input)) this.hidePrivateKeys();
    this.#onChange();
  }

  async #open(file: File | undefined): Promise<void> {
    if (!file) return;
    try {
      this.load(file.size > SHOWN_BYTES ? "(too long to show here)" : await displayText(file), await bytesOf(file));
    } catch {
      fill(this.#warning, h("p.notice", `${file.name} cannot be read. Is it a folder?`));
    }
  }

  #acceptDrops(): void {
    const isOurs = (event: DragEvent): boolean =>
      Boolean(event.dataTransfer?.types.includes("Files")) && !(event.target instanceof HTMLInputElement);
    addEventListener("dragover", (event) => {
      if (isOurs(event)) event.preventDefault();
      this.#box.classList.toggle("dropping", isOurs(event));
    });
    addEventListener("dragleave", () => this.#box.classList.remove("dropping"));
    addEventListener("drop", (event) => {
      this.#box.classList.remove("dropping");
      if (!isOurs(event)) return;
      event.preventDefault();
      void this.#open(event.dataTransfer?.files[0]);
    });
  }
}

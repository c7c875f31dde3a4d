// The request box: typing, dropping and opening, and keeping private keys, Secrets and kubeconfigs off the screen.

import { containsPrivateKey, sensitiveKind } from "csrkit/slim";
import { byId, fill, h, isAllSelected, overwrite, showBusy } from "./dom";
import { bytesOf, textOf } from "./files";
import { masked, requestsIn, type Secret, warnOf } from "./secrets";

/** Longer text is searched for keys by the judge alone, off this thread. */
const SEARCHED_AT_ONCE = 50_000;
/** A longer file is judged, but would freeze the box. */
const SHOWN_BYTES = 2 << 20;
const TOO_LONG = "(too long to show here)";
/** Any binary file may be a key. */
const BINARY = "(binary file, not shown)";

/** What the user gave, before anything was hidden. */
export interface Content {
  text: string;
  /** What is judged until the next edit, where the box cannot show it exactly. */
  file?: Uint8Array | undefined;
  /** What was hidden before the last edits. */
  hidden?: { content: Content; secret: Secret } | undefined;
}

interface Listeners {
  onChange(): void;
  /** Another input takes the place of this one. A change follows. */
  onReplace(): void;
  /** The user has opened or dropped a file. */
  onFile(content: Content): void;
}

export class Editor {
  readonly #box = byId<HTMLTextAreaElement>("request");
  readonly #warning = byId("key-warning");
  readonly #listeners: Listeners;
  #content: Content = { text: "" };
  #hidden: Content["hidden"];
  #isMasked = false;
  /** Whether the user has asked to see this text, whatever it holds. */
  #isShownAnyway = false;

  constructor(listeners: Listeners) {
    this.#listeners = listeners;
    this.#box.addEventListener("beforeinput", () => {
      if (isAllSelected(this.#box)) this.#reset();
    });
    let frame = 0;
    this.#box.addEventListener("input", () => {
      // One insertion may be an event for each line. This runs once, and still before it is painted.
      cancelAnimationFrame(frame);
      frame = requestAnimationFrame(() => this.#changed({ text: this.#box.value, hidden: this.#hidden }));
      showBusy(true);
    });
    const picker = byId<HTMLInputElement>("file");
    picker.addEventListener("change", async () => {
      await this.#open(picker.files?.[0]);
      picker.value = "";
    });
    this.#acceptDrops();
  }

  content(): Content {
    return this.#content;
  }

  input(): string | Uint8Array {
    return this.#content.file ?? this.#content.text;
  }

  load(content: Content): void {
    this.#reset();
    overwrite(this.#box, content.text);
    this.#box.scrollTo(0, 0);
    if (content.hidden) this.#offerToShow(content.hidden.content, content.hidden.secret);
    this.#changed(content);
  }

  hide(secret: Secret): void {
    if (this.#isMasked || this.#isShownAnyway) return;
    this.#isMasked = true;
    const content = this.#content;
    const input = this.input();
    // A long file was never put into the box, but pasted text is there whatever its length.
    const isInBox = !content.file || input.length <= SHOWN_BYTES;
    if (isInBox) overwrite(this.#box, requestsIn(input) ?? masked(content.text, secret));
    this.#offerToShow(content, secret);
  }

  #offerToShow(content: Content, secret: Secret): void {
    this.#hidden = { content, secret };
    warnOf(secret, this.#warning, () => {
      this.#reset();
      this.#isShownAnyway = true;
      overwrite(this.#box, content.text);
      this.#box.focus();
      this.#changed(content);
    });
  }

  #reset(): void {
    this.#hidden = undefined;
    this.#isShownAnyway = false;
    this.#warning.replaceChildren();
    this.#listeners.onReplace();
  }

  #changed(content: Content): void {
    const isKeystroke = !content.file && Math.abs(content.text.length - this.#content.text.length) === 1;
    this.#content = content;
    this.#isMasked = false;
    const input = this.input();
    // Typing in a long list must not wait for the search, which the judge makes too.
    const kind = isKeystroke && input.length > SEARCHED_AT_ONCE ? null : sensitiveKind(content.text);
    if (kind) this.hide(kind);
    else if (input.length <= SEARCHED_AT_ONCE && containsPrivateKey(input)) this.hide("key");
    this.#listeners.onChange();
  }

  async #open(picked: File | undefined): Promise<void> {
    if (!picked) return;
    try {
      const file = await bytesOf(picked);
      const text = picked.size > SHOWN_BYTES ? TOO_LONG : ((await textOf(picked)) ?? requestsIn(file) ?? BINARY);
      this.#listeners.onFile({ text, file });
    } catch {
      fill(this.#warning, h("p.notice", `${picked.name} cannot be read. Is it a folder?`));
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

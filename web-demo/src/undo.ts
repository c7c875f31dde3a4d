// Undo and redo for whatever replaces the inputs in one go. The browser's own undo covers typing alone.

import { byId } from "./dom";

const MAX_STEPS = 50;

export class UndoStack<State> {
  readonly #buttons = byId("history");
  readonly #undo = byId("undo");
  readonly #redo = byId("redo");
  readonly #read: () => State;
  readonly #write: (state: State) => void;
  #past: State[] = [];
  #future: State[] = [];
  /** Whether the user has typed since the last step, in which case the browser handles Ctrl+Z. */
  #hasTyped = false;

  constructor(read: () => State, write: (state: State) => void) {
    this.#read = read;
    this.#write = write;
    this.#undo.addEventListener("click", () => this.#move(this.#past, this.#future));
    this.#redo.addEventListener("click", () => this.#move(this.#future, this.#past));
    addEventListener("beforeinput", () => {
      this.#hasTyped = true;
    });
    addEventListener("keydown", (event) => {
      if (this.#hasTyped || !(event.ctrlKey || event.metaKey) || event.key.toLowerCase() !== "z") return;
      event.preventDefault();
      (event.shiftKey ? this.#redo : this.#undo).click();
    });
  }

  /** Makes the change, and puts the buttons that undo it after `control`. */
  replace(change: Partial<State>, control: HTMLElement): void {
    const before = this.#read();
    this.#past = [...this.#past, before].slice(-MAX_STEPS);
    this.#future = [];
    control.after(this.#buttons);
    this.#show({ ...before, ...change });
  }

  #move(from: State[], to: State[]): void {
    const state = from.pop();
    if (state === undefined) return;
    to.push(this.#read());
    this.#show(state);
  }

  #show(state: State): void {
    this.#write(state);
    this.#hasTyped = false;
    this.#buttons.hidden = false;
    // Not `disabled`, which would lose the keyboard's place.
    this.#undo.ariaDisabled = String(this.#past.length === 0);
    this.#redo.ariaDisabled = String(this.#future.length === 0);
  }
}

// Building the page from nodes, never from markup, so that a request's text stays text.

import { printable } from "csrkit/slim";

export type Child = Node | string | false | null | undefined | Child[];

/** An element such as `h("p.hint", "text")`. Strings get their invisible characters spelt out. */
export function h<Tag extends keyof HTMLElementTagNameMap>(
  selector: Tag | `${Tag}.${string}`,
  ...children: Child[]
): HTMLElementTagNameMap[Tag] {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag as Tag);
  if (classes.length > 0) element.className = classes.join(" ");
  return fill(element, ...children);
}

export function fill<T extends HTMLElement>(element: T, ...children: Child[]): T {
  const content = document.createDocumentFragment();
  const add = (child: Child): void => {
    if (Array.isArray(child)) child.forEach(add);
    else if (child) content.append(typeof child === "string" ? spelledOut(child) : child);
  };
  add(children);
  element.replaceChildren(content);
  return element;
}

/** Plain ASCII needs no call into the core, which may still be loading. */
function spelledOut(text: string): string {
  return /^[ -~]*$/.test(text) ? text : printable(text);
}

export function set<T extends HTMLElement>(element: T, attributes: Record<string, string>): T {
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  return element;
}

export function byId<T extends HTMLElement = HTMLElement>(id: string): T {
  return document.getElementById(id) as T;
}

export function button(label: Child, action: (pressed: HTMLButtonElement) => void, className = ""): HTMLButtonElement {
  const element = Object.assign(h("button", label), { type: "button", className });
  element.addEventListener("click", () => action(element));
  return element;
}

/** For a button whose action moves the page: the second click of a double click would press whatever is there by then. */
export function ignoreDoubleClick(element: HTMLElement): void {
  let startedHere = false;
  const filter = (event: MouseEvent): void => {
    // A click with the count 0 comes from the keyboard or a script.
    if (event.detail === 1) startedHere = element.contains(event.target as Node);
    else if (event.detail > 1 && startedHere) {
      event.preventDefault();
      event.stopPropagation();
    }
  };
  for (const name of ["mousedown", "click"] as const) addEventListener(name, filter, { capture: true });
}

export function card(title: string, ...children: Child[]): HTMLElement {
  return h("section.card", h("h2", title), children);
}

/** A notice that a screen reader announces at once. */
export function problemNotice(...children: Child[]): HTMLElement {
  return set(h("p.notice", children), { role: "alert" });
}

export function showBusy(isBusy: boolean): void {
  document.body.classList.toggle("judging", isBusy);
}

export type TextField = HTMLInputElement | HTMLTextAreaElement;

/** For `beforeinput`: whether what comes next takes the place of all the field's text. */
export function isAllSelected({ selectionStart, selectionEnd, value }: TextField): boolean {
  return value !== "" && selectionStart === 0 && selectionEnd === value.length;
}

/** Re-inserts the field, since Chromium would otherwise keep its undo steps and replay them on the new text. */
export function overwrite(field: TextField, text: string): void {
  const { parentNode, nextSibling } = field;
  const hadFocus = document.activeElement === field;
  field.remove();
  field.value = text;
  parentNode?.insertBefore(field, nextSibling);
  if (hadFocus) field.focus({ preventScroll: true });
}

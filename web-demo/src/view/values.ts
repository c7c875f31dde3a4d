// The values of a request or a certificate, as chips.

import type { SubjectAttribute } from "csrkit/slim";
import { type Child, h } from "../dom";

/** A request may have thousands of names. */
const MAX_CHIPS = 200;

export function chips<T>(values: readonly T[], toChip: (value: T) => Child): Child {
  const more = values.length - MAX_CHIPS;
  return (
    values.length > 0 &&
    h(
      "span.chips",
      values.slice(0, MAX_CHIPS).map((value) => toChip(value)),
      more > 0 && h("span.hint", `and ${more} more`),
    )
  );
}

/** `bdi` keeps a right-to-left name from reordering what stands around it. */
export function chip(text: string, tone = "plain"): HTMLElement {
  return h(`span.chip.${tone}`, text === "" ? h("i", "empty") : h("bdi", text));
}

export function droppedChip(text: string): HTMLElement {
  return h("span.chip.warning", h("s", h("bdi", text)), h("span.unseen", " (not issued)"));
}

export function attributeChip({ name, value, issued }: SubjectAttribute, tone?: string): HTMLElement {
  return issued ? chip(`${name}=${value}`, tone) : droppedChip(`${name}=${value}`);
}

export function extensionText({ name, value }: { name: string; value: string }): string {
  return value ? `${name}: ${value}` : name;
}

// Many requests: a table that can be filtered by verdict and by state, whose rows open.

import { button, type Child, card, h, set } from "../dom";
import type { Result } from "../judge";
import { findingList } from "./findings";
import { requestTable } from "./request";
import { badge, headline, type Tone, toneOfReport, verdictView, wayView } from "./verdict";

/** The browser lays out only the groups that are on the screen. */
const ROWS_PER_GROUP = 50;
const GROUPS_PER_FRAME = 25;

/** `key` distinguishes a row from its namesakes, and stays the same while other rows are edited. */
interface Entry {
  result: Result;
  name: string;
  key: string;
}

interface Filter {
  name: string;
  /** The label of the button that turns it off. */
  any: string;
  wordOf(result: Result): string | undefined;
  chosen?: string | undefined;
}

// Both are kept while the list is edited.
const FILTERS: Filter[] = [
  { name: "verdict", any: "all", wordOf: toneOf },
  { name: "state", any: "any state", wordOf: stateOf },
];
const openedKeys = new Set<string>();

export function resetList(): void {
  for (const filter of FILTERS) filter.chosen = undefined;
  openedKeys.clear();
}

export function listSummary(results: Result[], skipped = 0): Child {
  if (results.length === 0) return headline("list", "This list holds no requests.", skippedNote(skipped));
  const counts = [...countBy(results, toneOf)].map(([tone, count]) => `${count} ${tone}`);
  const detail = `Open a row for its findings. ${skippedNote(skipped)}`.trim();
  return headline("list", `${results.length} requests: ${counts.join(", ")}.`, detail);
}

export function skippedNote(count = 0): string {
  if (count === 0) return "";
  return count === 1 ? "Skipped 1 object of another kind." : `Skipped ${count} objects of other kinds.`;
}

export function listView(results: Result[]): HTMLElement {
  const entries = entriesOf(results);
  const headings = ["Name", "Verdict", "Signer", "State"].map((title) => h("th", title));
  const table = h("table.list", h("thead", h("tr", headings)));
  const redraw = (): void => {
    for (const group of [...table.tBodies]) group.remove();
    const isShown = ({ result }: Entry): boolean =>
      FILTERS.every(({ chosen, wordOf }) => [undefined, wordOf(result)].includes(chosen));
    draw(table, entries.filter(isShown));
  };
  const groups = FILTERS.map((filter) => filterButtons(filter, results, redraw));
  redraw();
  return card("Requests", groups, table);
}

function filterButtons(filter: Filter, results: Result[], onChange: () => void): Child {
  const counts = countBy(results, filter.wordOf);
  if (!counts.has(filter.chosen ?? "")) filter.chosen = undefined;
  if (counts.size === 0) return null;
  const press = (): void => {
    for (const choice of choices) choice.ariaPressed = String(choice.value === (filter.chosen ?? ""));
  };
  const choice = (label: string, word?: string): HTMLButtonElement => {
    const choose = (): void => {
      filter.chosen = word;
      press();
      onChange();
    };
    return set(button(label, choose, "filter"), { value: word ?? "" });
  };
  const choices = [
    choice(`${filter.any} ${results.length}`),
    ...Array.from(counts, ([word, count]) => choice(`${word} ${count}`, word)),
  ];
  press();
  return set(h("div.buttons", choices), { role: "group", "aria-label": `Filter by ${filter.name}` });
}

function entriesOf(results: Result[]): Entry[] {
  const namesakes = new Map<string, number>();
  return results.map((result) => {
    const name =
      "error" in result
        ? "a damaged block"
        : (result.name ?? (result.request?.commonName || `line ${result.source.line}`));
    const count = (namesakes.get(name) ?? 0) + 1;
    namesakes.set(name, count);
    return { result, name, key: `${count} ${name}` };
  });
}

function draw(table: HTMLTableElement, entries: Entry[], from = 0): void {
  const to = Math.min(from + (from === 0 ? 1 : GROUPS_PER_FRAME) * ROWS_PER_GROUP, entries.length);
  for (let at = from; at < to; at += ROWS_PER_GROUP)
    table.append(h("tbody", entries.slice(at, at + ROWS_PER_GROUP).map(rows)));
  const last = table.lastElementChild;
  if (to < entries.length) requestAnimationFrame(() => last?.isConnected && draw(table, entries, to));
}

/** Its line, and its details if it is open. */
function rows({ result, name, key }: Entry): HTMLElement[] {
  const report = "error" in result ? undefined : result;
  let drawn: HTMLElement | undefined;
  const opened = (): HTMLElement => {
    drawn ??= h("tr.opened", set(h("td", details(result)), { colspan: "4" }));
    return drawn;
  };
  const toggle = (pressed: HTMLButtonElement): void => {
    if (openedKeys.delete(key)) opened().remove();
    else {
      openedKeys.add(key);
      line.after(opened());
    }
    pressed.ariaExpanded = String(openedKeys.has(key));
  };
  const warnings = report?.findings.filter(({ severity }) => severity === "warning").length ?? 0;
  const line = h(
    "tr",
    h("td", set(button(h("bdi", name), toggle, "opener"), { "aria-expanded": String(openedKeys.has(key)) })),
    h(
      "td",
      badge(toneOf(result)),
      warnings > 0 && h("span.hint", ` ${warnings} ${warnings > 1 ? "warnings" : "warning"}`),
    ),
    h("td", report?.signerName?.replace(/^kubernetes\.io\//, "")),
    h("td", report?.state),
  );
  return openedKeys.has(key) ? [line, opened()] : [line];
}

function details(result: Result): HTMLElement {
  if ("error" in result) return h("p", result.error);
  const verdict = h(`div.${toneOfReport(result)}`, verdictView(result), wayView(result));
  return h("div.stack", verdict, findingList(result.findings), requestTable(result));
}

function toneOf(result: Result): Tone {
  return "error" in result ? "unreadable" : toneOfReport(result);
}

function stateOf(result: Result): string | undefined {
  return "error" in result ? undefined : (result.state ?? undefined);
}

function countBy(results: Result[], wordOf: Filter["wordOf"]): Map<string, number> {
  const counts = new Map<string, number>();
  for (const word of results.map(wordOf).sort()) if (word) counts.set(word, (counts.get(word) ?? 0) + 1);
  return counts;
}

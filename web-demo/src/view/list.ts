// Many requests: a table that can be filtered by verdict, whose rows open.

import { button, type Child, card, fill, h, set } from "../dom";
import type { Result } from "../judge";
import { findingList } from "./findings";
import { requestTable } from "./request";
import { badge, headline, type Tone, verdictView, wayView } from "./verdict";

/** Drawn a few at a time, so that no frame takes long. */
const ROWS_PER_FRAME = 25;

/** `key` tells a row from its namesakes, and stays the same while other rows are edited. */
interface Entry {
  result: Result;
  name: string;
  key: string;
}

// Both are kept while the list is edited.
let filter: Tone | "all" = "all";
const openedKeys = new Set<string>();

export function resetList(): void {
  filter = "all";
  openedKeys.clear();
}

export function listSummary(results: Result[]): Child {
  if (results.length === 0) return headline("list", "This list holds no requests.", null);
  const counts = [...countByTone(results)].map(([tone, count]) => `${count} ${tone}`);
  return headline("list", `${results.length} requests: ${counts.join(", ")}.`, "Open a row for its findings.");
}

export function listView(results: Result[]): HTMLElement {
  const counts = new Map<Tone | "all", number>([["all", results.length], ...countByTone(results)]);
  const entries = entriesOf(results);
  const table = h(
    "table.list",
    h(
      "thead",
      h(
        "tr",
        ["Name", "Verdict", "Signer", "State"].map((title) => h("th", title)),
      ),
    ),
  );
  const choose = (chosen: Tone | "all"): void => {
    filter = chosen;
    for (const choice of choices) choice.ariaPressed = String(choice.value === chosen);
    table.tBodies[0]?.remove();
    draw(table.createTBody(), chosen === "all" ? entries : entries.filter(({ result }) => toneOf(result) === chosen));
  };
  const choices = [...counts].map(([tone, count]) =>
    set(
      button(`${tone} ${count}`, () => choose(tone), "filter"),
      { value: tone },
    ),
  );
  choose(counts.has(filter) ? filter : "all");
  return card("Requests", set(h("div.buttons", choices), { role: "group", "aria-label": "Filter by verdict" }), table);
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

function draw(body: HTMLTableSectionElement, entries: Entry[], from = 0): void {
  body.append(...entries.slice(from, from + ROWS_PER_FRAME).flatMap(rows));
  if (from + ROWS_PER_FRAME >= entries.length) return;
  requestAnimationFrame(() => body.isConnected && draw(body, entries, from + ROWS_PER_FRAME));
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
  const findings = result.findings.length > 0 && findingList(result.findings);
  return fill(
    h("div.stack"),
    h(`div.${result.verdict}`, verdictView(result), wayView(result)),
    findings,
    requestTable(result),
  );
}

function toneOf(result: Result): Tone {
  return "error" in result ? "unreadable" : result.verdict;
}

function countByTone(results: Result[]): Map<Tone, number> {
  const counts = new Map<Tone, number>();
  for (const tone of results.map(toneOf).sort()) counts.set(tone, (counts.get(tone) ?? 0) + 1);
  return counts;
}

// The verdict in one sentence, and the picture of the request's way.

import type { Report, Stage, Verdict } from "csrkit/slim";
import { type Child, h, set } from "../dom";

export type Tone = Verdict | "issued" | "stuck" | "unreadable" | "empty" | "list";

const MARKS: Record<Tone, string> = {
  accepted: "✓",
  issued: "✓",
  stuck: "!",
  invalid: "✕",
  forbidden: "✕",
  failed: "✕",
  ignored: "–",
  unreadable: "?",
  empty: "…",
  list: "≡",
};

const STAGES: Record<Stage, string> = {
  parse: "Parse",
  validation: "API validation",
  admission: "Admission",
  signer: "Signer",
  issue: "Issue",
};

export function mark(symbol: string): HTMLElement {
  return Object.assign(h("span.mark"), { textContent: symbol, ariaHidden: "true" });
}

export function badge(tone: Tone): HTMLElement {
  return h(`span.badge.${tone}`, mark(MARKS[tone]), tone);
}

export function headline(tone: Tone, sentence: string, detail: Child, label: string = tone): Child {
  const word = tone !== "empty" && tone !== "list" && h("p.word", label);
  return h(
    "div.headline",
    mark(MARKS[tone]),
    h("div", word, h("p.sentence", sentence), detail && h("p.detail", detail)),
  );
}

/** What has happened comes before the verdict, unless the spec has an error. */
export function toneOfReport({ verdict, state, findings }: Report): Tone {
  if (findings.some(({ severity }) => severity === "error")) return verdict;
  if (state === "issued") return "issued";
  return findings.some(({ field }) => field === "status") ? "stuck" : verdict;
}

export function verdictView(report: Report): Child {
  const { verdict, summary, message } = report;
  const isKubernetes = verdict === "failed" || verdict === "forbidden";
  return headline(toneOfReport(report), summary, isKubernetes ? ["Its message: ", h("samp", message)] : message);
}

export function wayView({ verdict, stage, findings }: Report): HTMLElement {
  const isStuck = verdict === "accepted" && findings.some(({ field }) => field === "status");
  const reached = Object.keys(STAGES).indexOf(stage);
  const steps = Object.values(STAGES).map((name, index) => {
    if (index > reached) return h("li.unreached", mark(""), name, h("span.unseen", ": not reached"));
    if (index === reached && isStuck) return h("li.stuck", mark("!"), name, h("span.unseen", ": stuck here"));
    if (index < reached || verdict === "accepted")
      return h("li.accepted", mark("✓"), name, h("span.unseen", ": passed"));
    return set(h(`li.${verdict}`, mark(MARKS[verdict]), name, h("span.unseen", ": stops here")), {
      "aria-current": "step",
    });
  });
  return set(h("ol.way", steps), { "aria-label": "The way to a certificate" });
}

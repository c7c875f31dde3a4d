// The verdict in one sentence, and the picture of the request's way.

import type { Report, Stage, Verdict } from "csrkit/slim";
import { type Child, h, set } from "../dom";

export type Tone = Verdict | "unreadable" | "empty" | "list";

const MARKS: Record<Tone, string> = {
  accepted: "✓",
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
  return set(h("span.mark", symbol), { "aria-hidden": "true" });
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

export function verdictView({ verdict, summary, message }: Report): Child {
  const isKubernetes = verdict === "failed" || verdict === "forbidden";
  return headline(verdict, summary, isKubernetes ? ["Its message: ", h("samp", message)] : message);
}

export function wayView({ verdict, stage }: Report): HTMLElement {
  const reached = Object.keys(STAGES).indexOf(stage);
  const steps = Object.values(STAGES).map((name, index) => {
    if (index > reached) return h("li.unreached", mark(""), name, h("span.unseen", ": not reached"));
    if (index < reached || verdict === "accepted")
      return h("li.accepted", mark("✓"), name, h("span.unseen", ": passed"));
    return set(h(`li.${verdict}`, mark(MARKS[verdict]), name, h("span.unseen", ": stops here")), {
      "aria-current": "step",
    });
  });
  return set(h("ol.way", steps), { "aria-label": "The way to a certificate" });
}

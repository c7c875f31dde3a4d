// What the page shows for each kind of answer.

import { type CheckOptions, type Report, toManifest, toManifestYaml } from "csrkit/slim";
import { byId, type Child, card, fill, h } from "../dom";
import { copyButton, downloadButton } from "../files";
import type { Answer } from "../judge";
import { optionsOf } from "../options";
import { contentsSummary, contentsView } from "./contents";
import { findingList } from "./findings";
import { listSummary, listView, skippedNote } from "./list";
import { requestTable } from "./request";
import { signerCards } from "./signers";
import { headline, toneOfReport, verdictView, wayView } from "./verdict";

export function showAnswer(
  { input, sharedOptions, results, isPartial, skipped, contents, bare }: Answer,
  chooseSigner: (name: string) => void,
): void {
  const [first] = results ?? [];
  if (!results) {
    show("empty", headline("empty", "Nothing to judge yet.", "Paste a request, drop a file, or pick an example."));
  } else if (isPartial) {
    show(
      "list",
      headline("list", "Still judging.", `These are the first ${results.length} requests.`),
      listView(results),
    );
  } else if (contents) {
    const whyUnjudged = first && "error" in first ? first.error : "None of it is a CertificateSigningRequest.";
    show("list", contentsSummary(contents, whyUnjudged), contentsView(contents));
  } else if (!first || results.length > 1) {
    show("list", listSummary(results, skipped), results.length > 0 && listView(results));
  } else if ("error" in first) {
    show("unreadable", headline("unreadable", "This cannot be read as a request.", first.error));
  } else {
    const signersTitle = sharedOptions.policy ? "The policy's signers" : "The three signers";
    showReport(first, [
      bare && card(signersTitle, signerCards(bare.bySigner, first, chooseSigner)),
      Boolean(skipped) && h("p.hint", skippedNote(skipped)),
      card("What was judged", requestTable(first), bare && manifestButtons(input, first, sharedOptions)),
    ]);
  }
}

/** Without `details`, it also works while the core is still loading. */
export function showReport(report: Report, details?: Child): void {
  const findings = findingList(report.findings);
  show(toneOfReport(report), verdictView(report), [findings && card("Findings", findings), details], wayView(report));
}

export function clearAnswer(): void {
  show("empty", null);
}

export function showObstacle(problem: string): void {
  show("unreadable", headline("unreadable", "There is no verdict until this is fixed.", problem, "wrong option"));
}

function show(tone: string, verdict: Child, details?: Child, way?: Child): void {
  byId("verdict-card").className = `card verdict ${tone}`;
  fill(byId("verdict"), verdict);
  fill(byId("way"), way);
  const focused = document.activeElement?.id;
  fill(byId("details"), details);
  // A control that was drawn anew keeps the keyboard's place.
  if (focused && document.activeElement === document.body) document.getElementById(focused)?.focus();
}

function manifestButtons(input: string | Uint8Array, report: Report, options: CheckOptions): Child {
  if (report.verdict !== "accepted") return null;
  const judged = { ...options, ...optionsOf(report) };
  const yaml = toManifestYaml(input, judged);
  // A new key's file has the same name.
  const name = toManifest(input, judged).metadata?.name ?? "request";
  const hint = h("span.hint", "Ready for ", h("code", "kubectl create -f"));
  return h(
    "div.buttons",
    copyButton("Copy manifest", yaml),
    downloadButton("Download manifest", `${name}.yaml`, yaml),
    hint,
  );
}

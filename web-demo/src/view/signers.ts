// How each signer would judge a bare request, side by side.

import type { Report } from "csrkit/slim";
import { button, h, set } from "../dom";
import { badge } from "./verdict";

export function signerCards(bySigner: [string, Report][], chosen: Report, choose: (name: string) => void): HTMLElement {
  const cards = bySigner.map(([name, { signerName, verdict, message, usages }]) => {
    const isChosen = signerName === chosen.signerName;
    const title = h("span.name", name, isChosen && chosen.alternatives.length > 0 && h("span.hint", " best fit"));
    const content = [title, badge(verdict), h("span.hint", message || usages.join(", "))];
    return set(
      button(content, () => choose(name), "signer"),
      { id: `signer-${name}`, "aria-pressed": String(isChosen) },
    );
  });
  return h("div.signers", cards);
}

// A certificate's validity on a time line, with the backdating and the CA's end.

import { type CertificateInfo, describeDuration } from "csrkit/slim";
import { h, set } from "../dom";

export function secondsBetween(from: string, to: string): number {
  const seconds = (time: string): number => Math.floor(Date.parse(time) / 1000);
  return Math.max(0, seconds(to) - seconds(from));
}

export function timeline({ notBefore, notAfter }: CertificateInfo, signedAt: string, caEnd: string): HTMLElement {
  const span = (kind: string, event: string, from: string, to: string, caption: string): HTMLElement => {
    const seconds = secondsBetween(from, to);
    const item = point(kind, event, from, `${caption} ${roughly(seconds)}`);
    // On a true scale, five minutes beside ten years would be invisible.
    item.style.flexGrow = String(Math.log10(10 + seconds) ** 2);
    return item;
  };
  const ends =
    notAfter === caEnd
      ? [point("last.warning", "Ends with the CA", caEnd, "")]
      : [span("spare", "Ends", notAfter, caEnd, "the CA lasts another"), point("last", "CA ends", caEnd, "")];
  const items = [
    span("backdated", "Starts", notBefore, signedAt, "backdated by"),
    span("valid", "Signed", signedAt, notAfter, "valid for"),
    ends,
  ];
  return h(
    "figure",
    set(h("ol.timeline", items), { "aria-label": "Validity" }),
    h("figcaption.hint", "In UTC, and not to scale."),
  );
}

function point(kind: string, event: string, time: string, caption: string): HTMLLIElement {
  const moment = set(h("time", h("span", time.slice(0, 10)), " ", h("span", time.slice(11, 19))), { datetime: time });
  return h(`li.${kind}`, h("strong", event), moment, h("span.caption", caption));
}

/** Describes a duration in its largest unit alone. */
function roughly(seconds: number): string {
  const unit = [86_400, 3600, 60].find((size) => seconds >= 2 * size) ?? 1;
  return describeDuration(Math.round(seconds / unit) * unit);
}

import type { Finding } from "csrkit/slim";
import { h } from "../dom";
import { copyButton } from "../files";

export function findingList(findings: Finding[]): HTMLElement | false {
  return findings.length > 0 && h("ul.findings", findings.map(findingItem));
}

function findingItem({ severity, code, field, message, advice, commands }: Finding): HTMLElement {
  return h(
    `li.${severity}`,
    h("p.labels", h("span.badge", severity), h("code", field), h("code.code", code)),
    h("p.message", message),
    h("p.remedy", h("strong", "Fix: "), advice, commands.length > 0 ? ":" : ""),
    commands.map((line) => h("div.command", h("code", line), copyButton("Copy", line))),
  );
}

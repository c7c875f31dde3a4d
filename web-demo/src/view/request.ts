// The decoded request, with the fields that findings point at marked.

import { describeDuration, type Finding, type Report, type RequestInfo } from "csrkit/slim";
import { type Child, h } from "../dom";
import { attributeChip, chip, chips, droppedChip, extensionText } from "./values";

/** A label, the findings' fields that belong to it, and its content if it has any. */
type Row = [label: string, fields: string[], content: Child];

const FIELD_OF_ATTRIBUTE: Record<string, string> = { O: "subject.organizations", CN: "subject.commonName" };

export function requestTable(report: Report): HTMLElement {
  const { request, findings, expirationSeconds: seconds } = report;
  const rows: Row[] = [
    ["Name", ["metadata.name"], report.name],
    ["Pod", ["spec.podName", "spec.serviceAccountName", "spec.nodeName"], report.pod],
    ["Signer", ["spec.signerName"], report.signerName],
    ["Usages", ["spec.usages"], chips(report.usages, chip)],
    [
      "Lifetime",
      ["spec.expirationSeconds"],
      seconds !== null && (seconds < 0 ? `${seconds} seconds` : describeDuration(seconds)),
    ],
    ["Requester", ["spec.username"], report.requester],
    ["State", [], report.state],
    ...(request ? requestRows(request, findings) : [["Request", ["spec.request"], "cannot be decoded"] satisfies Row]),
  ];
  const views = rows.map(([label, fields, content]) => {
    const severity = severityOf(findings, fields);
    if (!content && !severity) return null;
    return h(
      `div.${severity ?? "plain"}`,
      h("dt", label),
      h("dd", content || h("i", "none"), severity && h("span.badge", severity)),
    );
  });
  return h("dl.facts", views);
}

function requestRows(request: RequestInfo, findings: Finding[]): Row[] {
  const attributes = chips(request.subjectAttributes, (attribute) =>
    attributeChip(attribute, severityOf(findings, [FIELD_OF_ATTRIBUTE[attribute.name] ?? ""])),
  );
  const hasOthers = request.otherNames.length > 0;
  return [
    ["Subject", ["subject", ...Object.values(FIELD_OF_ATTRIBUTE)], attributes || h("i", "empty")],
    ["DNS names", ["subjectAltName.dnsNames"], chips(request.dnsNames, chip)],
    ["IP addresses", ["subjectAltName.ipAddresses"], chips(request.ipAddresses, chip)],
    ["Emails", ["subjectAltName.emailAddresses"], chips(request.emailAddresses, chip)],
    ["URIs", ["subjectAltName.uris"], chips(request.uris, chip)],
    [hasOthers ? "Other names" : "Alternative names", ["subjectAltName"], chips(request.otherNames, droppedChip)],
    ["Extensions", ["extensions"], chips(request.extensions.map(extensionText), chip)],
    ["Key", ["key"], request.key.type],
    ["Signature", ["signature"], `${request.signatureAlgorithm}, ${request.signatureValid ? "valid" : "not valid"}`],
  ];
}

/** Returns the worst severity, which is the first since errors are sorted first. */
function severityOf(findings: Finding[], fields: string[]): string | undefined {
  return findings.find(({ field }) => fields.includes(field))?.severity;
}

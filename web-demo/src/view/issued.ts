// The certificate beside its request, so that what changed stands out.

import {
  type Authority,
  type Certificate,
  type CertificateInfo,
  describeDuration,
  inspectCertificate,
  type Report,
  type RequestInfo,
  type SubjectAttribute,
} from "csrkit/slim";
import { type Child, h, set } from "../dom";
import { copyButton, downloadButton } from "../files";
import { findingList } from "./findings";
import { secondsBetween, timeline } from "./timeline";
import { attributeChip, chip, chips, droppedChip, extensionText } from "./values";
import { headline } from "./verdict";

type Row = [label: string, asked: Child, issued: Child, changes?: (string | false)[]];

export function issuedView(report: Report, certificate: Certificate, ca: Authority, signedAt: Date): Child {
  const issued = inspectCertificate(certificate.pem);
  // The request's own findings are on the page already.
  const fromCa = certificate.findings.filter(({ code }) => !report.findings.some((finding) => finding.code === code));
  const rows: Row[] = [
    ...(report.request ? identityRows(report.request, issued) : []),
    ["Usages", chips(report.usages, chip), chips(issued.usages, chip)],
    [
      "Lifetime",
      report.expirationSeconds === null ? "the CA's longest" : describeDuration(report.expirationSeconds),
      describeDuration(secondsBetween(issued.notBefore, issued.notAfter)),
      [fromCa.some(({ field }) => field === "spec.expirationSeconds") && "cut short"],
    ],
    ["Serial", h("i", "random"), h("code", issued.serial)],
  ];
  const pem = Object.assign(h("pre"), { textContent: certificate.pem });
  const hasChain = certificate.chainPem !== certificate.pem;
  return [
    h("div.accepted", headline("accepted", `Issued by ${issued.issuer}`, null, "issued")),
    h(
      "div.buttons",
      downloadButton("Download certificate", "certificate.pem", certificate.pem),
      copyButton("Copy certificate", certificate.pem),
      hasChain && downloadButton("Download chain", "chain.pem", certificate.chainPem),
      downloadButton("Download CA", "ca.pem", ca.certificatePem),
    ),
    findingList(fromCa),
    timeline(issued, signedAt.toISOString(), ca.notAfter),
    comparison(rows),
    h("details", h("summary", "The certificate as PEM"), pem),
  ];
}

function identityRows(request: RequestInfo, issued: CertificateInfo): Row[] {
  const kept = request.subjectAttributes.filter((attribute) => attribute.issued);
  const isMoved = (attribute: SubjectAttribute, index: number): boolean =>
    attribute.name !== kept[index]?.name || attribute.value !== kept[index].value;
  const moved = new Set(issued.subjectAttributes.filter(isMoved));
  const names = { dnsNames: "DNS names", ipAddresses: "IP addresses", emailAddresses: "Emails", uris: "URIs" } as const;
  const extensions = request.extensions.map(extensionText);
  return [
    [
      "Subject",
      chips(request.subjectAttributes, attributeChip),
      chips(issued.subjectAttributes, (attribute) =>
        attributeChip(attribute, moved.has(attribute) ? "moved" : "plain"),
      ),
      [kept.length < request.subjectAttributes.length && "dropped", moved.size > 0 && "reordered"],
    ],
    ...(Object.keys(names) as (keyof typeof names)[]).map(
      (kind): Row => [names[kind], chips(request[kind], chip), chips(issued[kind], chip)],
    ),
    ["Other names", chips(request.otherNames, droppedChip), null, ["dropped"]],
    ["Extensions", chips(extensions, droppedChip), null, ["ignored"]],
    ["Key", request.key.type, issued.key.type],
  ];
}

function comparison(rows: Row[]): HTMLElement {
  const cell = (side: string, content: Child): HTMLElement =>
    set(h("td", content || h("i", "none")), { "data-side": side });
  const body = rows
    .filter(([, asked, issued]) => asked || issued)
    .map(([label, asked, issued, changes = []]) => {
      const tags = changes.map(
        (change) => change && h(`span.badge.${change === "reordered" ? "moved" : "warning"}`, change),
      );
      return h("tr", set(h("th", label, tags), { scope: "row" }), cell("Request", asked), cell("Certificate", issued));
    });
  const head = h(
    "tr",
    h("td"),
    ["Request", "Certificate"].map((title) => set(h("th", title), { scope: "col" })),
  );
  return h("table.comparison", h("thead", head), h("tbody", body));
}

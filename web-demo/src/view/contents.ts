// Certificates, kubeconfigs and revocation lists, which are shown but not judged.

import type { CertificateInfo, Contents, KubeconfigInfo, RequestInfo, RevocationListInfo } from "csrkit/slim";
import { button, type Child, card, fill, h, set } from "../dom";
import { chip, chips } from "./values";
import { headline } from "./verdict";

type Row = [label: string, content: Child];

/** A system's bundle has more, and a file may have thousands. */
const MAX_CARDS = 50;
const NOUNS: Record<Contents["kind"], string> = {
  certificate: "certificate",
  kubeconfig: "kubeconfig context",
  request: "cert-manager request",
  unreadable: "damaged part",
  revocationList: "revocation list",
};

/** `whyUnjudged` is the core's word on the missing request, which may be there but damaged. */
export function contentsSummary(contents: Contents[], whyUnjudged: string): Child {
  const counts = Object.entries(NOUNS).flatMap(([kind, noun]) => {
    const count = contents.filter((item) => item.kind === kind).length;
    if (kind === "kubeconfig" && count === 1) return "a kubeconfig";
    return count === 0 ? [] : count === 1 ? `a ${noun}` : `${count} ${noun}s`;
  });
  return headline("list", `This holds ${counts.join(" and ")}.`, whyUnjudged);
}

export function contentsView(contents: Contents[]): Child {
  const cards = contents.flatMap((item): (() => Child)[] => {
    if (item.kind === "certificate") return [() => certificateCard(item.isCa ? "CA certificate" : "Certificate", item)];
    if (item.kind === "request")
      return [() => factCard("cert-manager's request", [...nameRows(item), ["Key", item.key.type]])];
    if (item.kind === "unreadable") return [() => card("Cannot be read", h("p.notice.error", item.message))];
    if (item.kind === "revocationList") return [() => revocationCard(item)];
    const { certificate, certificateAuthorities } = item;
    return [
      () => kubeconfigCard(item),
      () => certificate && certificateCard("Client certificate", certificate),
      ...certificateAuthorities.map((ca) => () => certificateCard("The server's CA", ca)),
    ];
  });
  return someOf(cards);
}

/** The first cards, and a button that puts the next in its own place. */
function someOf(cards: (() => Child)[]): Child {
  const rest = cards.slice(MAX_CARDS);
  const more = h("div.stack");
  const showMore = (): void => {
    fill(more, someOf(rest));
    set(more, { tabindex: "-1" }).focus({ preventScroll: true });
  };
  fill(more, h("div.buttons", button(`Show more (${rest.length} left)`, showMore)));
  return [cards.slice(0, MAX_CARDS).map((draw) => draw()), rest.length > 0 && more];
}

function nameRows(info: CertificateInfo | RequestInfo): Row[] {
  const subject = chips(info.subjectAttributes, ({ name, value }) => chip(`${name}=${value}`));
  return [
    ["Subject", subject || h("i", "empty")],
    ["DNS names", chips(info.dnsNames, chip)],
    ["IP addresses", chips(info.ipAddresses, chip)],
    ["Emails", chips(info.emailAddresses, chip)],
    ["URIs", chips(info.uris, chip)],
  ];
}

function certificateCard(title: string, info: CertificateInfo): HTMLElement {
  return factCard(title, [
    ["Found in", info.place && h("bdi", info.place)],
    ...nameRows(info),
    ["Issuer", h("bdi", info.issuer)],
    ["Usages", chips(info.usages, chip)],
    ["Starts", [time(info.notBefore), !isPast(info.notBefore) && h("span.badge.warning", "not yet valid")]],
    ["Ends", [time(info.notAfter), isPast(info.notAfter) && h("span.badge.error", "expired")]],
    ["Key", info.key.type],
    ["Serial", h("code", info.serial)],
    ["Fingerprint", h("code", info.fingerprint)],
  ]);
}

function kubeconfigCard(info: KubeconfigInfo): HTMLElement {
  return factCard(info.isCurrent ? "Kubeconfig" : "Another context", [
    ["Context", info.context ? h("bdi", info.context) : h("i", "none")],
    ["All contexts", info.contexts.some((name) => name !== info.context) && chips(info.contexts, chip)],
    ["Server", info.server && h("code", info.server)],
    ["Logs in with", chips(info.credentials, chip)],
    ["Certificate file", info.certificatePath && h("code", info.certificatePath)],
  ]);
}

function revocationCard(info: RevocationListInfo): HTMLElement {
  const revoked = chips(info.entries, ({ serial, revokedAt }) => chip(`${serial} on ${revokedAt.slice(0, 10)}`));
  return factCard("Revocation list", [
    ["Issuer", h("bdi", info.issuer)],
    ["Version", String(info.version)],
    ["Number", info.number && h("code", info.number)],
    ["Made", time(info.thisUpdate)],
    ["Next due", info.nextUpdate && time(info.nextUpdate)],
    ["Revoked serials", revoked || h("i", "none")],
  ]);
}

function factCard(title: string, rows: Row[]): HTMLElement {
  const views = rows.map(([label, content]) => content && h("div.plain", h("dt", label), h("dd", content)));
  return card(title, h("dl.facts", views));
}

function time(moment: string): HTMLElement {
  return set(h("time", `${moment.slice(0, 10)} ${moment.slice(11, 19)} UTC`), { datetime: moment });
}

function isPast(moment: string): boolean {
  return Date.parse(moment) <= Date.now();
}

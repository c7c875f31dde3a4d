// The "New request" form.

import { type Finding, type KeyType, keyTypes } from "csrkit/slim";
import { byId, fill, h, ignoreDoubleClick, problemNotice } from "./dom";
import { PlainField } from "./field";
import { KeyEntry } from "./key-list";
import { make, type Order } from "./maker";
import type { PolicyBox } from "./policy";
import { SIGNERS } from "./signers";
import { findingList } from "./view/findings";

const FIELDS = ["node", "commonName", "organizations", "dnsNames", "ipAddresses", "uris", "emailAddresses"] as const;
type Field = (typeof FIELDS)[number];

/** What is worth asking for each built-in signer. A policy's may want anything but a node. */
const ASKED: Record<string, readonly Field[]> = {
  "kubelet-serving": ["node", "dnsNames", "ipAddresses"],
  "kubelet-client": ["node"],
  client: ["commonName", "organizations"],
} satisfies Record<(typeof SIGNERS)[number], Field[]>;

type RequestListener = (pem: string, signer: string, key: HTMLElement) => void;

export class RequestForm {
  readonly #signer = byId<HTMLSelectElement>("new-signer");
  readonly #keyType = byId<HTMLSelectElement>("new-key-type");
  readonly #progress = byId("new-progress");
  readonly #fields = new Map(FIELDS.map((name) => [name, new PlainField(`new-${name}`, () => this.#dropProblem())]));
  readonly #policy: PolicyBox;
  readonly #onRequest: RequestListener;
  #isBusy = false;

  constructor(policy: PolicyBox, onRequest: RequestListener) {
    this.#policy = policy;
    this.#onRequest = onRequest;
    this.#keyType.append(...keyTypes().map((name) => new Option(name)));
    this.#signer.addEventListener("change", () => {
      this.#showFields();
      this.#dropProblem();
    });
    byId("new-form").addEventListener("submit", (event) => {
      event.preventDefault();
      if (!this.#isBusy) void this.#make();
    });
    ignoreDoubleClick(byId("new-make"));
  }

  offerSigners(names: readonly string[] = SIGNERS): void {
    const chosen = this.#signer.value;
    this.#signer.replaceChildren(...names.map((name) => new Option(name, name, false, name === chosen)));
    this.#showFields();
  }

  #asked(): readonly Field[] {
    return ASKED[this.#signer.value] ?? FIELDS.filter((name) => name !== "node");
  }

  #showFields(): void {
    for (const name of FIELDS) byId(`new-${name}-field`).hidden = !this.#asked().includes(name);
  }

  #dropProblem(): void {
    byId("new-problem").replaceChildren();
  }

  #order(): Order {
    const entries = this.#asked().map((name) => {
      const text = this.#fields.get(name)?.text()?.trim() ?? "";
      if (name === "node" || name === "commonName") return [name, text];
      return [name, (name === "organizations" ? groupsOf(text) : text.split(/[\s,]+/)).filter(Boolean)];
    });
    const { node, ...fields } = Object.fromEntries(entries);
    const options = { ...this.#policy.value(), signer: this.#signer.value };
    return { node, fields, keyType: this.#keyType.value as KeyType, options };
  }

  async #make(): Promise<void> {
    const problem = this.#policy.problem();
    if (problem) return this.#showProblem(problem, []);
    const order = this.#order();
    this.#dropProblem();
    this.#setBusy(true);
    const outcome = await make(order).finally(() => this.#setBusy(false));
    if ("error" in outcome) return this.#showProblem(outcome.error, outcome.findings);
    const { name, subject, pem, key } = outcome;
    const entry = new KeyEntry({
      title: subject || "(empty subject)",
      isCa: false,
      description: `The ${order.keyType} key of the request ${name}.`,
      name,
      pem: key,
      companion: { label: "Download request", fileName: `${name}.csr`, pem },
    });
    entry.markNeeded();
    // An RSA key takes long enough for the user to have turned to something else.
    if (byId("new-form").contains(document.activeElement)) entry.focus();
    this.#onRequest(pem, order.options.signer, entry.element);
  }

  #showProblem(problem: string, findings: Finding[]): void {
    fill(byId("new-problem"), problemNotice(h("strong", "Nothing was made: "), problem), findingList(findings));
  }

  #setBusy(isBusy: boolean): void {
    this.#isBusy = isBusy;
    // Not `disabled`, which would lose the keyboard's place.
    byId("new-make").ariaDisabled = String(isBusy);
    fill(this.#progress, isBusy && `Making the ${this.#keyType.value} key…`);
  }
}

/** A group's name may have spaces in it, and within double quotes also commas. */
function groupsOf(text: string): string[] {
  return Array.from(
    text.matchAll(/\s*(?:"([^"]*)"\s*|([^,]*))(?:,|$)/g),
    ([, quoted, plain]) => quoted ?? plain?.trim() ?? "",
  );
}

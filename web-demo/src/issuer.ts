// The "Issue it" card: choosing a CA, and signing.

import {
  Authority,
  containsPrivateKey,
  createCa,
  generateKey,
  parseDuration,
  Refused,
  type Report,
  type SignOptions,
  sensitiveKind,
} from "csrkit/slim";
import { button, byId, type Child, fill, h, ignoreDoubleClick, problemNotice } from "./dom";
import { explain } from "./explain";
import { PlainField } from "./field";
import { bytesOf } from "./files";
import type { Answer } from "./judge";
import { KeyEntry } from "./key-list";
import { optionsOf } from "./options";
import { findingList } from "./view/findings";
import { issuedView } from "./view/issued";

const THROWAWAY_NAME = "csrkit throw-away test CA";

const field = (id: string): HTMLInputElement => byId(id);
const noCertificate = (why: string): HTMLElement => problemNotice(h("strong", "No certificate: "), why);

export class Issuer {
  readonly #output = byId("issued");
  readonly #longest = new PlainField("max-duration", () => this.#output.replaceChildren());
  #offered: { input: string | Uint8Array; report: Report; options: SignOptions } | undefined;
  /** One for the page's life, so that a downloaded CA verifies later certificates too. */
  #throwaway: { ca: Promise<Authority>; key: KeyEntry } | undefined;

  constructor() {
    ignoreDoubleClick(byId("sign"));
    // Someone who only looks at a test certificate is not asked to save its CA's key. Someone who takes it is.
    this.#output.addEventListener("click", ({ target }) => {
      const isTaken = target instanceof HTMLButtonElement && this.#output.querySelector(".comparison");
      if (isTaken && !field("use-own").checked) this.#throwaway?.key.markNeeded();
    });
    byId("sign").addEventListener("click", () => this.#sign({}));
    byId("own-ca").addEventListener("keydown", ({ key, isComposing, target }) => {
      if (key === "Enter" && !isComposing && (target as HTMLInputElement).type !== "file") void this.#sign({});
    });
    byId("issue").addEventListener("input", () => {
      byId("own-ca").hidden = !field("use-own").checked;
      const { value } = field("ca-certificate");
      field("ca-certificate").type = containsPrivateKey(value) || sensitiveKind(value) ? "password" : "text";
      this.#output.replaceChildren();
    });
    for (const id of ["ca-certificate", "ca-key"]) {
      // Whichever was given last counts.
      const [pasted, picked] = [field(id), field(`${id}-file`)];
      pasted.addEventListener("input", () => Object.assign(picked, { value: "" }));
      picked.addEventListener("input", () => Object.assign(pasted, { value: "" }));
    }
  }

  /** The request has changed, so whatever was issued no longer belongs to it. */
  withdraw(): void {
    this.#offered = undefined;
    this.#output.replaceChildren();
  }

  hide(): void {
    byId("issue").hidden = true;
  }

  offer({ input, sharedOptions, results, bare }: Answer): void {
    const [report] = results?.length === 1 ? results : [];
    const isAccepted = report !== undefined && "verdict" in report && report.verdict === "accepted";
    byId("issue").hidden = !isAccepted;
    if (isAccepted) this.#offered = { input, report, options: { ...sharedOptions, ...(bare && optionsOf(report)) } };
  }

  async #sign(overrides: SignOptions): Promise<void> {
    const offered = this.#offered;
    if (!offered) return;
    let view: Child;
    try {
      const [ca, now] = [await this.#authority(), new Date()];
      const certificate = await ca.sign(offered.input, { ...offered.options, ...overrides, now });
      view = issuedView(offered.report, certificate, ca, now);
    } catch (error) {
      view = error instanceof Refused ? this.#refusalView(error.report) : noCertificate(explain(error));
    }
    if (offered === this.#offered) fill(this.#output, view);
  }

  #refusalView({ verdict, message, findings, signerName }: Report): Child {
    if (verdict !== "ignored") return [noCertificate(message), findingList(findings)];
    const signAnyway = () => this.#sign({ ignoreStatus: true, signer: signerName ?? undefined });
    return [noCertificate(message), h("div.buttons", button("Sign it anyway", signAnyway))];
  }

  /** `Authority.throwaway` would keep its key to itself. */
  #makeThrowaway(): { ca: Promise<Authority>; key: KeyEntry } {
    const pem = generateKey();
    const certificate = createCa(THROWAWAY_NAME, pem);
    const key = new KeyEntry({
      title: `CN=${THROWAWAY_NAME}`,
      isCa: true,
      description: "Save it only if you will sign with this CA again. After a reload the page makes a new CA.",
      name: "ca",
      pem,
      companion: { label: "Download its certificate", fileName: "ca.pem", pem: certificate },
    });
    return { ca: Authority.load(certificate, pem), key };
  }

  async #authority(): Promise<Authority> {
    if (!field("use-own").checked) {
      this.#throwaway ??= this.#makeThrowaway();
      return this.#throwaway.ca;
    }
    const content = async (id: string): Promise<string | Uint8Array> => {
      const file = field(`${id}-file`).files?.[0];
      return file ? bytesOf(file) : field(id).value;
    };
    const longest = this.#longest.text()?.trim();
    const options = {
      password: field("ca-password").value || undefined,
      maxDurationSeconds: longest ? parseDuration(longest) : undefined,
    };
    const [certificate, key] = [await content("ca-certificate"), await content("ca-key")];
    const missing = [!certificate && "certificate", !key && !containsPrivateKey(certificate) && "key"].filter(Boolean);
    if (missing.length > 0) throw new Error(`give the CA's ${missing.join(" and ")} above, pasted or from a file`);
    return Authority.load(certificate, key || certificate, options);
  }
}

// A link that carries a request in its fragment, which browsers never send to a server.
// It holds only what the core has parsed and written out again, since no search finds every secret.

import { checkMany, InputError, type Report, rewritePolicy, rewriteRequests } from "csrkit/slim";
import { fill, h, problemNotice } from "./dom";
import { copyButton } from "./files";

/** Chromium opens no longer address. */
const MAX_LINK_LEN = 2_000_000;
/** The one free text that no parser vouches for. A key of 256 bits takes 43 digits of base64. */
const USER_NAME = /^(?!.*[\w+/-]{41}).{1,253}$/;
const RELEASE = /^v?1\.[\w.+-]{1,30}$/;

export function readLink(hash = location.hash): { text: string; choices: URLSearchParams } | undefined {
  const choices = new URLSearchParams(hash.slice(1));
  const text = choices.get("request");
  return text === null ? undefined : { text, choices };
}

/** The address bar is left alone, since the browser's history would keep the request. */
export function offerLink(place: HTMLElement, input: string | Uint8Array, given: URLSearchParams): void {
  try {
    const choices = input.length > MAX_LINK_LEN ? undefined : contentOfLink(input, given);
    if (!choices || linkTo(choices).length > MAX_LINK_LEN) refuseLink(place, "This is too long for a link.");
    else showLink(place, choices, omissions(input, given, choices));
  } catch (error) {
    if (!(error instanceof InputError)) throw error;
    refuseLink(place, `A link carries only requests and a policy that can be read: ${error.message}`);
  }
}

export function refuseLink(place: HTMLElement, why: string): void {
  fill(place, problemNotice(why));
}

function contentOfLink(input: string | Uint8Array, given: URLSearchParams): URLSearchParams {
  const choices = new URLSearchParams(given);
  choices.set("request", rewriteRequests(input));
  const policy = given.get("policy");
  if (policy !== null) choices.set("policy", rewritePolicy(policy));
  if (!USER_NAME.test(given.get("requester") ?? "")) choices.delete("requester");
  if (!RELEASE.test(given.get("release") ?? "")) choices.delete("release");
  return choices;
}

function linkTo(choices: URLSearchParams): string {
  return new URL(`#${choices}`, location.href).href;
}

function showLink(place: HTMLElement, choices: URLSearchParams, notices: string[]): void {
  const link = linkTo(choices);
  const field = Object.assign(h("input"), { value: link, readOnly: true, ariaLabel: "Link" });
  fill(
    place,
    h("div.link", field, copyButton("Copy link", link)),
    h("p.hint", `Whoever gets this link can read the request${choices.has("policy") ? " and the policy" : ""}.`),
    notices.map((notice) => h("p.notice", notice)),
  );
  field.focus();
  field.select();
}

/** Why the link may be judged otherwise. A mistake such as wrapped base64 does not survive being written anew. */
function omissions(input: string | Uint8Array, given: URLSearchParams, linked: URLSearchParams): string[] {
  const codesOf = (result: Report | InputError): string[] =>
    result instanceof InputError ? [] : result.findings.map(({ code }) => code);
  const kept = new Set(checkMany(linked.get("request") ?? "").flatMap(codesOf));
  const lost = [...new Set(checkMany(input).flatMap(codesOf))].filter((code) => !kept.has(code));
  const notices = [];
  if (lost.length > 0) notices.push(`The link has the request written anew, and so without ${lost.join(", ")}.`);
  if (given.has("requester") && !linked.has("requester")) notices.push("The link does not say who asks.");
  return notices;
}

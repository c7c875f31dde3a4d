// Keeping what looks like a private key or a kubeconfig off the screen. It is a guess, so it can be taken back.

import { containsPrivateKey, InputError, rewriteRequests } from "csrkit/slim";
import { button, fill, h } from "./dom";

export type Secret = "key" | "kubeconfig";

/** The event that comes before hidden text takes the place of whatever was typed since. */
export const BEFORE_SHOWING = "beforeshowing";

const KEY_HIDDEN = "(private key hidden)";
const KUBECONFIG_HIDDEN = "(kubeconfig hidden)";
/** A key that was cut short ends where the next block begins. */
const KEY_BLOCK = /-----BEGIN[A-Z0-9 ]*PRIVATE KEY-----[\s\S]*?(-----END[A-Z0-9 ]*-----|(?=\r?\n?-----BEGIN)|$)/g;
/** As `openssl pkey -text` prints them. */
const SECRET_NUMBER = /\b(priv|privateExponent|prime\d|exponent\d|coefficient):(\r?\n +[0-9a-f:]+)*/g;
const BASE64 = /[A-Za-z0-9+/=]{64,}(\r?\n *[A-Za-z0-9+/=]+$)*/gm;

const entry = (names: string): RegExp => new RegExp(`(?:^|[\\s{,])["']?(?:${names})["']?\\s*:`);
const KUBECONFIG_SIGNS: [RegExp, RegExp][] = [
  [entry("clusters"), entry("cluster")],
  [entry("user"), entry("token|password|exec|auth-provider|client-key-data")],
];

/** By its looks and not by parsing, since a broken or partial one holds the same secrets. */
export function looksLikeKubeconfig(text: string): boolean {
  return KUBECONFIG_SIGNS.some((signs) => signs.every((sign) => sign.test(text)));
}

/** What can be shown of the text. Nothing of a kubeconfig can, since a token has no looks of its own. */
export function masked(text: string, secret: Secret): string {
  if (secret === "kubeconfig") return KUBECONFIG_HIDDEN;
  const rest = text
    .replace(KEY_BLOCK, KEY_HIDDEN)
    .replace(SECRET_NUMBER, KEY_HIDDEN)
    .replace(BASE64, (value) => (containsPrivateKey(value) ? btoa(requestsIn(value) ?? "") || KEY_HIDDEN : value));
  return containsPrivateKey(rest) ? KEY_HIDDEN : rest;
}

/** The input's requests as the core writes them, which is never with a secret. */
export function requestsIn(input: string | Uint8Array): string | undefined {
  try {
    return rewriteRequests(input);
  } catch (error) {
    if (error instanceof InputError) return undefined;
    throw error;
  }
}

export function warnOf(secret: Secret, place: HTMLElement, putBack: () => void): void {
  const [title, advice] =
    secret === "key"
      ? ["That held a private key. ", "It is hidden, and has not left this page. If it went elsewhere, make a new one."]
      : ["That is a kubeconfig. ", "It is hidden, as it may hold a key or a token, and has not left this page."];
  const show = button("Show it as it was", () => {
    dispatchEvent(new Event(BEFORE_SHOWING));
    putBack();
  });
  fill(place, h("div.notice", h("p", h("strong", title), advice), show));
}

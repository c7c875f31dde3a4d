// Keeping what looks like a private key, a Secret or a kubeconfig off the screen. It is a guess, so it can be taken back.

import { containsPrivateKey, rewriteRequests, type SensitiveKind } from "csrkit/slim";
import { button, fill, h } from "./dom";
import { tryReading } from "./explain";

export type Secret = "key" | SensitiveKind;

/** The event that comes before hidden text takes the place of whatever was typed since. */
export const BEFORE_SHOWING = "beforeshowing";

const KEY_HIDDEN = "(private key hidden)";
const ALL_HIDDEN: Record<SensitiveKind, string> = {
  kubeconfig: "(kubeconfig hidden)",
  secret: "(Secret hidden)",
  keystore: "(keystore hidden)",
};
/** A key that was cut short ends where the next block begins. */
const KEY_BLOCK = /-----BEGIN[A-Z0-9 ]*PRIVATE KEY-----[\s\S]*?(-----END[A-Z0-9 ]*-----|(?=\r?\n?-----BEGIN)|$)/g;
/** As `openssl pkey -text` prints them. */
const SECRET_NUMBER = /\b(priv|privateExponent|prime\d|exponent\d|coefficient):(\r?\n +[0-9a-f:]+)*/g;
const BASE64 = /[A-Za-z0-9+/=]{64,}(\r?\n *[A-Za-z0-9+/=]+$)*/gm;

const MAY_HOLD = "It is hidden, as it may hold a key or a token, and has not left this page.";
const WARNINGS: Record<Secret, [title: string, advice: string]> = {
  key: [
    "That held a private key. ",
    "The key is hidden, but a password or a token beside it may still show. " +
      "It has not left this page. If it went elsewhere, make a new one.",
  ],
  kubeconfig: ["That is a kubeconfig. ", MAY_HOLD],
  secret: ["That looks like a Secret. ", MAY_HOLD],
  keystore: ["That holds a keystore. ", "It is hidden, as it may hold a private key, and has not left this page."],
};

/** What can be shown of the text. Nothing of a Secret or a kubeconfig can, since a token looks like any other text. */
export function masked(text: string, secret: Secret): string {
  if (secret !== "key") return ALL_HIDDEN[secret];
  const rest = text
    .replace(KEY_BLOCK, KEY_HIDDEN)
    .replace(SECRET_NUMBER, KEY_HIDDEN)
    .replace(BASE64, (value) => (containsPrivateKey(value) ? btoa(requestsIn(value) ?? "") || KEY_HIDDEN : value));
  return containsPrivateKey(rest) ? KEY_HIDDEN : rest;
}

/** The input's requests as the core writes them, which is never with a secret. */
export function requestsIn(input: string | Uint8Array): string | undefined {
  return tryReading(() => rewriteRequests(input));
}

export function warnOf(secret: Secret, place: HTMLElement, putBack: () => void): void {
  const [title, advice] = WARNINGS[secret];
  const show = button("Show it as it was", () => {
    dispatchEvent(new Event(BEFORE_SHOWING));
    putBack();
  });
  fill(place, h("div.notice", h("p", h("strong", title), advice), show));
}

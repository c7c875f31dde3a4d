// Options are checked by name and type, since a misspelt one would otherwise be dropped in silence.

import { InputError } from "./errors.js";

export interface CheckOptions {
  /** `kubelet-serving`, `kubelet-client`, `client` or a full name. Manifests for other signers are ignored. */
  signer?: string | undefined;
  /** For a bare request, in place of the signer's usual ones. A manifest must agree. */
  usages?: readonly string[] | undefined;
  /** The lifetime asked for. A manifest that states one must agree. */
  expirationSeconds?: number | undefined;
}

export interface SignOptions extends CheckOptions {
  /** Sign a manifest from a cluster even if it is not approved and waiting. */
  ignoreStatus?: boolean | undefined;
  /** In place of the clock: a `Date`, or RFC 3339. */
  now?: Date | string | undefined;
}

export interface SignManifestOptions extends SignOptions {
  /** Put the CA file's intermediates after the certificate. */
  chain?: boolean | undefined;
}

export interface AuthorityOptions {
  /** The longest lifetime that the CA grants. The default is 365 days, as in Kubernetes. */
  maxDurationSeconds?: number | undefined;
  /** For an encrypted PKCS#8 key. */
  password?: string | Uint8Array | undefined;
}

export type ThrowawayOptions = Pick<AuthorityOptions & SignOptions, "maxDurationSeconds" | "now">;

type Rule = [expected: string, fits: (value: unknown) => boolean];
type Rules<T> = Record<keyof T, Rule>;

const isString = (value: unknown): boolean => typeof value === "string";
const flag: Rule = ["true or false", (value) => typeof value === "boolean"];
const now: Rule = ["a valid Date, or RFC 3339 with a time zone", isTime];
const maxDurationSeconds: Rule = [
  "a positive whole number",
  (value) => Number.isSafeInteger(value) && Number(value) > 0,
];

export const CHECK: Rules<CheckOptions> = {
  signer: ["a string", isString],
  usages: ["an array of strings", (value) => Array.isArray(value) && value.every(isString)],
  expirationSeconds: ["a whole number", Number.isSafeInteger],
};
export const SIGN: Rules<SignOptions> = { ...CHECK, ignoreStatus: flag, now };
export const SIGN_MANIFEST: Rules<SignManifestOptions> = { ...SIGN, chain: flag };
export const AUTHORITY: Rules<AuthorityOptions> = {
  maxDurationSeconds,
  password: ["a string or bytes", (value) => isString(value) || ArrayBuffer.isView(value)],
};
export const THROWAWAY: Rules<ThrowawayOptions> = { maxDurationSeconds, now };

/** A copy without the options that are null or undefined. */
export function validated<T extends object>(options: T | undefined, rules: Rules<T>): T {
  if (typeof (options ?? {}) !== "object") throw new InputError("the options must be an object");
  // Not only its own properties: the options may be a class's getters.
  const names = new Set([...Object.keys(rules), ...Object.keys(options ?? {})]);
  const all = [...names].map((name) => [name, options?.[name as keyof T]] as const);
  const given = all.filter(([, value]) => value !== undefined && value !== null);
  for (const [name, value] of given) {
    if (!Object.hasOwn(rules, name)) {
      throw new InputError(`there is no option ${JSON.stringify(name)}, only ${Object.keys(rules).join(", ")}`);
    }
    const [expected, fits] = rules[name as keyof T];
    if (!fits(value)) throw new InputError(`the option ${name} must be ${expected}`);
  }
  return Object.fromEntries(given) as T;
}

/** Call it when the time is needed: a Worker's clock reads 0 until it handles a request. */
export function unixSeconds(time: Date | string | undefined): number {
  return Math.floor((time === undefined ? Date.now() : new Date(time).getTime()) / 1000);
}

/** `new Date()` alone would read a local time, the 30th of February or "foo 2027". */
function isTime(value: unknown): boolean {
  if (typeof value !== "string")
    return Object.prototype.toString.call(value) === "[object Date]" && !Number.isNaN(Number(value));
  const day = /^(\d{4}-\d\d-\d\d)T[\d:.]+(Z|[+-]\d\d:\d\d)$/i.exec(value)?.[1];
  return day !== undefined && !Number.isNaN(Date.parse(value)) && new Date(day).toISOString().startsWith(day);
}

// Options are checked by name and type, since a misspelt one would otherwise be dropped in silence.

import { call } from "./core.js";
import { InputError } from "./errors.js";
import { isPolicy, type PolicyInput } from "./policy.js";
import { isBytes, toBytes } from "./requests.js";
import type { Template } from "./types.js";

export interface CheckOptions {
  /** `kubelet-serving`, `kubelet-client`, `client` or a full name. Manifests for other signers are ignored. */
  signer?: string | undefined;
  /** For a bare request, in place of the signer's usual ones. A manifest must agree. */
  usages?: readonly string[] | undefined;
  /** The lifetime asked for. A manifest that states one must agree. */
  expirationSeconds?: number | undefined;
  /** Signers of one's own. Only these are then signed for, whichever signer the call names. */
  policy?: PolicyInput | undefined;
  /** The user name that a policy's placeholders stand for. A check falls back to `spec.username`; signing does not. */
  requester?: string | undefined;
}

export interface SignOptions extends CheckOptions {
  /** Take the requester from `spec.username`, for objects that you fetched from an API server. */
  trustRequester?: boolean | undefined;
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
  /** The policy of every sign call, none of which may then give another. */
  policy?: PolicyInput | undefined;
}

export interface RequestOptions extends CheckOptions {
  signer: string;
  /** The manifest's name. Without one it is named after the key. */
  name?: string | undefined;
}

export interface NodeServingOptions {
  /** Let DNS names suffice when the Node has no IP address, as before Kubernetes 1.31. */
  allowDnsOnly?: boolean | undefined;
}

export interface RenewalTimeOptions {
  /** When the certificate arrived. One that was nearly due by then counts from this time. */
  received?: Date | string | undefined;
}

export interface NewCaOptions {
  /** The default is ten years. */
  durationSeconds?: number | undefined;
  /** In place of the clock: a `Date`, or RFC 3339. */
  now?: Date | string | undefined;
}

export interface KubeconfigOptions {
  /** A file with the CAs of the server's certificate. Only its certificates are copied. */
  certificateAuthority?: string | Uint8Array | undefined;
  /** The name to expect in the server's certificate, if not the URL's. */
  tlsServerName?: string | undefined;
  proxyUrl?: string | undefined;
}

export interface SecretOptions {
  namespace?: string | undefined;
}

/** Each Node's name, and the addresses of its status. */
export type NodeAddresses = Readonly<Record<string, readonly string[]>> | ReadonlyMap<string, readonly string[]>;

export interface ApprovalOptions {
  /** Decide on requests to its signers, by their `approve` keys. */
  policy?: PolicyInput | undefined;
  /** Decide on kubelet client requests, by the reviews that Kubernetes asks for. */
  kubeletClients?: boolean | undefined;
  /**
   * Where nodes' addresses lie, such as `192.168.10.0/24`. With one or more, kubelet serving requests are decided on.
   * They wait unless `serviceRanges`, `apiServerCertificate` and `apiServerEndpoints` are all given.
   */
  nodeIpRanges?: readonly string[] | undefined;
  /** Ranges or addresses that no node gets, even inside `nodeIpRanges`. */
  nodeIpExcludes?: readonly string[] | undefined;
  /** Patterns for nodes' DNS names, such as `{node}.nodes.example.com`. Every name with a dot needs one. */
  nodeDnsNames?: readonly string[] | undefined;
  /** Every Node of the cluster, so that an address which two of them claim is noticed. */
  nodes?: NodeAddresses | undefined;
  /** The Nodes labelled `node-role.kubernetes.io/control-plane`, which may share the API server's names. */
  controlPlaneNodes?: readonly string[] | undefined;
  /** `spec.cidrs` of every ServiceCIDR; on a cluster that has none, `spec.clusterIPs` of every Service. */
  serviceRanges?: readonly string[] | undefined;
  /** The certificate that the API server presents, as PEM or DER. */
  apiServerCertificate?: string | Uint8Array | undefined;
  /** The addresses behind the Service `kubernetes` in the namespace `default`. */
  apiServerEndpoints?: readonly string[] | undefined;
}

export type ThrowawayOptions = Pick<AuthorityOptions & SignOptions, "maxDurationSeconds" | "now" | "policy">;

export type Rule = [expected: string, fits: (value: unknown) => boolean];
export type Rules<T> = Record<keyof T, Rule>;

const isString = (value: unknown): boolean => typeof value === "string";
const isStrings = (value: unknown): boolean => Array.isArray(value) && Array.from(value).every(isString);
const string: Rule = ["a string", isString];
export const wholeNumber: Rule = ["a whole number", Number.isSafeInteger];
export const file: Rule = ["a string or bytes", (value) => isString(value) || ArrayBuffer.isView(value)];
const strings: Rule = ["an array of strings", isStrings];
export const name: Rule = ["a string that holds no private key", isName];
export const names: Rule = [
  "an array of strings that hold no private key",
  (value) => Array.isArray(value) && Array.from(value).every(isName),
];
const policy: Rule = [
  "a policy file's text, or a Policy",
  (value) => isString(value) || isBytes(value) || isPolicy(value),
];
export const flag: Rule = ["true or false", (value) => typeof value === "boolean"];
export const now: Rule = ["a valid Date, or RFC 3339 with a time zone", isTime];

export const CHECK: Rules<CheckOptions> = {
  signer: string,
  usages: strings,
  expirationSeconds: wholeNumber,
  policy,
  requester: string,
};
export const SIGN: Rules<SignOptions> = { ...CHECK, trustRequester: flag, ignoreStatus: flag, now };
export const SIGN_MANIFEST: Rules<SignManifestOptions> = { ...SIGN, chain: flag };
export const AUTHORITY: Rules<AuthorityOptions> = { maxDurationSeconds: wholeNumber, password: file, policy };
export const THROWAWAY: Rules<ThrowawayOptions> = { maxDurationSeconds: wholeNumber, now, policy };
export const APPROVAL: Rules<ApprovalOptions> = {
  policy,
  kubeletClients: flag,
  nodeIpRanges: strings,
  nodeIpExcludes: strings,
  nodeDnsNames: strings,
  nodes: ["an object or a Map from names to arrays of strings", isNodes],
  controlPlaneNodes: strings,
  serviceRanges: strings,
  apiServerCertificate: file,
  apiServerEndpoints: strings,
};
export const REQUEST: Rules<RequestOptions> = { ...CHECK, signer: name, usages: names, requester: name, name };
export const NODE_SERVING: Rules<NodeServingOptions> = { allowDnsOnly: flag };
export const RENEWAL: Rules<RenewalTimeOptions> = { received: now };
export const NEW_CA: Rules<NewCaOptions> = { durationSeconds: wholeNumber, now };
export const KUBECONFIG: Rules<KubeconfigOptions> = {
  certificateAuthority: file,
  tlsServerName: name,
  proxyUrl: name,
};
export const SECRET: Rules<SecretOptions> = { namespace: name };
export const TEMPLATE: Rules<Template> = {
  commonName: name,
  organizations: names,
  dnsNames: names,
  ipAddresses: names,
  emailAddresses: names,
  uris: names,
};

/** A copy without the options that are null or undefined. */
export function validated<T extends object>(options: T | undefined, rules: Rules<T>, noun = "option"): T {
  if (typeof (options ?? {}) !== "object") throw new InputError(`the ${noun}s must be an object`);
  const given: Partial<T> = {};
  // Not only its own properties: the options may be a class's getters.
  for (const name of [...Object.keys(rules), ...Object.keys(options ?? {})] as (keyof T & string)[]) {
    const value = options?.[name];
    if (value === undefined || value === null || Object.hasOwn(given, name)) continue;
    if (!Object.hasOwn(rules, name)) {
      throw new InputError(
        `there is no ${noun} ${isName(name) ? JSON.stringify(name) : "of that name"}, only ${Object.keys(rules).join(", ")}`,
      );
    }
    const [expected, fits] = rules[name];
    if (!fits(value)) throw new InputError(`the ${noun} ${name} must be ${expected}`);
    given[name] = value;
  }
  return given as T;
}

export function requireName(value: unknown, what: string): string {
  if (!isName(value)) throw new InputError(`${what} must be ${name[0]}`);
  return value;
}

/** Call it when the time is needed: a Worker's clock reads 0 until it handles a request. */
export function unixSeconds(time: Date | string | undefined): number {
  return Math.floor((time === undefined ? Date.now() : new Date(time).getTime()) / 1000);
}

export function nodeEntries(nodes: NodeAddresses): [name: string, addresses: readonly string[]][] {
  return kindOf(nodes) === "Map" ? [...(nodes as Map<string, string[]>)] : Object.entries(nodes);
}

/** Keys are strings too, and one in the wrong place would be quoted in an error or written into a request. */
export function isName(value: unknown): value is string {
  return isString(value) && !call((core) => core.containsPrivateKey(toBytes(value, "a name")));
}

function isNodes(value: unknown): boolean {
  if (kindOf(value) !== "Object" && kindOf(value) !== "Map") return false;
  return nodeEntries(value as NodeAddresses).every(([name, addresses]) => isString(name) && isStrings(addresses));
}

/** Unlike `instanceof`, this works across realms. */
export function kindOf(value: unknown): string {
  return Object.prototype.toString.call(value).slice("[object ".length, -1);
}

/** `new Date()` alone would read a local time, the 30th of February or "foo 2027". */
function isTime(value: unknown): boolean {
  if (typeof value !== "string") return kindOf(value) === "Date" && !Number.isNaN(Number(value));
  const day = /^(\d{4}-\d\d-\d\d)T[\d:.]+(Z|[+-]\d\d:\d\d)$/i.exec(value)?.[1];
  return day !== undefined && !Number.isNaN(Date.parse(value)) && new Date(day).toISOString().startsWith(day);
}

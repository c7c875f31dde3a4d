// Looking at files, and showing what they hold.

import * as core from "#wasm";
import type {
  CertificateInfo,
  KubeconfigInfo,
  RequestInfo,
  RevocationListInfo,
  SensitiveKind,
  Unreadable,
  Usage,
} from "./generated.js";
import { kindOf } from "./kinds.js";
import { jsonOf } from "./requests.js";
import type { Content, Input } from "./types.js";
import { invoke } from "./values.js";

/** Decodes the first certificate of a PEM or DER file. */
export function inspectCertificate(data: Content): CertificateInfo {
  return invoke(core.inspect_certificate, data);
}

/** Decodes a kubeconfig's current context, without its key or token. */
export function inspectKubeconfig(data: Content): KubeconfigInfo {
  return invoke(core.inspect_kubeconfig, data);
}

/** Decodes the first revocation list of a PEM or DER file. */
export function inspectRevocationList(data: Content): RevocationListInfo {
  return invoke(core.inspect_revocation_list, data);
}

/**
 * Decodes every context of a kubeconfig, or every certificate and revocation list of a file or of its Kubernetes
 * objects. It is empty if there is none. What cannot be read has the kind `unreadable`, unless nothing can.
 *
 * `data` may also be a client library's object, its list, or an array of the list's items.
 */
export function inspectContents(data: Input): Contents[] {
  const isObject = (value: unknown): boolean => kindOf(value) === "Object";
  const areObjects = Array.isArray(data) ? data.every(isObject) : isObject(data);
  return invoke(core.inspect_contents, areObjects ? jsonOf(data) : data);
}

/** Whether there is a private key anywhere in the input, in PEM, DER or base64. */
export function containsPrivateKey(data: Content): boolean {
  return invoke(core.contains_private_key, data);
}

/**
 * Whether the input looks like a Secret, a kubeconfig or a keystore, even a broken or partial one. Any value of those
 * may be secret, so show none of the text.
 */
export function sensitiveKind(data: Content): SensitiveKind | null {
  return invoke(core.sensitive_kind, data);
}

/** The requests of a file and nothing else of it, as PEM or YAML. A damaged request is an `InputError`. */
export function rewriteRequests(data: Content): string {
  return invoke(core.rewrite_requests, data);
}

/** A policy file as YAML without its comments. A value that could hold a key is an `InputError`. */
export function rewritePolicy(data: Content): string {
  return invoke(core.rewrite_policy, data);
}

/** Every usage that the API knows. */
export function usageNames(): Usage[] {
  return invoke(core.usage_names);
}

/** The seconds of a lifetime as Go writes it (`90m`, `8760h`), or in days (`30d`). */
export function parseDuration(text: string): number {
  return Math.floor(invoke(core.parse_duration, text));
}

/** A lifetime in words, such as `1 day 6 hours`. */
export function describeDuration(seconds: number): string {
  return invoke(core.describe_duration, typeof seconds === "number" ? Math.floor(seconds) : seconds);
}

/** Replaces control, invisible and direction-changing characters with escapes such as `\u{202e}`. */
export function printable(text: string): string {
  return invoke(core.printable, text);
}

/** One thing in a file other than a request that Kubernetes signs. */
export type Contents =
  | ({ kind: "certificate" } & CertificateInfo)
  | ({ kind: "kubeconfig" } & KubeconfigInfo)
  | ({ kind: "revocationList" } & RevocationListInfo)
  | ({ kind: "request" } & RequestInfo)
  | ({ kind: "unreadable" } & Unreadable);

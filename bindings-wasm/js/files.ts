// Recognises the objects that can stand for a file, without importing the libraries that make them.

import { InputError } from "./errors.js";
import { kindOf } from "./kinds.js";

/** The fields by which those objects are recognised. */
interface Candidate {
  type?: unknown;
  export?(options: object): string;
  privateKey?: object;
  fingerprint256?: unknown;
  rawData?: unknown;
  toString(format?: string): string;
  chainPem?: unknown;
  keyPem?: unknown;
  pem?: unknown;
  certificatePem?: unknown;
  content?: unknown;
  isSecret?: unknown;
  findings?: unknown;
  report?: unknown;
  signManifest?: unknown;
  kty?: unknown;
  keys?: unknown;
  apiVersion?: unknown;
  metadata?: unknown;
}

/** Returns the text of the file that the object stands for, or undefined if it stands for none. */
export function textOf(object: object): string | undefined {
  const it = object as Candidate;
  if (kindOf(it) === "KeyObject" && it.type !== "secret")
    return it.export?.({ format: "pem", type: it.type === "private" ? "pkcs8" : "spki" });
  if (kindOf(it.privateKey) === "KeyObject") return textOf(it.privateKey as object);
  // These are node:crypto's X509Certificate, and the classes of @peculiar/x509.
  if (typeof it.fingerprint256 === "string" || kindOf(it.rawData) === "ArrayBuffer") return it.toString("pem");
  // Only our own results count. Another object with such a field may hold more, which would then be overlooked.
  // A certificate with its key can be given for either, as a file that holds both can.
  if (typeof it.chainPem === "string" && it.findings) return it.chainPem + (it.keyPem ?? "");
  if (typeof it.pem === "string" && (it.findings || it.report || Object.keys(it).length === 1)) return it.pem;
  if (typeof it.certificatePem === "string" && it.signManifest) return it.certificatePem;
  if (typeof it.content === "string" && typeof it.isSecret === "boolean") return it.content;
  const isJwk = typeof it.kty === "string" || (Array.isArray(it.keys) && typeof it.keys[0]?.kty === "string");
  return isJwk || isKubernetesObject(it) ? jsonOf(it) : undefined;
}

/** A client library leaves the kind and the version out of a list's items. */
export function isKubernetesObject(value: unknown): boolean {
  const { apiVersion, metadata } = (value ?? {}) as Candidate;
  return typeof apiVersion === "string" || kindOf(metadata) === "Object";
}

export function jsonOf(data: unknown, indent?: number): string {
  try {
    return JSON.stringify(data, null, indent) ?? "null";
  } catch (cause) {
    throw new InputError("the object cannot be turned into JSON", { code: "option-type", option: "data", cause });
  }
}

// The conversions that the generated calls apply to some arguments and results.

import { fromBase64 } from "./base64.js";
import { isKubernetesObject, jsonOf, textOf } from "./files.js";
import type { PkiPlan, TlsSecret } from "./generated.js";
import { isList, kindOf, POLICY_SOURCE } from "./kinds.js";

/** Whether it is a Kubernetes object, or a plain object that stands for no other kind of file. */
export function isObject(value: unknown): value is object {
  return kindOf(value) === "Object" && (isKubernetesObject(value) || textOf(value as object) === undefined);
}

/** Writes objects as JSON text, even from an iterator or from lists of lists. Anything else is left for the core. */
export function asObjectsFile(given: unknown): unknown {
  const data = isList(given) && kindOf(given) !== "Map" ? Array.from(given).flat() : given;
  const areObjects = Array.isArray(data) ? data.every(isObject) : isObject(data);
  return areObjects ? jsonOf(data) : data;
}

/** A call of the table takes its policy only as a file, which a `Policy` has kept. */
export function withPolicyAsFile<Options extends { policy?: unknown }>(options: Options | undefined): unknown {
  const source = (options?.policy as { [POLICY_SOURCE]?: unknown } | undefined)?.[POLICY_SOURCE];
  return source ? withOption(options as Options, "policy", source) : options;
}

/** Elsewhere an `Authority` stands for its own certificate, but most readers of `ca.crt` need the root too. */
export function withCaChain<Options extends { ca?: unknown }>(options: Options | undefined): unknown {
  const chainOf = (ca: { chainPem?: unknown; signManifest?: unknown }): unknown =>
    ca?.signManifest ? ca.chainPem : ca;
  const ca = options?.ca;
  return ca ? withOption(options, "ca", Array.isArray(ca) ? ca.map(chainOf) : chainOf(ca)) : options;
}

function withOption(options: object, name: string, value: unknown): object {
  return Object.create(options, { [name]: { value, enumerable: true } });
}

/** A value of another type is left for the core to refuse. */
export function wholeSeconds(seconds: number): number {
  return typeof seconds === "number" ? Math.floor(seconds) : seconds;
}

export function withHiddenKeys(plan: PkiPlan): PkiPlan {
  for (const file of plan.files) if (file.isSecret) hideFromConsole(file, "content");
  return plan;
}

export function withHiddenData(secret: TlsSecret): TlsSecret {
  hideFromConsole(secret.data, "tls.key");
  return secret;
}

/** Keeps a key out of Node's and Deno's `console.log`. The data stays plain, so that it can leave a worker. */
export function hideFromConsole<T extends object>(result: T, field: keyof T): T {
  const value = () => ({ ...result, [field]: "(hidden)" });
  return Object.defineProperty(result, Symbol.for("nodejs.util.inspect.custom"), { value });
}

/** Adds `der`, which is decoded when it is read. It is not enumerable, since JSON has no form for bytes. */
export function withDer<T extends { pem: string }>(result: T): T & { readonly der: Uint8Array } {
  return Object.defineProperty(result, "der", DER_GETTER) as T & { readonly der: Uint8Array };
}

const DER_GETTER = {
  get(this: { pem: string }): Uint8Array {
    return derOf(this.pem);
  },
};

/** Decodes one PEM block that the core has written. */
export function derOf(pem: string): Uint8Array {
  return fromBase64(pem.split("-----")[2] as string);
}

// The conversions that the generated calls apply to some arguments and results.

import type { PkiPlan } from "./generated.js";
import { kindOf } from "./kinds.js";
import { jsonOf } from "./requests.js";

/** Writes objects as JSON text. Anything else is left for the core to read or refuse. */
export function asFile(data: unknown): unknown {
  const isObject = (value: unknown): boolean => kindOf(value) === "Object";
  const areObjects = Array.isArray(data) ? data.every(isObject) : isObject(data);
  return areObjects ? jsonOf(data) : data;
}

/** A value of another type is left for the core to refuse. */
export function wholeSeconds(seconds: number): number {
  return typeof seconds === "number" ? Math.floor(seconds) : seconds;
}

/** Keeps the keys out of Node's and Deno's `console.log`. The data stays plain, so that it can leave a worker. */
export function withHiddenKeys(plan: PkiPlan): PkiPlan {
  for (const file of plan.files.filter(({ isSecret }) => isSecret)) {
    const value = () => ({ ...file, content: "(hidden)" });
    Object.defineProperty(file, Symbol.for("nodejs.util.inspect.custom"), { value });
  }
  return plan;
}

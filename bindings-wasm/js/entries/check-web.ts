// csrkit/check in a page. It loads a small module at the first call, and the whole package only if WebCrypto
// cannot verify a signature.

import type { CheckOptions } from "../generated.js";
import { isList } from "../kinds.js";
import { copyOfData, copyOfOptions } from "../snapshot.js";
import type * as api from "./check.js";

export { InputError } from "../errors.js";

/** Both modules have these four calls. */
type Calls = Record<
  Exclude<keyof typeof api, "InputError">,
  (data: object | string, options?: CheckOptions) => unknown
>;

export const inspect: typeof api.inspect = async (data) => dispatch("inspect", copyOfData(data));

export const check: typeof api.check = async (data, options) =>
  dispatch("check", copyOfData(data), copyOfOptions(options));

export const checkMany: typeof api.checkMany = async (items, options) =>
  dispatch("checkMany", Array.from(isList(items) ? items : [items], copyOfData), copyOfOptions(options));

export const toManifest: typeof api.toManifest = async (data, options) =>
  dispatch("toManifest", copyOfData(data), copyOfOptions(options));

async function dispatch<T>(name: keyof Calls, data: object | string, options?: CheckOptions): Promise<T> {
  const small = await import("#small");
  await small.ready();
  const isUnverifiable = (result: unknown): boolean => result instanceof small.UnverifiableSignature;
  try {
    const result = await (small as Calls)[name](data, options);
    if (!Array.isArray(result) || !result.some(isUnverifiable)) return result as T;
  } catch (error) {
    if (!isUnverifiable(error)) throw error;
  }
  const full = await import("#full");
  const read = await (name === "checkMany" ? small.itemsOf(data) : small.readIfBlob(data));
  return (full as Calls)[name](read as object | string, options) as T;
}

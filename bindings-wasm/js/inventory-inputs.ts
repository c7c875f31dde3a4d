// Sorts the argument of `inventory` into files and Kubernetes objects.

import { isObject } from "./conversions.js";
import { jsonOf } from "./files.js";
import { isList, kindOf } from "./kinds.js";

/** A Kubernetes object or list has one of these fields. Any other mapping is taken for a folder. */
const OBJECT_FIELDS = ["kind", "metadata", "items"];

/** Values of a wrong type are left for the core to refuse. */
export function inventoryInputs(inputs: unknown): unknown {
  if (kindOf(inputs) === "Map" || (isObject(inputs) && !OBJECT_FIELDS.some((field) => field in inputs))) {
    const files = isObject(inputs) ? Object.entries(inputs) : [...(inputs as Map<unknown, unknown>)];
    return { paths: files.map(([path]) => String(path)), inputs: files.map(([, file]) => file) };
  }
  const items: unknown[] = isList(inputs) ? Array.from(inputs).flat() : [inputs];
  const objects = items.filter(isObject);
  return { inputs: items.filter((item) => !isObject(item)), objects: objects.length ? jsonOf(objects) : null };
}

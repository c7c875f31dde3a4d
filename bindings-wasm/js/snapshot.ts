// Copies a call's arguments, for a call that reads them only once the WebAssembly has loaded.

import { isBytes, kindOf, properties } from "./kinds.js";

export function copyOfData<T>(data: T): T {
  if (typeof data !== "object" || isBytes(data)) return copyOf(data);
  try {
    return JSON.parse(JSON.stringify(data));
  } catch {
    // The call itself says what is wrong with it.
    return data;
  }
}

export function copyOfOptions<T>(options: T): T {
  if (kindOf(options) !== "Object" && kindOf(options) !== "Map") return options;
  const entries = kindOf(options) === "Map" ? [...(options as Map<string, unknown>)] : properties(options as object);
  return Object.fromEntries(entries.map(([name, value]) => [name, copyOf(value)])) as T;
}

function copyOf<T>(value: T): T {
  if (Array.isArray(value)) return [...value] as T;
  if (kindOf(value) === "Date") return new Date(value as Date) as T;
  if (!isBytes(value)) return value;
  const { buffer, byteOffset } = ArrayBuffer.isView(value) ? value : { buffer: value, byteOffset: 0 };
  return new Uint8Array(buffer, byteOffset, value.byteLength).slice() as T;
}

// Copies a call's arguments, for a call that reads them only once the WebAssembly has loaded.

import { isBlob, isBytes, kindOf, POLICY_SOURCE, properties } from "./kinds.js";

export function copyOfData<T>(data: T): T {
  // The classes of @peculiar/x509 have `rawData`. Like a Blob, they cannot change, and have no JSON.
  if (typeof data !== "object" || isBytes(data) || isBlob(data) || "rawData" in (data ?? {})) return copyOf(data);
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
  const copyOfOption = (name: string, value: unknown): unknown => {
    if (name === "claims") return kindOf(value) === "Map" ? new Map(value as Map<string, unknown>) : copyOfData(value);
    const isPolicyObject = name === "policy" && kindOf(value) === "Object" && !(POLICY_SOURCE in (value as object));
    return isPolicyObject ? copyOfData(value) : copyOf(value);
  };
  return Object.fromEntries(entries.map(([name, value]) => [name, copyOfOption(name, value)])) as T;
}

function copyOf<T>(value: T): T {
  if (Array.isArray(value)) return [...value] as T;
  if (kindOf(value) === "Date") return new Date(value as Date) as T;
  if (!isBytes(value)) return value;
  const { buffer, byteOffset } = ArrayBuffer.isView(value) ? value : { buffer: value, byteOffset: 0 };
  return new Uint8Array(buffer, byteOffset, value.byteLength).slice() as T;
}

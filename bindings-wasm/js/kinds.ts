// Tests of a value's type. Unlike `instanceof`, they work across realms, as under Jest.

/** The key under which a `Policy` keeps its file. It is global, so that every entry of the package can read it. */
export const POLICY_SOURCE = Symbol.for("csrkit.policySource");

export function kindOf(value: unknown): string {
  return Object.prototype.toString.call(value).slice("[object ".length, -1);
}

export function isBytes(value: unknown): value is ArrayBufferView | ArrayBuffer {
  return ArrayBuffer.isView(value) || kindOf(value) === "ArrayBuffer";
}

export function isBlob(value: unknown): value is Blob {
  return typeof value === "object" && (kindOf(value) === "Blob" || kindOf(value) === "File");
}

/** Text and bytes are one input, although they can be iterated. */
export function isList(value: unknown): value is Iterable<object | string> {
  return typeof value === "object" && value !== null && !isBytes(value) && Symbol.iterator in value;
}

/** Includes inherited properties and a class's getters, since an option that is silently dropped may be a limit. */
export function properties(object: object): [string, unknown][] {
  const names = new Set(Object.keys(object));
  for (let base = Object.getPrototypeOf(object); base && !Object.hasOwn(base, "isPrototypeOf"); ) {
    for (const [name, { enumerable, get }] of Object.entries(Object.getOwnPropertyDescriptors(base))) {
      if (enumerable || get) names.add(name);
    }
    base = Object.getPrototypeOf(base);
  }
  return Array.from(names, (name) => [name, Reflect.get(object, name)]);
}

/** Returns the value if it is a public CryptoKey, or its public half if it is a pair. */
export function publicCryptoKey(value: unknown): CryptoKey | undefined {
  const half = (value as Partial<CryptoKeyPair> | null | undefined)?.publicKey ?? value;
  return kindOf(half) === "CryptoKey" && (half as CryptoKey).type === "public" ? (half as CryptoKey) : undefined;
}

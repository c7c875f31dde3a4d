// The core's wording, for programs that show requests to people.

import { call } from "./core.js";
import { InputError } from "./errors.js";

/** Every usage that the API knows. */
export function usageNames(): string[] {
  return call((core) => core.usageNames());
}

/** The seconds of a lifetime as Go writes it (`90m`, `8760h`), or in days (`30d`). */
export function parseDuration(text: string): number {
  return call((core) => core.parseDuration(requireString(text)));
}

/** A lifetime in words, such as `1 day 6 hours`. */
export function describeDuration(seconds: number): string {
  if (typeof seconds !== "number" || !(seconds >= 0)) throw new InputError("the seconds must be a number, 0 or more");
  return call((core) => core.describeDuration(seconds));
}

/** Replaces control, invisible and direction-changing characters with escapes such as `\u{202e}`. */
export function printable(text: string): string {
  return call((core) => core.printable(requireString(text)));
}

function requireString(text: unknown): string {
  if (typeof text !== "string") throw new InputError("the text must be a string");
  return text;
}

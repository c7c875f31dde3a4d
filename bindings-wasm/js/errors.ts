import type { Report } from "./types.js";

/** Input that cannot be read, a wrong call, or an unusable CA. */
export class InputError extends Error {
  override readonly name = "InputError";
}

/** A request that gets no certificate. */
export class Refused extends Error {
  override readonly name = "Refused";
  /** The verdict, and every finding. */
  readonly report: Report;

  constructor(message: string, report: Report) {
    super(message);
    this.report = report;
  }
}

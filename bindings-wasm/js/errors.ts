import type { ErrorCode, Report } from "./generated.js";

export interface InputErrorDetails {
  code?: ErrorCode;
  option?: string | null;
  reason?: string;
  cause?: unknown;
}

/** Input that cannot be read, a wrong call, or an unusable CA. */
export class InputError extends Error {
  override readonly name: "InputError" | "AuthorityError" = "InputError";
  /** A stable name for the cause. */
  readonly code: ErrorCode;
  /** The option or the argument at fault. */
  readonly option: string | null;
  /** The message without the options that it ends in, for a program that has its own names for them. */
  readonly reason: string;

  constructor(message?: string, details: InputErrorDetails = {}) {
    super(message, details);
    this.code = details.code ?? "wrong-call";
    this.option = details.option ?? null;
    this.reason = details.reason ?? this.message;
  }

  toJSON(): object {
    return { ...this, message: this.message };
  }
}

/** A fault of the CA or its key, and so not of whoever made the request. */
export class AuthorityError extends InputError {
  override readonly name = "AuthorityError";
  /** Whether the same call may succeed later. */
  readonly transient: boolean;

  constructor(message?: string, details: InputErrorDetails & { transient?: boolean } = {}) {
    super(message, { code: "key-failed", ...details });
    this.transient = details.transient ?? false;
  }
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

  toJSON(): object {
    return { ...this, message: this.message };
  }
}

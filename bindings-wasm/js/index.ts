// The public API. Each file in entries/ starts the WebAssembly in its runtime's way, and exports this.

export * from "./authority.js";
export * from "./check.js";
export * from "./enroll.js";
export * from "./errors.js";
export type * from "./generated.js";
export * from "./inspect.js";
export * from "./pki.js";
export * from "./policy.js";
export * from "./trust.js";
export type * from "./types.js";

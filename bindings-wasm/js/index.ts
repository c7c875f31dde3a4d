// The public API. The build makes a bundle of it for each file in runtimes/.

export * from "./authority.js";
export * from "./check.js";
export * from "./enroll.js";
export { AuthorityError, InputError, type InputErrorDetails, Refused } from "./errors.js";
export type * from "./generated.js";
export * from "./inspect.js";
export * from "./pki.js";
export * from "./policy.js";
export * from "./trust.js";
export type * from "./types.js";

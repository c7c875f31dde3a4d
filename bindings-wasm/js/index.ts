// The public API. The build makes a bundle of it for each file in runtimes/.

export * from "./approver.js";
export * from "./authority.js";
export * from "./calls.generated.js";
export * from "./check.js";
export { AuthorityError, InputError, type InputErrorDetails, Refused } from "./errors.js";
export type * from "./generated.js";
export type {
  PlainRequestOptions,
  PlainRequestWithDer,
  SignerRequestOptions as RequestOptions,
} from "./new-request.js";
export * from "./policy.js";
export * from "./signing.js";
export type * from "./types.js";

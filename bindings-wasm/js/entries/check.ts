// csrkit/check on a small module of its own.

export * from "../check-async.js";
export { InputError } from "../errors.js";
export type * from "../generated.js";
export type * from "../types.js";

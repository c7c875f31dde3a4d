// The part of csrkit/check that a page loads at its first call.

export * from "../check-async.js";
export { UnverifiableSignature } from "../runtime-crypto.js";
export { withBlobsRead } from "../requests.js";

// The part of csrkit/check that a page loads at its first call.

export * from "../check-async.js";
export { itemsOf, readIfBlob } from "../requests.js";
export { UnverifiableSignature } from "../runtime-crypto.js";
export { ready } from "../runtimes/web-streamed.js";

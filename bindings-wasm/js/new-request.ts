// What `createRequest` of the whole package and that of csrkit/sign have in common.

import * as core from "#wasm";
import { withDer } from "./conversions.js";
import type { NewRequest, PlainRequest, RequestOptions } from "./generated.js";
import { finishWith, withPublicKey } from "./keys.js";
import type { OutsideKey } from "./types.js";
import { invokeLater } from "./values.js";

/** The options of a request that is checked for a signer. */
export type SignerRequestOptions = RequestOptions & { signer: string };
/** The options of a request for no signer in particular. */
export type PlainRequestOptions = Pick<RequestOptions, "publicKey"> & { signer?: undefined };
/** A request for no signer in particular. */
export type PlainRequestWithDer = PlainRequest & { readonly der: Uint8Array };

export async function requestWithExternalKey(
  template: unknown,
  key: OutsideKey,
  options: unknown,
): Promise<NewRequest> {
  const signing = await invokeLater(core.Signing.of_request, [template, withPublicKey(key, options)]);
  return withDer(await finishWith<NewRequest>(signing, key));
}

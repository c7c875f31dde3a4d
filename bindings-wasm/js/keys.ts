// The three ways to hold a CA's key, each turned into a way to finish a certificate.

import type { Ca, Job } from "../build/csrkit_wasm.js";
import { call, host } from "./core.js";
import { InputError } from "./errors.js";
import type { Bytes, Sign } from "./host.js";
import { signWith } from "./host-web.js";
import { isBytes, toBytes } from "./requests.js";

export interface KeyedCa {
  ca: Ca;
  finish(job: Job): Promise<unknown>;
}

/** No certificate can be made of its signature, since it is not DER. */
const PROBE = new TextEncoder().encode("csrkit: does this key belong to the CA?");

/** These stop a batch, even if they are of our own classes. */
export const thrownByKeyFunctions = new WeakSet<Error>();

/** The core holds the key, and the host signs with a copy if it can. */
export async function withOwnKey(ca: Ca): Promise<KeyedCa> {
  const pkcs8 = ca.takePkcs8() as Bytes;
  try {
    return await matched(ca, await host().importKey(ca.algorithm(), pkcs8));
  } catch {
    return { ca, finish: async (job) => call(() => job.sign(ca)) };
  } finally {
    pkcs8?.fill(0);
  }
}

/** The key picks its certificate by signing for each in turn. */
export async function withCryptoKey(certificate: Uint8Array, key: CryptoKey): Promise<KeyedCa> {
  const candidates = call((core) => core.Ca.all(certificate));
  let chosen: KeyedCa | undefined;
  let cause: unknown;
  for (const ca of candidates) {
    try {
      chosen ??= await matched(ca, signWith(key, ca.algorithm()));
    } catch (error) {
      cause ??= error;
    }
    if (chosen?.ca !== ca) ca.free();
  }
  if (chosen) return chosen;
  throw new InputError(`the CryptoKey does not match the CA certificate: ${(cause as Error).message}`, { cause });
}

/** Nothing is known of a function, so every signature of its is verified. */
export function withFunction(certificate: Uint8Array, sign: (message: Bytes) => unknown): KeyedCa {
  return {
    ca: call((core) => core.Ca.first(certificate)),
    async finish(job) {
      let signature: unknown;
      try {
        signature = await sign(job.bytes() as Bytes);
      } catch (error) {
        if (error instanceof Error) thrownByKeyFunctions.add(error);
        throw error;
      }
      if (!isBytes(signature)) throw new InputError("the key function must return the signature as bytes");
      return call(() => job.finish(toBytes(signature, "the signature"), false));
    },
  };
}

async function matched(ca: Ca, sign: Sign): Promise<KeyedCa> {
  const proof = await sign(PROBE);
  call(() => ca.verify(PROBE, proof));
  return {
    ca,
    async finish(job) {
      const signature = await sign(job.bytes() as Bytes);
      return call(() => job.finish(signature, true));
    },
  };
}

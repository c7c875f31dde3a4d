// A key and its request are made in a worker of their own, so that RSA holds up neither typing nor the judge.

import type { Finding, KeyType, RequestOptions, Template } from "csrkit/slim";
import MakerWorker from "./maker.worker?worker&inline";
import { core } from "./wasm";

export interface Order {
  /** The node whose subject it has, if it is a kubelet's. */
  node: string | undefined;
  fields: Partial<Template>;
  keyType: KeyType;
  options: RequestOptions & { signer: string };
}

export interface Made {
  pem: string;
  name: string;
  subject: string;
  key: string;
}

export type Outcome = Made | { error: string; findings: Finding[] };

/** The worker ends with its one answer, and its copies of the key with it. */
export function make(order: Order): Promise<Outcome> {
  const worker = new MakerWorker();
  return new Promise<Outcome>((resolve) => {
    worker.onmessage = ({ data }) => resolve(data);
    worker.onerror = () => resolve({ error: "the browser could not run the worker", findings: [] });
    worker.postMessage([core, order]);
  }).finally(() => worker.terminate());
}

import * as core from "#wasm";
import { call } from "./core.js";
import { jsonOf } from "./files.js";
import type { ApprovalDecision, ApprovalOptions } from "./generated.js";
import { single, using } from "./requests.js";
import type { Input } from "./types.js";
import { invoke, withinLimit } from "./values.js";

/** `decideApproval` for many requests. It keeps its index of the Nodes, so a decision takes no longer among thousands. */
export class Approver {
  readonly #handle: core.Approver;

  /** Takes the options of `decideApproval`, and starts with its `nodes`, if there are any. */
  constructor(options?: ApprovalOptions) {
    this.#handle = invoke((given) => new core.Approver(given), options);
  }

  /** Adds or replaces a Node, as an API server returns it. */
  setNode(node: object): void {
    const json = jsonOf(node);
    call(() => this.#handle.set_node(withinLimit(json, json.length)));
  }

  /** Forgets a Node, if it is known. */
  removeNode(name: string): void {
    invoke((given) => this.#handle.remove_node(given), name);
  }

  /** Says whether a pending request may be approved. It must come from an API server. */
  decide(request: Input): ApprovalDecision {
    return using(single(request), (handle) => this.#handle.decide(handle));
  }
}

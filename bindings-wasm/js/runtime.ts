// What differs between the runtimes. The build picks one file of runtimes/ for each bundle.

import type { Host } from "./host.js";

export interface Runtime {
  host: Host;
  /** Returns the module, as bytes or compiled. */
  module(): object;
  /** Whether the module starts at import, and not at the first call. */
  startsAtImport?: boolean;
  /** Each returns the bytes of a part of the module that is loaded only when it is needed. */
  parts?: (() => Promise<Uint8Array<ArrayBuffer>>)[];
}

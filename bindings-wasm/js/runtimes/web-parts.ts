// csrkit/sign in a page, whose rare paths are in two further parts.

import type { Runtime } from "../runtime.js";
import { unpack, runtime as web } from "./web.js";

export const runtime: Runtime = {
  host: web.host,
  module: web.module,
  parts: [async () => unpack((await import("#part-1")).default), async () => unpack((await import("#part-2")).default)],
};

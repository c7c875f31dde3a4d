// workerd refuses to compile bytes, and hands over an imported file compiled.

import module from "#module";
import { webCrypto } from "../host-web.js";
import type { Runtime } from "../runtime.js";

/** It starts at import, so that no request pays for that. */
export const runtime: Runtime = { host: webCrypto, module: () => module, startsAtImport: true };

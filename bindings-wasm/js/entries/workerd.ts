// workerd refuses to compile bytes, and hands over an imported file compiled.

import { start } from "../core.js";
import compiled from "./csrkit.wasm";

// It starts at import, so that no request pays for it.
start(compiled);

export * from "../index.js";

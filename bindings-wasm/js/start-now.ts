// A Worker's entries start at import, so that no request pays for it.

import { compiled } from "#runtime";
import { start } from "./core.js";

start(compiled());

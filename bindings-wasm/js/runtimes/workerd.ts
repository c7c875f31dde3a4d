// workerd refuses to compile bytes, and hands over an imported file compiled.

import module from "#module";

export { webCrypto as host } from "../host-web.js";

export function compiled(): object {
  return module;
}

// Inlined bytes are the one form that every bundler, and no bundler, loads without help.

import base64 from "../../build/base64.js";
import { start } from "../core.js";
import { webCrypto } from "../host-web.js";

const binary = atob(base64);
const bytes = new Uint8Array(binary.length);
for (let i = 0; i < bytes.length; i++) bytes[i] = binary.charCodeAt(i);
start(bytes, webCrypto);

export * from "../index.js";

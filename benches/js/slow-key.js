// Prints how many certificates a second a batch signs with a key that takes 50 ms: slow-key.js CERT KEY REQUESTS.

import { createPrivateKey, sign } from "node:crypto";
import { readFileSync } from "node:fs";
import { setTimeout } from "node:timers/promises";
import { Authority } from "csrkit";

const [certificate, keyFile, requests] = process.argv.slice(2).map((path) => readFileSync(path));
const key = createPrivateKey(keyFile);
const ca = await Authority.load(certificate, (bytes) => setTimeout(50, sign("sha256", bytes, key)));
const start = performance.now();
const results = await ca.signMany(requests, { signer: "kubelet-serving" });
console.log(results.filter(({ pem }) => pem).length / ((performance.now() - start) / 1000));

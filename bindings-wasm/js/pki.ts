// kubeadm's folder. No call reads or writes a file: a plan says what to write.

import * as core from "#wasm";
import type {
  PkiAudit,
  PkiCheckOptions,
  PkiInitOptions,
  PkiPlan,
  PkiRenewOptions,
  PkiSignOptions,
  RotateOptions,
} from "./generated.js";
import type { PkiFolder } from "./types.js";
import { invoke } from "./values.js";

/** The CAs, certificates, keys and kubeconfigs that the folder lacks. It replaces nothing. */
export function pkiInit(folder: PkiFolder, options?: PkiInitOptions): PkiPlan {
  return withHiddenKeys(invoke(core.pki_init, folder, options));
}

/** Signs the output of `kubeadm certs generate-csr` with the CAs of `cas`. No CA key is in the plan. */
export function pkiSign(folder: PkiFolder, cas: PkiFolder, options?: PkiSignOptions): PkiPlan {
  return withHiddenKeys(invoke(core.pki_sign, folder, cas, options));
}

/** Every certificate's remaining lifetime, and every fault. It needs no CA key. */
export function pkiCheck(folder: PkiFolder, options?: PkiCheckOptions): PkiAudit {
  return invoke(core.pki_check, folder, options);
}

/** New keys and certificates with the old names. Write nothing until the cluster allows the plan's `access`. */
export function pkiRenew(folder: PkiFolder, options?: PkiRenewOptions): PkiPlan {
  return withHiddenKeys(invoke(core.pki_renew, folder, options));
}

/** One `step` of replacing kubeadm's CAs, or where that stands. Write the plan's `files` in order, and then delete its `remove`. */
export function pkiRotate(folder: PkiFolder, options?: RotateOptions): PkiPlan {
  return withHiddenKeys(invoke(core.pki_rotate, folder, options));
}

/** The same for a CA's own folder, with `ca.crt` and `ca.key`. */
export function caRotate(folder: PkiFolder, options?: RotateOptions): PkiPlan {
  return withHiddenKeys(invoke(core.ca_rotate, folder, options));
}

/** Keeps the keys out of Node's and Deno's `console.log`. The data stays plain, so that it can leave a worker. */
function withHiddenKeys(plan: PkiPlan): PkiPlan {
  for (const file of plan.files.filter(({ isSecret }) => isSecret)) {
    const value = () => ({ ...file, content: "(hidden)" });
    Object.defineProperty(file, Symbol.for("nodejs.util.inspect.custom"), { value });
  }
  return plan;
}

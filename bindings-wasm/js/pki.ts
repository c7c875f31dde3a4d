// kubeadm's folder. No call reads or writes a file: a plan says what to write.

import type { Folder } from "../build/csrkit_wasm.js";
import { call } from "./core.js";
import { InputError } from "./errors.js";
import { optionalBytes } from "./files.js";
import { unixSeconds, validated } from "./options.js";
import {
  entries,
  folder as folderRule,
  PKI_CHECK,
  PKI_INIT,
  PKI_RENEW,
  PKI_SIGN,
  type PkiCheckOptions,
  type PkiFolder,
  type PkiInitOptions,
  type PkiRenewOptions,
  type PkiSignOptions,
} from "./pki-options.js";
import type { PkiAudit, PkiPlan } from "./pki-types.js";
import { toBytes } from "./requests.js";

type Extras = Pick<PkiSignOptions & PkiCheckOptions, "password" | "modes">;

/** The CAs, certificates, keys and kubeconfigs that the folder lacks. It replaces nothing. */
export function pkiInit(folder: PkiFolder, options?: PkiInitOptions): PkiPlan {
  const given = validated(options, PKI_INIT);
  const settings = () =>
    call(
      (core) =>
        new core.Settings(
          optionalBytes(given.config, "the configuration"),
          given.node,
          given.advertiseAddress,
          [...(given.dnsNames ?? [])],
          [...(given.ipAddresses ?? [])],
          given.keyType,
          given.kubernetesVersion,
          given.durationSeconds,
        ),
    );
  return discreet(withFolder(folder, given, (files) => files.init(settings(), unixSeconds(given.now))));
}

/** Signs the output of `kubeadm certs generate-csr` with the CAs of `cas`. No CA key is in the plan. */
export function pkiSign(folder: PkiFolder, cas: PkiFolder, options?: PkiSignOptions): PkiPlan {
  const { durationSeconds, replace, password, now } = validated(options, PKI_SIGN);
  const signWith = (signers: Folder) =>
    withFolder(folder, {}, (files) => files.sign(signers, durationSeconds, replace === true, unixSeconds(now)));
  return discreet(withFolder(cas, { password }, signWith));
}

/** Every certificate's remaining lifetime, and every fault. It needs no CA key. */
export function pkiCheck(folder: PkiFolder, options?: PkiCheckOptions): PkiAudit {
  const { config, warnSeconds, modes, now } = validated(options, PKI_CHECK);
  return withFolder(folder, { modes }, (files) =>
    files.check(optionalBytes(config, "the configuration"), warnSeconds, unixSeconds(now)),
  );
}

/** New keys and certificates with the old names. Write nothing until the cluster allows the plan's `access`. */
export function pkiRenew(folder: PkiFolder, options?: PkiRenewOptions): PkiPlan {
  const {
    names = [],
    durationSeconds,
    keyType,
    dropMasters = false,
    kubernetesVersion,
    cas,
    password,
    now,
  } = validated(options, PKI_RENEW);
  const renew = (files: Folder) =>
    files.renew(
      [...names],
      durationSeconds,
      keyType,
      dropMasters,
      kubernetesVersion,
      unixSeconds(now),
      // The call uses this one up.
      cas && load(cas, { password }),
    );
  return discreet(withFolder(folder, { password }, renew));
}

function withFolder<T>(folder: PkiFolder, extras: Extras, action: (files: Folder) => T): T {
  const files = load(folder, extras);
  try {
    return call(() => action(files));
  } finally {
    files.free();
  }
}

function load(folder: PkiFolder, { password, modes = {} }: Extras): Folder {
  const [expected, fits] = folderRule;
  if (!fits(folder)) throw new InputError(`a folder must be ${expected}`);
  const modeOf = new Map(entries(modes));
  const files = call((core) => new core.Folder(optionalBytes(password, "the password")));
  for (const [path, content] of entries(folder)) files.insert(path, toBytes(content, "a file"), modeOf.get(path));
  return files;
}

/** Keeps the keys out of Node's and Deno's `console.log`. The data stays plain, so that it can leave a worker. */
function discreet(plan: PkiPlan): PkiPlan {
  for (const file of plan.files.filter(({ isSecret }) => isSecret)) {
    const value = () => ({ ...file, content: "(hidden)" });
    Object.defineProperty(file, Symbol.for("nodejs.util.inspect.custom"), { value });
  }
  return plan;
}

// The control plane's PKI, through the package and through the command line.

import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { inspect } from "node:util";
import { Project, ROOT, repoText, required, tool } from "./support/project.js";

const project = new Project();
const csrkit = await project.import();
const { bundle, inspectContents, inspectKubeconfig, inspectRevocationList, revoke, toClusterTrustBundle } = csrkit;
const { InputError, pkiCheck, pkiInit, pkiRenew, pkiSign, verify } = csrkit;

const now = "2027-01-01T00:00:00Z";
const at = (...parts) => join(ROOT, "testdata/kubeadm", ...parts);
const pathsOf = (name) =>
  readdirSync(at(name), { recursive: true }).filter((path) => statSync(at(name, path)).isFile());
const byPath = (name, read) => Object.fromEntries(pathsOf(name).map((path) => [path, read(at(name, path))]));
const [current, old, requests] = ["v1.34", "v1.25", "csrs"].map((name) => byPath(name, readFileSync));
const [ca, caKey, etcdCa] = ["pki/ca.crt", "pki/ca.key", "pki/etcd/ca.crt"].map((path) => current[path]);
const cli = (...args) => spawnSync(required("CSRKIT"), args, { cwd: at("v1.34"), encoding: "utf8" }).stdout;
const cliJson = (...args) => JSON.parse(cli(...args, "-ojson"));
const written = (plan) => Object.fromEntries(plan.files.map(({ path, content }) => [path, content]));
const codes = ({ findings }) => findings.map(({ code }) => code);
const node = { node: "cp-1", advertiseAddress: "10.0.0.10", now };
const list = revoke(ca, caKey, { certificates: [current["admin.conf"]], serials: ["0xab"], now });

test("certificates, kubeconfigs and lists are decoded as by the CLI", () => {
  const crl = project.write("list.crl", list.der);
  const inspected = (path) => {
    const { source, expired: _, ...item } = cliJson("inspect", path);
    assert.ok(source.file.endsWith(path));
    return item;
  };
  for (const path of [at("v1.34/admin.conf"), at("v1.34/pki/apiserver.crt"), crl]) {
    assert.deepEqual(inspectContents(readFileSync(path)), [inspected(path)]);
  }
  assert.deepEqual({ kind: "kubeconfig", ...inspectKubeconfig(current["admin.conf"]) }, inspected("admin.conf"));
  assert.deepEqual(inspectRevocationList(list.der), list.info);
  assert.deepEqual(inspectContents(caKey), []);
});

test("verify answers as the CLI does", () => {
  const crl = project.write("list.crl", list.der);
  const [admin, peer] = [
    ["admin.conf", "pki/ca.crt"],
    ["pki/etcd/peer.crt", "pki/etcd/ca.crt"],
  ];
  for (const [[file, cas], verdict, options, flags] of [
    [admin, "admitted", { purpose: "client" }, []],
    [admin, "refused", { purpose: "server" }, []],
    [admin, "refused", { purpose: "client", crl: list.der }, ["--crl", crl]],
    [peer, "admitted", { purpose: "peer", sourceIp: "127.0.0.1" }, ["--source-ip=127.0.0.1"]],
    [peer, "refused", { purpose: "peer", allowedCommonNames: ["cp-2"] }, ["--allowed-cn=cp-2"]],
    [peer, "refused", { purpose: "peer", allowedHostnames: ["cp-2"] }, ["--allowed-hostname=cp-2"]],
  ]) {
    const found = verify(current[file], current[cas], { ...options, now });
    assert.equal(found.verdict, verdict);
    assert.deepEqual(
      found,
      cliJson("verify", file, "--ca-cert", cas, "--for", options.purpose, "--now", now, ...flags),
    );
  }
});

test("a list is extended, and loses the entries that have expired", () => {
  const later = revoke(ca, caKey, { crl: list.der, serials: ["0xcd"], now: "2028-01-01T00:00:00Z" });
  assert.deepEqual(
    later.info.entries.map(({ serial }) => serial),
    ["ab", "cd"],
  );
  assert.deepEqual(
    later.dropped.map(({ serial }) => serial),
    [inspectKubeconfig(current["admin.conf"]).certificate.serial],
  );
  assert.deepEqual(codes(later).slice(0, 1), ["crl-unread"]);
  assert.throws(() => revoke(ca, caKey, { certificates: [old["admin.conf"]], now }), /was not signed by the CA/);
});

test("an encrypted CA key needs its password", () => {
  const [crt, key] = ["ca-with-locked-key.crt", "key-locked-pkcs8.pem"].map((name) =>
    repoText(`testdata/inputs/${name}`),
  );
  const [password, cas] = ["made-up-phrase", { "pki/ca.crt": crt, "pki/ca.key": key }];
  assert.throws(() => revoke(crt, key, { now }), /password/);
  assert.equal(revoke(crt, key, { password, now }).info.version, 2);
  assert.throws(() => pkiInit(cas, node), /password/);
  assert.ok("admin.conf" in written(pkiInit(cas, { ...node, password })));
});

test("a bundle is the CLI's", () => {
  const paths = ["pki/etcd/ca.crt", "admin.conf", "pki/front-proxy-ca.crt", "pki/apiserver.crt"];
  const merged = bundle(
    paths.map((path) => current[path]),
    { without: [etcdCa] },
  );
  const args = ["bundle", ...paths, "--without=pki/etcd/ca.crt"];
  assert.deepEqual([merged.pem, `${merged.base64}\n`], [cli(...args), cli(...args, "-obase64")]);
  assert.deepEqual([merged.certificates.length, codes(merged)], [2, ["bundle-skipped"]]);
  assert.throws(() => bundle([ca], { dropExpired: true, now: "2040-01-01T00:00:00Z" }), /no CA/);
  const { metadata, spec } = toClusterTrustBundle(merged.pem, { name: "a", signer: "example.com/b" });
  assert.deepEqual(
    [metadata.name, spec],
    ["example.com:b:a", { signerName: "example.com/b", trustBundle: merged.pem }],
  );
});

test("an audit is the CLI's, but for the folder's name in remedies", () => {
  const withoutHelp = (audit) => ({
    ...audit,
    findings: audit.findings.map(({ help, advice, commands, ...rest }) => rest),
  });
  for (const [name, folder] of [
    ["v1.34", current],
    ["v1.25", new Map(Object.entries(old))],
  ]) {
    const audit = pkiCheck(folder, {
      modes: byPath(name, (path) => statSync(path).mode),
      warnSeconds: 400 * 86_400,
      now,
    });
    assert.deepEqual(withoutHelp(audit), withoutHelp(cliJson("pki", "check", at(name), "--warn=400d", "--now", now)));
  }
});

test("init makes a sound folder from the options and the configuration, and then has nothing to do", () => {
  const config = "kind: ClusterConfiguration\napiServer:\n  certSANs: [a.example.com]\n";
  const names = { dnsNames: ["b.example.com"], ipAddresses: ["10.0.0.11"] };
  const plan = pkiInit(
    {},
    { ...node, ...names, config, keyType: "p256", kubernetesVersion: "1.25", durationSeconds: 3600 },
  );
  const { certificate } = plan.files.find(({ path }) => path === "pki/apiserver.crt");
  assert.deepEqual(certificate.dnsNames.slice(0, 2), ["a.example.com", "b.example.com"]);
  assert.ok(certificate.ipAddresses.includes("10.0.0.11") && !("super-admin.conf" in written(plan)));
  assert.deepEqual([certificate.key.type, certificate.notAfter], ["p256", "2027-01-01T01:00:00Z"]);
  assert.deepEqual(
    pkiCheck(written(plan), { config, now }).findings.filter(({ severity }) => severity === "error"),
    [],
  );
  assert.deepEqual(pkiInit(written(plan), { ...node, kubernetesVersion: "1.25" }).files, []);
  assert.doesNotMatch(inspect(plan, { depth: null }), /PRIVATE KEY|client-key-data/);
  assert.deepEqual(written(structuredClone(plan)), written(plan));
});

test("sign completes kubeadm's requests, and copies no CA key", () => {
  const serviceAccount = { "pki/sa.key": current["pki/sa.key"], "pki/sa.pub": current["pki/sa.pub"] };
  const folder = { ...requests, ...serviceAccount };
  Object.assign(folder, written(pkiSign(folder, current, { now })));
  assert.deepEqual(
    Object.keys(folder).filter((path) => path.endsWith("ca.key")),
    [],
  );
  assert.deepEqual(pkiCheck(folder, { now }).findings, []);
  assert.deepEqual(pkiSign(folder, current, { now }).files, []);
  assert.equal(pkiSign(folder, current, { replace: true, now }).files.length, 12);
  const plan = pkiRenew(folder, { names: ["apiserver"], cas: current, keyType: "p256", now });
  assert.deepEqual(
    [Object.keys(written(plan)), plan.restart],
    [["pki/apiserver.key", "pki/apiserver.crt"], ["kube-apiserver"]],
  );
});

test("renew leaves system:masters, and says what the cluster must allow first", () => {
  const renew = (dropMasters, kubernetesVersion) =>
    pkiRenew(old, { dropMasters, kubernetesVersion, keyType: "p256", now });
  const bindings = (plan) => [...new Set(plan.access.map(({ binding }) => binding.metadata.name))].sort();
  assert.deepEqual(bindings(renew(false)), []);
  assert.deepEqual(bindings(renew(true)), ["kubeadm:cluster-admins"]);
  const plan = renew(true, "1.37");
  assert.deepEqual(bindings(plan), ["kubeadm:apiserver-kubelet-client", "kubeadm:cluster-admins"]);
  const masters = plan.files.filter(({ certificate }) => certificate?.organizations.includes("system:masters"));
  assert.deepEqual(
    masters.map(({ path }) => path),
    ["super-admin.conf"],
  );
});

test("a wrong call is an InputError that repeats no key", () => {
  const key = caKey.toString();
  for (const attempt of [
    () => verify(ca, ca),
    () => verify(key, ca, { purpose: "client" }),
    () => verify(ca, ca, { purpose: "peer", sourceIp: key }),
    () => revoke(ca, key, { serials: [key], now }),
    () => revoke(key, ca),
    () => bundle(key),
    () => toClusterTrustBundle(ca, { name: key }),
    () => inspectKubeconfig(key),
    () => inspectRevocationList(key),
    () => pkiInit({}, { config: key }),
    () => pkiInit({}, { ...node, nodes: 1 }),
    () => pkiCheck({ [key]: "" }),
    () => pkiCheck("/etc/kubernetes"),
    () => pkiSign(requests),
    () => pkiRenew(current, { dropMasters: true, kubernetesVersion: key }),
  ]) {
    assert.throws(
      attempt,
      (error) => error instanceof InputError && !error.message.includes(key.slice(40, 60)),
      String(attempt),
    );
  }
});

test("real results fit the declared types", () => {
  const { der, ...rest } = list;
  const results = {
    "Contents[]": [ca, current["admin.conf"], der].flatMap((file) => inspectContents(file)),
    'Omit<csrkit.RevocationList, "der">': rest,
    Verification: verify(current["admin.conf"], ca, { purpose: "client", now }),
    Bundle: bundle([ca]),
    ClusterTrustBundle: toClusterTrustBundle(ca, { signer: "example.com/a" }),
    PkiPlan: pkiRenew(old, { names: ["admin.conf"], dropMasters: true, keyType: "p256", now }),
    PkiAudit: pkiCheck(old, { now }),
  };
  const lines = Object.entries(results).map(
    ([type, value], index) =>
      `export const v${index}: ${type.includes("<") ? "" : "csrkit."}${type} = ${JSON.stringify(value)};`,
  );
  const source = project.write("pki.ts", ['import type * as csrkit from "csrkit";', ...lines].join("\n"));
  assert.equal(project.run(tool("tsc"), "--strict", "--noEmit", "--module", "node16", "--lib", "es2022", source), "");
});

test("a CA is replaced in three steps, in kubeadm's folder and in its own", () => {
  const apply = (folder, { files, remove }) => {
    const written = { ...folder, ...Object.fromEntries(files.map(({ path, content }) => [path, content])) };
    return Object.fromEntries(Object.entries(written).filter(([path]) => !remove.includes(path)));
  };
  const kubeadm = apply({}, csrkit.pkiInit({}, { node: "cp-1", advertiseAddress: "10.0.0.10" }));
  const own = { "ca.crt": kubeadm["pki/ca.crt"], "ca.key": kubeadm["pki/ca.key"] };
  for (const [rotate, before, path] of [
    [csrkit.pkiRotate, kubeadm, "pki/ca.crt"],
    [csrkit.caRotate, own, "ca.crt"],
  ]) {
    const switched = ["start", "switch"].reduce((folder, step) => apply(folder, rotate(folder, { step })), before);
    const refused = rotate(switched, { step: "finish" });
    assert.deepEqual([refused.files, refused.findings[0].code, refused.rotations[0].next], [[], "ca-in-use", "finish"]);
    const after = apply(switched, rotate(switched, { step: "finish", assumeRenewed: true }));
    assert.equal(after[path] + before[path], switched[path]);
  }
});

test("a verification has `ok`, and a server whose name was not checked has a warning", () => {
  const server = current["pki/apiserver.crt"];
  const unnamed = verify(server, ca, { purpose: "server", now });
  assert.deepEqual([unnamed.ok, codes(unnamed)], [true, ["hostname-unchecked"]]);
  assert.equal(verify(server, ca, { purpose: "server", allowedHostnames: ["other"], now }).ok, false);
});

test("an empty list never passes for no restriction", () => {
  for (const option of ["allowedCommonNames", "allowedHostnames"]) {
    for (const empty of [[], [""], "", new Set()])
      assert.throws(() => verify(current["admin.conf"], ca, { purpose: "client", [option]: empty, now }), { option });
  }
  assert.throws(() => csrkit.createCa("team", caKey, { permit: [] }), { code: "option-invalid", option: "permit" });
  assert.throws(() => pkiRenew(current, { names: [], now }), { code: "option-invalid", option: "names" });
});

// The conformance cases and the sample files, and what the command line makes of each.

import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { createPrivateKey, X509Certificate } from "node:crypto";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Certificate } from "pkijs";
import { ROOT, repoText, required } from "./project.js";

const NOW = "2026-12-25T12:00:00Z";
const YEAR = 31_536_000;
const testdata = (path) => join(ROOT, "testdata", path);

function conformanceCases(file, api) {
  return repoText(`testdata/conformance/${file}.jsonl`)
    .trim()
    .split("\n")
    .map((line) => {
      const { name, spec, ca, now = NOW, signing_duration_seconds, defaulted_signerName } = JSON.parse(line);
      const manifest = {
        apiVersion: `certificates.k8s.io/${api}`,
        kind: "CertificateSigningRequest",
        metadata: { name: "csr" },
        spec,
      };
      return {
        name,
        input: Buffer.from(JSON.stringify(manifest)),
        files: ["crt", "key"].map((ending) => testdata(`conformance/ca/${ca}.${ending}`)),
        maxDurationSeconds: signing_duration_seconds,
        options: { now, signer: defaulted_signerName },
      };
    });
}

function sampleFiles() {
  return JSON.parse(repoText("testdata/inputs/index.json")).map(({ file, kind, key }) => ({
    name: file,
    input: readFileSync(testdata(`inputs/${kind === "ca" ? "manifest-user.yaml" : file}`)),
    files: (kind === "ca" ? [file, key] : ["ca-p256.crt", "key-ec-parameters.pem"]).map((name) =>
      testdata(`inputs/${name}`),
    ),
    maxDurationSeconds: YEAR,
    options: { now: NOW, signer: kind === "csr" ? "client" : undefined },
  }));
}

const cases = [
  ...conformanceCases("cases", "v1"),
  ...conformanceCases("found", "v1"),
  ...conformanceCases("v1beta1", "v1beta1"),
  ...sampleFiles(),
];

/** For `replay`, as JSON can carry them. */
export const jobs = cases.map(({ input, files, maxDurationSeconds, options }) => {
  const [certificate, key] = files.map((path) => readFileSync(path, "base64"));
  return { input: input.toString("base64"), certificate, key, maxDurationSeconds, options };
});

function withoutFileName(result) {
  if (result.source) result.source.file = null;
  return result;
}

export function cli(input, ...args) {
  const { stdout, stderr } = spawnSync(required("CSRKIT"), [...args, "-", "-o", "json"], { input, encoding: "utf8" });
  return stdout ? withoutFileName(JSON.parse(stdout)) : { error: stderr };
}

/** Like `cli` for each of the files, but in one process, which is much quicker. */
function cliOnEach(paths, command) {
  const options = { encoding: "utf8", maxBuffer: Number.POSITIVE_INFINITY };
  const { stdout, stderr } = spawnSync(required("CSRKIT"), [command, ...paths, "-o", "json"], options);
  const lines = stdout.trim().split("\n");
  const errors = stderr.split(/^error: /m);
  const results = paths.map((path) => {
    const error = errors.find((each) => each.startsWith(path));
    return error ? { error } : withoutFileName(JSON.parse(lines.shift()));
  });
  assert.deepEqual(lines, []);
  return results;
}

function runCases() {
  const folder = mkdtempSync(join(tmpdir(), "csrkit-corpus-"));
  const paths = cases.map((_, index) => join(folder, `${index}.input`));
  for (const [index, { input }] of cases.entries()) writeFileSync(paths[index], input);
  const [inspected, checked] = [cliOnEach(paths, "inspect"), cliOnEach(paths, "check")];
  rmSync(folder, { recursive: true });

  return cases.map(({ input, files: [certificate, key], maxDurationSeconds, options: { now, signer } }, index) => {
    const flags = ["--ca-cert", certificate, "--ca-key", key, "--now", now, `--max-duration=${maxDurationSeconds}s`];
    const sign = cli(input, "sign", ...flags, ...(signer ? ["--signer", signer] : []));
    const [inspect, check] = [inspected[index], checked[index]];
    delete inspect.source;
    // The command line inspects other kinds of file too. To us those are no requests, as to its check.
    return { inspect: inspect.kind ? check : inspect, check, sign };
  });
}

let expected;

/** Without WebCrypto there is no csrkit/sign, and an RSA CA must refuse to load. */
export function assertSameAsCli(results, { hasWebCrypto = true } = {}) {
  expected ??= runCases();
  assert.equal(results.length, cases.length);
  for (const [index, { name, files }] of cases.entries()) {
    const { lightInspect, lightCheck, small, ...whole } = results[index];
    assert.deepEqual([lightInspect, lightCheck], [whole.inspect, whole.check], name);
    assert.equal(small !== null, hasWebCrypto);
    for (const [entry, ofEntry] of Object.entries(small ? { whole, small } : { whole })) {
      for (const call of ["inspect", "check", "sign"]) {
        const [ours, theirs, what] = [ofEntry[call], expected[index][call], `${name}, ${entry} ${call}`];
        if (call === "sign" && !hasWebCrypto && isRsa(files[1])) assert.match(ours.error, /not a secure context/, what);
        else if (call === "sign" && entry === "small" && isEncrypted(files[1]))
          assert.match(ours.error, /is encrypted/);
        else if (ours.error) assert.ok(theirs.error?.includes(ours.error), `${what}: ${ours.error}`);
        else if (ours.pem) assert.deepEqual(comparable(ours, files[0]), comparable(theirs, files[0]), what);
        else assert.deepEqual(ours, theirs, what);
      }
    }
  }
}

const isEncrypted = (keyFile) => readFileSync(keyFile).includes("ENCRYPTED");

function isRsa(keyFile) {
  try {
    return createPrivateKey(readFileSync(keyFile)).asymmetricKeyType === "rsa";
  } catch {
    return false;
  }
}

/** All but what is random, once OpenSSL has verified the signature. */
function comparable({ pem, chainPem, serial, notBefore, notAfter, findings }, caFile) {
  const certificate = new X509Certificate(pem);
  assert.ok(certificate.verify(new X509Certificate(readFileSync(caFile)).publicKey));
  const signed = Buffer.from(Certificate.fromBER(certificate.raw).tbsView).toString("hex");
  return { signed: signed.split(serial)[1], chain: chainPem.replace(pem, ""), notBefore, notAfter, findings };
}

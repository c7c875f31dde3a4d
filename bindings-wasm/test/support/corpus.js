// The conformance cases and the sample files, and what the command line makes of each.

import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { X509Certificate } from "node:crypto";
import { readFileSync } from "node:fs";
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

export function cli(input, ...args) {
  const { stdout, stderr } = spawnSync(required("CSRKIT"), [...args, "-", "-o", "json"], { input, encoding: "utf8" });
  if (!stdout) return { error: stderr };
  const result = JSON.parse(stdout);
  if (result.source) result.source.file = null;
  return result;
}

let expected;

export function assertSameAsCli(results) {
  expected ??= cases.map(({ input, files: [certificate, key], maxDurationSeconds, options: { now, signer } }) => {
    const flags = ["--ca-cert", certificate, "--ca-key", key, "--now", now, `--max-duration=${maxDurationSeconds}s`];
    const sign = cli(input, "sign", ...flags, ...(signer ? ["--signer", signer] : []));
    const [inspect, check] = [cli(input, "inspect"), cli(input, "check")];
    // The command line inspects other kinds of file too. To us those are no requests, as to its check.
    delete inspect.source;
    return { inspect: inspect.kind ? check : inspect, check, sign };
  });
  assert.equal(results.length, cases.length);
  for (const [index, { name, files }] of cases.entries()) {
    const { inspect, check, lightInspect, lightCheck } = results[index];
    assert.deepEqual([lightInspect, lightCheck], [inspect, check], name);
    for (const call of ["inspect", "check", "sign"]) {
      const [ours, theirs] = [results[index][call], expected[index][call]];
      if (ours.error) assert.ok(theirs.error?.includes(ours.error), `${name}, ${call}: ${ours.error}`);
      else if (ours.pem) assert.deepEqual(comparable(ours, files[0]), comparable(theirs, files[0]), name);
      else assert.deepEqual(ours, theirs, `${name}, ${call}`);
    }
  }
}

/** All but what is random, once OpenSSL has verified the signature. */
function comparable({ pem, chainPem, serial, notBefore, notAfter, findings }, caFile) {
  const certificate = new X509Certificate(pem);
  assert.ok(certificate.verify(new X509Certificate(readFileSync(caFile)).publicKey));
  const signed = Buffer.from(Certificate.fromBER(certificate.raw).tbsView).toString("hex");
  return { signed: signed.split(serial)[1], chain: chainPem.replace(pem, ""), notBefore, notAfter, findings };
}

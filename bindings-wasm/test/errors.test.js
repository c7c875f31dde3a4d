import assert from "node:assert/strict";
import { test } from "node:test";
import { Project, repoText } from "./support/project.js";

const {
  approveManifest,
  Authority,
  AuthorityError,
  check,
  decideApproval,
  InputError,
  nodeServingTemplate,
  pkiInit,
  Refused,
} = await new Project().import();

const [good, wrong, bare, warned] = [
  "kubelet-serving.yaml",
  "four-mistakes.yaml",
  "user.csr",
  "rebuilt-subject.csr",
].map((name) => repoText(`examples/${name}`));
const pending = repoText("testdata/inputs/manifest-kubelet-pending.json");
const caFile = (name) => repoText(`testdata/conformance/ca/${name}`);
const ca = await Authority.load(caFile("p256.crt"), caFile("p256.key"));
const thrownBy = (call) => (async () => call())().then(assert.fail, (error) => error);
const late = { now: "9000-01-01T00:00:00Z" };

test("a caller's mistake has a code and the option at fault", async () => {
  for (const [call, code, option] of [
    [() => ca.sign(bare), "option-missing", "signer"],
    [() => ca.sign(good, { expirationSeconds: "1" }), "option-type", "expirationSeconds"],
    [() => ca.sign(good, { singer: "client" }), "option-unknown", "singer"],
    [() => ca.sign("nonsense"), "no-request", null],
    [() => decideApproval(pending, { nodeIpRanges: ["x"] }), "option-invalid", "nodeIpRanges"],
  ]) {
    const error = await thrownBy(call);
    assert.deepEqual([error.name, error.code, error.option], ["InputError", code, option], String(call));
    assert.doesNotMatch(error.message, /--/);
  }
});

test("a fault of the CA is told from the caller's", async () => {
  const expired = await thrownBy(() => ca.sign(good, late));
  assert.ok(expired instanceof AuthorityError && expired instanceof InputError);
  assert.deepEqual([expired.code, expired.transient], ["ca-expired", false]);
  await assert.rejects(Authority.load(caFile("p256.crt"), caFile("p384.key")), { code: "key-mismatch" });
});

test("JSON keeps an error's fields", async () => {
  const error = await thrownBy(() => ca.sign(good, late));
  const expected = {
    name: "AuthorityError",
    message: error.message,
    code: "ca-expired",
    option: null,
    reason: error.message,
    transient: false,
  };
  assert.deepEqual(JSON.parse(JSON.stringify(error)), expected);
  const refused = JSON.parse(JSON.stringify(await thrownBy(() => ca.sign(wrong))));
  assert.deepEqual([refused.name, refused.report], ["Refused", check(wrong)]);
});

test("strict makes a warning count", async () => {
  assert.equal(check(warned, { signer: "client" }).ok, true);
  const { verdict, ok } = check(warned, { signer: "client", strict: true });
  assert.deepEqual([verdict, ok], ["accepted", false]);
  await assert.rejects(ca.sign(warned, { signer: "client", strict: true }), Refused);
});

test("an approved object is signed", async () => {
  await assert.rejects(ca.signManifest(pending), Refused);
  const approved = approveManifest(pending, "by the on-call");
  const [{ type, status, message }] = approved.status.conditions;
  assert.deepEqual([type, status, message], ["Approved", "True", "by the on-call"]);
  assert.ok((await ca.signManifest(approved)).status.certificate);
});

test("an absent option is no option, but an absent file or Node is a mistake", () => {
  assert.equal(check(good, { signer: undefined, later: null }).ok, true);
  const node = { node: "cp-1", advertiseAddress: "10.0.0.10" };
  for (const absent of [undefined, null]) {
    assert.throws(() => pkiInit({ "pki/ca.key": absent }, node), { code: "option-type" });
    assert.throws(() => decideApproval(pending, { nodes: { a: absent } }), { code: "option-type", option: "nodes" });
  }
});

test("a near miss of any option is named, and a Node's address may have more fields", async () => {
  await assert.rejects(ca.signManifest(good, { chian: true }), { message: /did you mean chain/ });
  const addresses = [{ type: "InternalIP", address: "10.0.0.1", later: 1 }];
  assert.deepEqual(nodeServingTemplate("a", addresses).ipAddresses, ["10.0.0.1"]);
});

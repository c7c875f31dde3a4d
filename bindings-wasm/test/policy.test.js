import assert from "node:assert/strict";
import { test } from "node:test";
import { Project, repoText } from "./support/project.js";

const project = new Project();
const { Authority, check, checkMany, decideApproval, Policy, toManifest, toManifestYaml } = await project.import();

const text = repoText("examples/policies/developers.yaml");
const [user, node] = ["user.csr", "kubelet-serving.csr"].map((name) => repoText(`examples/${name}`));
const [certificate, key] = ["crt", "key"].map((ending) => repoText(`testdata/conformance/ca/p256.${ending}`));
const [signer, requester] = ["example.com/developer", "build-robot"];
const forms = [text, Buffer.from(text), new Policy(text)];
const hours = ({ notBefore, notAfter }) => Math.floor((Date.parse(notAfter) - Date.parse(notBefore)) / 3_600_000);

function submitted(request, options, username, ...groups) {
  const manifest = toManifest(request, options);
  return { ...manifest, spec: { ...manifest.spec, username, groups } };
}

test("a policy names its signers, and a mistake its line", async () => {
  assert.deepEqual(new Policy(text).signerNames, [signer]);
  const [policy, error] = [text.replace("maxDuration", "longest"), { name: "InputError", message: /line 5\b/ }];
  assert.throws(() => new Policy(policy), error);
  assert.throws(() => checkMany([], { policy }), error);
  await assert.rejects(Authority.load(certificate, key, { policy }), error);
  assert.throws(() => check(user, { policy: { signerNames: [signer] } }), /unknown key "signerNames"/);
});

test("every call takes a policy in each form, and a requester", async () => {
  const ca = await Authority.throwaway();
  for (const policy of forms) {
    const options = { policy, requester, signer };
    assert.equal(check(user, options).verdict, "accepted");
    assert.equal(check(user, { ...options, requester: "alice" }).verdict, "failed");
    assert.deepEqual(
      checkMany([user, node], options).map(({ verdict }) => verdict),
      ["accepted", "failed"],
    );
    assert.equal(toManifest(user, { policy, requester }).spec.signerName, signer);
    assert.ok(toManifestYaml(user, { policy, requester }).includes(signer));
    assert.equal(hours(await ca.sign(user, options)), 12);
    assert.deepEqual((await ca.signMany([user, user], options)).map(hours), [12, 12]);
    assert.ok((await ca.signManifest(user, options)).status.certificate);
  }
});

test("a CA's policy serves its sign calls, which cannot give another", async () => {
  const other = repoText("examples/policies/webhooks.yaml");
  const policy = new Policy(text);
  for (const ca of [await Authority.load(certificate, key, { policy }), await Authority.throwaway({ policy: text })]) {
    assert.equal(hours(await ca.sign(user, { signer, requester })), 12);
    for (const method of ["sign", "signMany", "signManifest"])
      await assert.rejects(ca[method](user, { signer, policy: other }), {
        name: "InputError",
        message: /has a policy/,
      });
  }
  assert.equal(hours(await (await Authority.throwaway({ policy })).sign(user, { signer, requester, policy })), 12);
});

test("a forgotten requester is an error of the call, and marks no request Failed", async () => {
  const ca = await Authority.throwaway({ policy: text });
  const [own, foreign] = [requester, "alice"].map((username) => submitted(user, { policy: text }, username));
  for (const method of ["sign", "signManifest"])
    await assert.rejects(ca[method](own), { name: "InputError", message: /requester/ });
  const [issued, refused] = await ca.signMany([own, foreign], { trustRequester: true });
  assert.deepEqual([hours(issued), refused.report.verdict], [12, "failed"]);
  await assert.rejects(ca.sign(own, { trustRequester: true, requester }), { name: "InputError", message: /both/ });
});

test("naming a built-in signer does not switch a CA's policy off", async () => {
  const ca = await Authority.throwaway({ policy: text });
  const manifest = submitted(user, { signer: "client" }, "alice");
  const options = { signer: manifest.spec.signerName, requester: "alice" };
  for (const data of [manifest, user])
    for (const method of ["sign", "signManifest"])
      await assert.rejects(ca[method](data, options), { name: "Refused", message: /signs only for/ });
  const { ok, verdict, findings } = check(manifest, { ...options, policy: text });
  assert.deepEqual([ok, verdict, findings[0].code], [false, "ignored", "signer-not-served"]);
});

test("a policy has findings, which a check repeats", () => {
  assert.deepEqual(new Policy(text).findings, []);
  const policy = new Policy(text.replace("oidc:developers", "developers"));
  assert.deepEqual(
    policy.findings.map(({ code, severity }) => [code, severity]),
    [["policy-self-renewal", "warning"]],
  );
  assert.deepEqual(check(user, { policy, requester, signer }).findings, policy.findings);
});

test("a policy given as text leaves nothing in the WebAssembly's memory", () => {
  const program = `
    let memory;
    WebAssembly.Instance = class extends WebAssembly.Instance {
      constructor(...args) { super(...args); memory = this.exports.memory; }
    };
    globalThis.FinalizationRegistry = undefined;
    const { Authority, check, checkMany, decideApproval, toManifestYaml } = await import("csrkit");
    const [policy, user] = ${JSON.stringify([text.replace("[developers]", `[developers${", x".repeat(200)}]`), user])};
    const [ca, options] = [await Authority.throwaway(), { policy, signer: "${signer}", requester: "${requester}" }];
    const calls = [check, checkMany, toManifestYaml, ca.sign.bind(ca), ca.signMany.bind(ca), (data) => decideApproval(data, { policy })];
    async function sizeAfter(rounds) {
      for (let round = 0; round < rounds; round++)
        for (const call of calls) for (const data of [user, "junk"]) try { await call(data, options); } catch {}
      return memory.buffer.byteLength;
    }
    console.log(await sizeAfter(10) - await sizeAfter(100));`;
  assert.equal(project.run("node", project.write("leak.js", program)), "0\n");
});

test("a policy approves its groups, and leaves others to a person", () => {
  for (const policy of forms) {
    const decide = (group) => decideApproval(submitted(user, { policy }, requester, group), { policy });
    assert.deepEqual(decide("oidc:developers"), {
      action: "approve",
      message: `Auto approving by the policy of ${signer}.`,
      reviews: [],
      option: null,
    });
    assert.equal(decide("guests").action, "wait");
  }
});

test("a kubelet's client request needs a review", () => {
  const [, request] = repoText("examples/cluster-list.yaml").match(/request: (.*)\n.*client-kubelet/);
  const manifest = submitted(request, {}, "system:bootstrap:abcdef");
  assert.equal(decideApproval(manifest).action, "ignore");
  const { action, reviews } = decideApproval(manifest, { kubeletClients: true });
  assert.deepEqual([action, reviews.at(-1).subresource], ["review", "nodeclient"]);
});

test("a kubelet's serving request must match its Node, and no other", () => {
  const manifest = submitted(node, {}, "system:node:worker-1", "system:nodes");
  const nodes = { "worker-1": ["worker-1", "worker-1.nodes.example.com", "192.0.2.10"] };
  const reserved = { serviceRanges: ["10.96.0.0/12"], apiServerCertificate: certificate, apiServerEndpoints: [] };
  const options = { nodeIpRanges: ["192.0.2.0/24"], nodeDnsNames: ["{node}.nodes.example.com"], nodes, ...reserved };
  const decide = (changes) => decideApproval(manifest, { ...options, ...changes });
  assert.equal(decide({}).action, "approve");
  assert.equal(decide({ nodes: new Map(Object.entries(nodes)) }).action, "approve");
  assert.equal(decide({ nodeDnsNames: [] }).action, "wait");
  assert.match(decide({ nodes: { ...nodes, "worker-2": ["192.0.2.10"] } }).message, /worker-2/);
  for (const name of Object.keys(reserved)) assert.match(decide({ [name]: undefined }).message, /were not given/);
  assert.match(decide({ serviceRanges: ["192.0.2.0/28"] }).message, /for Services/);
  assert.match(decide({ nodeIpExcludes: ["192.0.2.10"] }).message, /no node gets/);
  assert.match(decide({ apiServerEndpoints: ["192.0.2.10"] }).message, /endpoint of the API server/);
  assert.equal(decide({ apiServerEndpoints: ["192.0.2.10"], controlPlaneNodes: ["worker-1"] }).action, "approve");
  for (const wrong of [{ nodeIpRanges: ["all"] }, { nodes: [] }, { nodes: { a: "b" } }, { kubeletClients: "yes" }])
    assert.throws(() => decide(wrong), { name: "InputError" });
});

test("a pod's request is judged and signed with its Pod and Services beside it", async () => {
  const [objects, policy] = ["pod-request.yaml", "policies/workloads.yaml"].map((name) => repoText(`examples/${name}`));
  const report = check(objects, { policy });
  assert.deepEqual(
    [report.verdict, report.pod, report.request.dnsNames[0]],
    ["accepted", "shop/web-0", "web.shop.svc"],
  );
  const ca = await Authority.throwaway({ policy });
  const { status } = await ca.signManifest(objects);
  assert.equal(Date.parse(status.beginRefreshAt) - Date.parse(status.notBefore), 12 * 3_600_000);
  await assert.rejects(ca.sign([toManifest(objects)]), /there is no Pod/);
  const denied = await ca.signManifest(objects.replace("nodeName: worker-1", "nodeName: worker-2"));
  assert.equal(denied.status.conditions[0].type, "Denied");
});

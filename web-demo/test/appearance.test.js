// Set SCREENSHOTS to a folder to keep a picture of every state.

import assert from "node:assert/strict";
import { test } from "node:test";
import axe from "axe-core";
import {
  download,
  keys,
  makeRequest,
  openPage,
  pick,
  press,
  repoText,
  sign,
  type,
  usePolicy,
  verdict,
} from "./support.js";

const STATES = {
  accepted: () => {},
  empty: (page) => type(page, ""),
  unreadable: (page) => type(page, repoText("testdata/inputs/csr-wrong-file-2.pem")),
  kubeconfig: (page) => type(page, repoText("testdata/kubeadm/v1.34/admin.conf")),
  secret: (page) => type(page, "kind: Secret\nstringData:\n  token: made-up\n"),
  refused: (page) => pick(page, "Four broken rules at once"),
  async list(page) {
    await pick(page, "kubectl get csr -o yaml");
    await press(page, "csr-tz7hb");
  },
  async issued(page) {
    await pick(page, "One that is issued changed");
    await sign(page);
  },
  async "own-ca"(page) {
    await pick(page, "A kubelet's manifest");
    await press(page, "Make a link");
    await page.getByLabel("My own CA").check();
    await sign(page);
  },
  "new-refused": (page) => makeRequest(page, "kubelet-serving", { "Node name": "worker-1" }),
  "new-request": (page) =>
    makeRequest(page, "kubelet-serving", { "DNS names": "worker-1", "IP addresses": "10.0.0.7" }),
  async "several-keys"(page) {
    await makeRequest(page, "client", { "Common name": "alice" });
    await download(page, "Download key", keys(page).first());
    await keys(page).nth(1).getByLabel("I have saved this key").check();
  },
  async policy(page) {
    await pick(page, "A user's bare request");
    await usePolicy(page, "Developers", "alice");
  },
  async "bad-policy"(page) {
    await page.getByLabel("Lifetime").fill(repoText("testdata/inputs/key-ed25519.pem"));
    await page.getByLabel("Policy file").fill("version: 1\nsigners:\n  - nome: example.com/mine\n");
    await verdict(page);
  },
};

for (const colorScheme of ["light", "dark"]) {
  for (const width of [1280, 360]) {
    test(`every state is accessible and fits, ${colorScheme} at ${width} px`, async (t) => {
      const page = await openPage(t, { colorScheme, viewport: { width, height: 800 } });
      await page.evaluate(axe.source);
      for (const [state, enter] of Object.entries(STATES)) {
        await enter(page);
        const { violations } = await page.evaluate("axe.run({ preload: false })");
        const serious = violations.filter(({ impact }) => impact === "serious" || impact === "critical");
        assert.deepEqual(
          serious.flatMap(({ id, nodes }) => nodes.map(({ html }) => `${id}: ${html}`)),
          [],
          state,
        );
        assert.equal(await page.evaluate("document.documentElement.scrollWidth"), width, state);
        const folder = process.env.SCREENSHOTS;
        if (folder)
          await page.screenshot({
            path: `${folder}/${state}-${colorScheme}-${width}.png`,
            fullPage: true,
            caret: "initial",
          });
      }
    });
  }
}

test("in one column, a bare request's verdict comes straight after its box", async (t) => {
  const page = await openPage(t, { viewport: { width: 360, height: 800 } });
  await pick(page, "A user's bare request");
  const tops = [];
  for (const id of ["request-card", "verdict-card", "details", "options", "policy-section"])
    tops.push((await page.locator(`#${id}`).boundingBox()).y);
  assert.deepEqual(
    tops,
    tops.toSorted((a, b) => a - b),
  );
});

test("the theme can be switched", async (t) => {
  const page = await openPage(t, { colorScheme: "light" });
  const background = () => page.evaluate("getComputedStyle(document.documentElement).backgroundColor");
  const light = await background();
  await press(page, "Switch between light and dark");
  assert.notEqual(await background(), light);
});

test("a request can be entered, given a signer and signed by keyboard alone", async (t) => {
  const page = await openPage(t);
  const tabTo = async (id) => {
    for (let presses = 0; (await page.evaluate("document.activeElement.id")) !== id; presses++) {
      assert.ok(presses < 40, `Tab never reaches ${id}`);
      await page.keyboard.press("Tab");
    }
  };
  await tabTo("request");
  await page.keyboard.press("Control+a");
  await page.keyboard.insertText(repoText("examples/kubelet-serving.csr"));
  await verdict(page);
  await tabTo("signer-client");
  await page.keyboard.press("Enter");
  await page.locator("#signer-client[aria-pressed=true]:focus").waitFor();
  await tabTo("sign");
  await page.keyboard.press("Enter");
  await page.locator(".comparison").getByText("client auth").first().waitFor();
});

test("the policy forbids every connection", async (t) => {
  const page = await openPage(t);
  const policy = await page.locator("meta[http-equiv=Content-Security-Policy]").getAttribute("content");
  assert.match(policy, /^default-src 'none';/);
  assert.doesNotMatch(policy, /connect-src|unsafe-inline|'unsafe-eval'|https?:|\*/);
});

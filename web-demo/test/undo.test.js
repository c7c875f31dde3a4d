import assert from "node:assert/strict";
import { test } from "node:test";
import { box, dropOver, openPage, pick, press, repoText, settled, type, usePolicy } from "./support.js";

const request = repoText("examples/user.csr");
const developers = repoText("examples/policies/developers.yaml");
const FIELDS = ["request", "lifetime", "policy", "requester"];

async function inputs(page) {
  await settled(page);
  return Promise.all(FIELDS.map((id) => page.locator(`#${id}`).inputValue()));
}

test("a policy with a slip, and a comment that speaks of a key, stay as they were typed", async (t) => {
  const page = await openPage(t);
  await usePolicy(page, "Developers", "");
  const comment = "# Never paste a PRIVATE KEY here.\n";
  for (const policy of [
    `${developers}      user: [a]\n      users: [b]\n`,
    comment + developers,
    `# user: a, token: b\n${developers}`,
  ]) {
    await page.getByLabel("Policy file").fill(policy);
    assert.equal(await page.getByLabel("Policy file").inputValue(), policy);
  }
  await type(page, comment + request);
  assert.equal(await box(page).inputValue(), comment + request);
});

test("whatever was hidden as a secret can be had back, even after more typing", async (t) => {
  const page = await openPage(t);
  await usePolicy(page, "Developers", "");
  const text = `${developers}user: a\ntoken: b\n`;
  for (const field of [box(page), page.getByLabel("Policy file")]) {
    await field.fill(text);
    await settled(page);
    await field.press("x");
    await settled(page);
    assert.doesNotMatch(await field.inputValue(), /token/);
    await press(page, "Show it as it was");
    await field.press("Control+End");
    await field.press("#");
    await settled(page);
    assert.equal(await field.inputValue(), `${text}#`);
    await press(page, "Undo");
    assert.match(await field.inputValue(), /x/);
    await field.fill("");
    await settled(page);
  }
});

test("what was hidden outlasts a replacement that is undone", async (t) => {
  const page = await openPage(t);
  const text = "user: a\ntoken: b\n";
  await type(page, text);
  await box(page).press("x");
  await settled(page);
  await press(page, "Clear");
  await press(page, "Undo");
  await press(page, "Show it as it was");
  assert.equal(await box(page).inputValue(), text);

  await usePolicy(page, "Developers", "");
  await page.getByLabel("Policy file").fill(text);
  await press(page, "Remove policy");
  await press(page, "Undo");
  await press(page, "Show it as it was");
  assert.equal(await page.getByLabel("Policy file").inputValue(), text);
});

const REPLACEMENTS = {
  "an example": (page) => pick(page, "A kubelet's manifest"),
  Clear: (page) => press(page, "Clear"),
  "a dropped file": (page) => dropOver(page, repoText("examples/four-mistakes.yaml")),
  "a link": (page) => page.evaluate(() => Object.assign(location, { hash: "request=other" }) && undefined),
  "an example policy": (page) => page.getByLabel("Example policies").selectOption("Webhooks"),
  "Remove policy": (page) => press(page, "Remove policy"),
};

for (const [name, replace] of Object.entries(REPLACEMENTS)) {
  test(`${name} can be undone and redone`, async (t) => {
    const page = await openPage(t);
    await type(page, `my note\n${request}`);
    await page.getByLabel("Lifetime").fill("2h");
    await page.locator("#policy-section summary").click();
    await page.getByLabel("Policy file").fill(`# mine\n${developers}`);
    await page.getByLabel("Asked by").fill("build-robot");
    const before = await inputs(page);

    await replace(page);
    await page.getByRole("button", { name: "Undo" }).waitFor();
    const after = await inputs(page);
    assert.notDeepEqual(after, before);
    await press(page, "Undo");
    assert.deepEqual(await inputs(page), before);
    await press(page, "Redo");
    assert.deepEqual(await inputs(page), after);
    await page.keyboard.press("Control+z");
    assert.deepEqual(await inputs(page), before);
  });
}

// Wires the page together: what is typed goes to the judge, and its answer to the views.

import { byId } from "./dom";
import { type Content, Editor } from "./editor";
import { EXAMPLES, fillMenu, POLICIES } from "./examples";
import { PlainField } from "./field";
import { textOf } from "./files";
import { Issuer } from "./issuer";
import { type Answer, startJudge } from "./judge";
import { offerLink, readLink, refuseLink } from "./link";
import { OptionControls } from "./options";
import { PolicyBox } from "./policy";
import { RequestForm } from "./request-form";
import { BEFORE_SHOWING } from "./secrets";
import { UndoStack } from "./undo";
import { showAnswer, showObstacle } from "./view/answer";
import { resetList } from "./view/list";
// This starts the core, which everything below calls.
import "./wasm";

/** All that an example, a file, a link or Clear can replace. */
interface Inputs {
  request: Content;
  options: URLSearchParams;
  policy: URLSearchParams;
  release: string;
}

const judge = startJudge(show);
const editor = new Editor({ onChange: ask, onReplace: resetList, onFile: open });
const options = new OptionControls(ask);
const policy = new PolicyBox(ask);
const release = new PlainField("release", ask);
const issuer = new Issuer();
const undoStack = new UndoStack(readInputs, writeInputs);
const requestForm = new RequestForm(policy, openNewRequest);
/** The key to scroll to once its request has been judged. */
let newKey: HTMLElement | undefined;

function ask(): void {
  byId("link").replaceChildren();
  issuer.withdraw();
  options.offerSigners(policy.signerNames());
  requestForm.offerSigners(policy.signerNames());
  const sharedOptions = { ...policy.value(), kubernetesVersion: release.text() };
  judge({ input: editor.input(), sharedOptions, bareOptions: options.value() });
}

function show(answer: Answer): void {
  if (answer.secret) editor.hide(answer.secret);
  options.follow(answer.bare?.report);
  const problem = brokenOption();
  if (problem) {
    showObstacle(problem);
    issuer.hide();
  } else {
    showAnswer(answer, (signer) => options.chooseSigner(signer));
    issuer.offer(answer);
  }
  // The answer's cards have pushed it down.
  newKey?.scrollIntoView({ block: "nearest" });
  newKey = undefined;
}

/** Going on without it would answer another question than the user's. */
function brokenOption(): string | undefined {
  return policy.problem() ?? options.problem();
}

function readInputs(): Inputs {
  return {
    request: editor.content(),
    options: options.choices(),
    policy: policy.choices(),
    release: release.asTyped(),
  };
}

function writeInputs(inputs: Inputs): void {
  policy.restore(inputs.policy);
  options.restore(inputs.options);
  release.load(inputs.release);
  if (inputs.request === editor.content()) ask();
  else editor.load(inputs.request);
}

function replace(change: Partial<Inputs>): void {
  undoStack.replace(change, byId("make-link"));
}

function replacePolicy(choices: URLSearchParams): void {
  undoStack.replace({ policy: choices }, byId("remove-policy"));
}

/** The options were chosen for the request that it replaces. */
function open(request: Content): void {
  replace({ request, options: new URLSearchParams() });
}

function openText(text: string): void {
  open({ text });
}

function openPolicy(text: string): void {
  const choices = policy.choices();
  choices.set("policy", text);
  replacePolicy(choices);
}

function openNewRequest(text: string, signer: string, key: HTMLElement): void {
  const choices = options.choices();
  if (choices.get("signer") !== signer) choices.delete("usages");
  choices.set("signer", signer);
  newKey = key;
  replace({ request: { text }, options: choices });
}

function inputsOfLink(): Inputs | undefined {
  const link = readLink();
  if (!link) return undefined;
  const { text, choices } = link;
  return { request: { text }, options: choices, policy: choices, release: choices.get("release") ?? "" };
}

fillMenu(byId("examples"), EXAMPLES, openText);
fillMenu(byId("policies"), POLICIES, openPolicy);
const policyPicker = byId<HTMLInputElement>("policy-file");
policyPicker.addEventListener("change", async () => {
  const [file] = policyPicker.files ?? [];
  if (file) openPolicy((await textOf(file).catch(() => undefined)) ?? "(this file cannot be read as text)");
  policyPicker.value = "";
});
byId("remove-policy").addEventListener("click", () => replacePolicy(new URLSearchParams()));
byId("clear").addEventListener("click", () => {
  openText("");
  byId("request").focus();
});
byId("make-link").addEventListener("click", () => {
  const problem = brokenOption();
  const choices = new URLSearchParams([...options.usedChoices(), ...policy.choices()]);
  if (release.text()) choices.set("release", release.asTyped().trim());
  if (problem) refuseLink(byId("link"), problem);
  else offerLink(byId("link"), editor.input(), choices);
});
addEventListener(BEFORE_SHOWING, () => replace({}));

/** What Back returns to from a link. */
let beforeLink: Inputs | undefined;
const start: Inputs = { ...readInputs(), request: { text: EXAMPLES[0].text } };
addEventListener("hashchange", ({ oldURL }) => {
  const inputs = inputsOfLink();
  const wasLink = readLink(new URL(oldURL).hash) !== undefined;
  if (inputs && !wasLink) beforeLink = readInputs();
  if (inputs || wasLink) replace(inputs ?? beforeLink ?? start);
});
writeInputs(inputsOfLink() ?? start);

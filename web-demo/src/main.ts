// Wires the page together: what is typed goes to the judge, and its answer to the views.

import { byId } from "./dom";
import { Editor } from "./editor";
import { EXAMPLES, fillMenu } from "./examples";
import { Issuer } from "./issuer";
import { type Answer, Judge } from "./judge";
import { offerLink, readLink } from "./link";
import { OptionControls } from "./options";
import { showAnswer } from "./view/answer";
import { startCore } from "./wasm";

const judge = new Judge(startCore(), show);
const editor = new Editor(ask);
const options = new OptionControls(ask);
const issuer = new Issuer();

function ask(): void {
  byId("link").replaceChildren();
  issuer.withdraw();
  judge.ask({ input: editor.input(), bareOptions: options.value() });
}

function show(answer: Answer): void {
  if (answer.hasPrivateKey) editor.hidePrivateKeys();
  options.follow(answer.bare?.report);
  showAnswer(answer, (signer) => options.chooseSigner(signer));
  issuer.offer(answer);
}

function open(text: string, choices = new URLSearchParams()): void {
  options.restore(choices);
  editor.load(text);
}

function openLink(): boolean {
  const link = readLink();
  if (link) open(link.text, link.choices);
  return link !== undefined;
}

fillMenu(byId("examples"), open);
byId("make-link").addEventListener("click", () => offerLink(byId("link"), editor.text(), options.choices()));
byId("theme").addEventListener("click", () => {
  const { dataset } = document.documentElement;
  const isDark = dataset.theme ? dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  dataset.theme = isDark ? "light" : "dark";
});
addEventListener("hashchange", openLink);
if (!openLink()) open(EXAMPLES[0].text);

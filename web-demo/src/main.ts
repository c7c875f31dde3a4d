// Shows the first verdict with csrkit/check, a third of the download, and only then loads the rest of the page.

import { check } from "csrkit/check";
import { byId } from "./dom";
import { EXAMPLES } from "./examples";
import { readLink } from "./link";
import { showVerdictAlone } from "./view/answer";

async function showFirstVerdict(): Promise<void> {
  const link = readLink();
  // A link's options need the controls that read them, and its text the search for secrets.
  if (link && link.choices.size > 1) return;
  if (!link) byId<HTMLTextAreaElement>("request").value = EXAMPLES[0].text;
  showVerdictAlone(await check(link?.text ?? EXAMPLES[0].text));
}

async function load(): Promise<void> {
  // What is not one ordinary request, the whole page explains.
  await showFirstVerdict().catch(() => {});
  await import("./app");
  byId("inputs").inert = false;
  document.body.classList.remove("loading");
}

load().catch((error: unknown) => {
  byId("load-failure").hidden = false;
  throw error;
});

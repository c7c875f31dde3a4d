// Shows the first verdict with csrkit/check, a third of the download, and only then loads the rest of the page.

import { check } from "csrkit/check";
import { byId } from "./dom";
import { EXAMPLES } from "./examples";
import { readLink } from "./link";
import { offerThemes } from "./theme";
import { clearAnswer, showReport } from "./view/answer";

async function showFirstVerdict(): Promise<void> {
  const [link, { hash }] = [readLink(), location];
  // A link's options need the controls that read them, and its text the search for secrets.
  if (link && link.choices.size > 1) return;
  if (!link) byId<HTMLTextAreaElement>("request").value = EXAMPLES[0].text;
  const report = await check(link?.text ?? EXAMPLES[0].text);
  if (hash === location.hash) showReport(report);
}

async function load(): Promise<void> {
  const loading = new AbortController();
  const { signal } = loading;
  // The verdict is not that of the new address.
  addEventListener("hashchange", clearAnswer, { signal });
  // The browser would leave the page for the file.
  for (const name of ["dragover", "drop"]) addEventListener(name, (event) => event.preventDefault(), { signal });

  // What is not one ordinary request, the whole page explains.
  await showFirstVerdict().catch(() => {});
  await import("./app");
  loading.abort();
  byId("inputs").inert = false;
  document.body.classList.remove("loading");
}

offerThemes();
load().catch((error: unknown) => {
  byId("load-failure").hidden = false;
  addEventListener("hashchange", () => location.reload());
  throw error;
});

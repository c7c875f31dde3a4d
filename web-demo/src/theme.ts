// The choice of light or dark, which is all that the page keeps between visits.

import { byId } from "./dom";

const KEY = "csrkit-theme";

export function offerThemes(): void {
  const { dataset } = document.documentElement;
  const kept = withStorage((storage) => storage.getItem(KEY));
  if (kept) dataset.theme = kept;
  byId("theme").addEventListener("click", () => {
    const isDark = dataset.theme ? dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
    const theme = isDark ? "light" : "dark";
    dataset.theme = theme;
    withStorage((storage) => storage.setItem(KEY, theme));
  });
}

/** A browser may forbid storage, and the page then works without. */
function withStorage<T>(action: (storage: Storage) => T): T | undefined {
  try {
    return action(localStorage);
  } catch {
    return undefined;
  }
}

// The theme follows the system's, until the reader chooses the other one.

import { byId, fill } from "./dom.js";

const THEME_KEY = "jobmon-theme";

// A sandboxed preview has no storage. There the choice lasts until the page is closed.
function inStorage(use) {
  try {
    return use(localStorage);
  } catch {
    return null;
  }
}

export function buildTheme(onThemeChange) {
  const prefersDark = matchMedia("(prefers-color-scheme: dark)");
  const systemTheme = () => (prefersDark.matches ? "dark" : "light");
  const { dataset } = document.documentElement;
  let chosen = inStorage((storage) => storage.getItem(THEME_KEY));
  const apply = () => {
    dataset.theme = chosen ?? systemTheme();
    fill(byId("theme"), dataset.theme === "dark" ? "Light theme" : "Dark theme");
  };
  const change = () => {
    apply();
    onThemeChange();
  };
  apply();
  prefersDark.addEventListener("change", change);
  byId("theme").addEventListener("click", () => {
    const other = dataset.theme === "dark" ? "light" : "dark";
    chosen = other === systemTheme() ? null : other;
    inStorage((storage) =>
      chosen ? storage.setItem(THEME_KEY, chosen) : storage.removeItem(THEME_KEY),
    );
    change();
  });
}

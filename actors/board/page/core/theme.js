// Light or dark: the system's choice, until the person makes one.

import { everyTab } from "./storage.js";

export function applyTheme() {
  document.documentElement.dataset.theme = everyTab.get("theme") ?? "system";
}

export function switchTheme() {
  const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  const next = (everyTab.get("theme") ?? system) === "dark" ? "light" : "dark";
  everyTab.set("theme", next === system ? null : next);
  applyTheme();
}

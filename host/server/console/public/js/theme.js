// Light or dark: as the system says, until the user chooses.

const STORAGE_KEY = "flowgate.theme";
const root = document.documentElement;

export function toggleTheme() {
  const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  const chosen = (root.dataset.theme || system) === "dark" ? "light" : "dark";
  root.dataset.theme = chosen === system ? "" : chosen;
  localStorage.setItem(STORAGE_KEY, root.dataset.theme);
}

root.dataset.theme = localStorage.getItem(STORAGE_KEY) ?? "";

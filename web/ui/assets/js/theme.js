// Sets the theme from the link or the viewer's choice. The default is the system's color scheme.
import { addDelegatedListener } from "./dom.js";
import { home, useStorage } from "./session.js";

const key = `surehook:theme:${home}`;
const root = document.documentElement;

export function setTheme(theme) {
  root.dataset.theme = theme;
  useStorage((storage) => storage.setItem(key, theme));
}

root.dataset.theme = useStorage((storage) => storage.getItem(key)) ?? "auto";
addDelegatedListener("click", "[data-switch-theme]", () => {
  const dark = root.dataset.theme === "dark" || (root.dataset.theme !== "light" && matchMedia("(prefers-color-scheme: dark)").matches);
  setTheme(dark ? "light" : "dark");
});

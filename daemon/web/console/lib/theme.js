/* Light or dark: as the device prefers, until someone chooses the other. */
import { redraw } from "./redraw.js";

const STORAGE_KEY = "throng theme";
const prefersDark = matchMedia("(prefers-color-scheme: dark)");

const preferred = () => (prefersDark.matches ? "dark" : "light");

export const theme = () => localStorage.getItem(STORAGE_KEY) ?? preferred();

export function toggleTheme() {
  const other = theme() === "dark" ? "light" : "dark";
  if (other === preferred()) localStorage.removeItem(STORAGE_KEY);
  else localStorage.setItem(STORAGE_KEY, other);
  redraw();
}

prefersDark.addEventListener("change", redraw);

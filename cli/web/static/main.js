// Shows the screen that the address names.
import { showBrowse, showEntry } from "./browse.js";
import { showHome } from "./home.js";
import { showPlay } from "./play.js";
import { addressPath } from "player/address.js";
import { fill, html } from "player/dom.js";
import { showReview } from "./review.js";
import { showSetup } from "./setup.js";
import { link, notice, waiting } from "./widgets.js";

// Each is called with its element, a signal that it has been left, and the parts of the address.
const SCREENS = [
  [/^\/?$/, showHome],
  [/^\/new\/([\w-]+)$/, showSetup],
  [/^\/play\/(\w+)$/, showPlay],
  [/^\/review\/(\w+)\/(\w+)$/, showReview],
  [/^\/browse$/, showBrowse],
  [/^\/browse\/(\w+)$/, showEntry],
];

let leaving = new AbortController();

async function showScreen() {
  leaving.abort();
  leaving = new AbortController();
  const [path, screen] = [addressPath(), html("div", {}, waiting("Loading"))];
  const [play, browse] = document.querySelectorAll("header nav a");
  const isBrowsing = /^\/(browse|review\/(?!mine))/.test(path);
  [play.ariaCurrent, browse.ariaCurrent] = isBrowsing ? [null, "page"] : ["page", null];
  fill(document.querySelector("main"), screen);
  try {
    const [pattern, show] = SCREENS.find(([each]) => each.test(path)) ?? [];
    if (!show) throw new Error("There is no such page.");
    await show(screen, leaving.signal, ...path.match(pattern).slice(1));
  } catch (error) {
    fill(screen, notice(error.message, "error"), link("#/", "To the start"));
  }
}

function switchTheme() {
  const isDark = (localStorage.theme ?? (matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light")) === "dark";
  document.documentElement.dataset.theme = localStorage.theme = isDark ? "light" : "dark";
}

if (localStorage.theme) document.documentElement.dataset.theme = localStorage.theme;
document.getElementById("theme").onclick = switchTheme;
addEventListener("hashchange", showScreen);
showScreen();

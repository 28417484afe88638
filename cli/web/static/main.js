// Shows the screen that the address names.
import { addressPath } from "player/address.js";
import { all, fill, html, targetOf } from "player/dom.js";
import { follow, get, messageOf } from "./api.js";
import { showBrowse, showEntry } from "./browse.js";
import { showHome } from "./home.js";
import { showPlay } from "./play.js";
import { showReview } from "./review.js";
import { showSetup } from "./setup.js";
import { link, notice, waiting } from "./widgets.js";

const DOUBLE_CLICK_MILLISECONDS = 400;

/**
 * Each is called with its element, a signal that it has been left, and the parts of the address.
 * @type {[RegExp, (screen: HTMLElement, signal: AbortSignal, ...parts: string[]) => Promise<unknown>][]}
 */
const SCREENS = [
  [/^\/?$/, showHome],
  [/^\/new\/([\w-]+)$/, showSetup],
  [/^\/play\/(\w+)$/, showPlay],
  [/^\/review\/(\w+)\/([\w-]+)$/, showReview],
  [/^\/browse$/, showBrowse],
  [/^\/browse\/(\w+)$/, showEntry],
];

let leaving = new AbortController();
let visit = ""; // Names the entry of the browser's history whose screen is shown.

/** The browser cannot do this itself, since a screen is drawn only once the server has answered. */
function rememberPlace() {
  if (visit) sessionStorage[visit] = JSON.stringify([scrollY, document.activeElement?.getAttribute("href")]);
}

function returnToPlace() {
  if (!history.state) history.replaceState(`visit-${Math.random()}`, "");
  visit = history.state;
  const [top, address] = JSON.parse(sessionStorage[visit] ?? "[0]");
  const followed = all(document, "main a").find((each) => each.getAttribute("href") === address);
  followed?.focus({ preventScroll: true });
  scrollTo(0, top);
}

async function showScreen() {
  rememberPlace();
  leaving.abort();
  [leaving, visit] = [new AbortController(), ""];
  const [{ signal }, path, screen] = [leaving, addressPath(), html("div", {}, waiting("Loading"))];
  const [play, browse] = all(document, "header nav a");
  const isBrowsing = /^\/(browse|review\/(?!mine))/.test(path);
  [play.ariaCurrent, browse.ariaCurrent] = isBrowsing ? [null, "page"] : ["page", null];
  fill(all(document, "main")[0], screen);
  try {
    const [pattern, show] = SCREENS.find(([each]) => each.test(path)) ?? [];
    if (!pattern || !show) throw new Error("There is no such page.");
    await show(screen, signal, ...(path.match(pattern) ?? []).slice(1));
  } catch (error) {
    fill(screen, notice(messageOf(error), "error"), link("#/", "To the start"));
  }
  if (!signal.aborted) returnToPlace();
}

/**
 * A click often puts another button under the pointer, so a shield there takes the second half of a double click.
 * @param {MouseEvent} event
 */
function raiseShield(event) {
  const target = targetOf(event);
  const acts = target.closest("a, button, .table") && !target.closest(".player, .pages, header");
  if (!acts || event.detail === 0) return; // A key has no place.
  const shield = html("div", { class: "shield", "--x": `${event.clientX}px`, "--y": `${event.clientY}px` });
  document.body.append(shield);
  setTimeout(() => shield.remove(), DOUBLE_CLICK_MILLISECONDS);
}

function switchTheme() {
  const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  localStorage.theme = (localStorage.theme ?? system) === "dark" ? "light" : "dark";
  document.documentElement.dataset.theme = localStorage.theme;
}

if (localStorage.theme) document.documentElement.dataset.theme = localStorage.theme;
all(document, "#theme")[0].onclick = switchTheme;
history.scrollRestoration = "manual";
addEventListener("click", raiseShield, { capture: true });
addEventListener("pagehide", rememberPlace);
addEventListener("hashchange", showScreen);
showScreen();
// So that a page which asks nothing else learns that the server has stopped.
follow(() => get("/alive"), Boolean, new AbortController().signal);

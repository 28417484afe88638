// A finished game in the player, with what each decision was worth.
import { addressOf, addressQuery } from "player/address.js";
import { button, fill, html } from "player/dom.js";
import { createPlayer } from "player/player.js";
import { unpack } from "player/scenes.js";
import { createAnalysis } from "./analysis.js";
import { get, messageOf } from "./api.js";
import { heading, link, notice, openDialog } from "./widgets.js";

/** @param {string} path @param {number} move */
async function showPython(path, move) {
  const title = `The position at move ${move}, in Python`;
  /** @type {{code: string} | string} */
  const answer = await get(`${path}/python`, { move }).catch(messageOf);
  if (typeof answer === "string") return openDialog(title, notice(answer, "error"));
  const listing = html("pre", { id: "python" }, answer.code);
  const copy = button("Copy", copyCode, { class: "primary" });
  async function copyCode() {
    getSelection()?.selectAllChildren(listing);
    // A browser lets only some pages write to the clipboard. The others leave the code selected.
    const copying = navigator.clipboard?.writeText(listing.textContent) ?? Promise.reject();
    copy.textContent = await copying.then(() => "Copied").catch(() => "Selected: press Ctrl-C");
  }
  openDialog(title, listing, copy);
}

/** @param {HTMLElement} screen @param {AbortSignal} signal @param {string} source @param {string} askedKey */
export async function showReview(screen, signal, source, askedKey) {
  /** @type {Reviewed} */
  const about = await get(`/review/${source}/${askedKey}`);
  /** @type {Setup} */
  const { agents } = await get(`/offer/${about.game}`);
  if (signal.aborted) return;
  const [key, path] = [about.key, `/review/${source}/${about.key}`];
  history.replaceState(history.state, "", addressOf(path, addressQuery())); // A bare number gains its checksum.
  let move = 0;

  /** @param {string} eyes @returns {Promise<Scene[]>} */
  async function load(eyes) {
    /** @type {Scenes} */
    const { scenes, pack } = await get(`${path}/scenes`, { eyes });
    /** @type {(number: number) => Scene} */
    const sceneOf = unpack(pack);
    return scenes.map(sceneOf);
  }

  /** @param {Scene} scene @param {string} eyes */
  function onShow(scene, eyes) {
    move = scene.number;
    const seat = scene.players.findIndex(({ status }) => status === "to move" || status === "forfeited");
    const yours = eyes !== "all" ? eyes : about.agents.includes(null) ? about.agents.indexOf(null) : seat;
    playOn.href = addressOf(`/new/${about.game}`, { source, key, move, seat: yours });
    playOn.hidden = seat < 0;
    analysis.show(scene, eyes);
  }

  const allEyes = ["all", ...Array(about.players).keys()].map(String);
  const game = {
    title: about.title,
    eyes: "all",
    scenes: Object.fromEntries(allEyes.map((eyes) => [eyes, () => load(eyes)])),
  };
  const analysis = createAnalysis(path, about, agents, signal);
  const playOn = link("", "Play on from here");
  const record = html(
    "a",
    { class: "button", href: `/api${path}/record`, download: `${about.game}-${key}.jsonl` },
    "Save record",
  );
  const actions = html(
    "div",
    { class: "actions" },
    playOn,
    button("Python", () => showPython(path, move)),
    record,
  );
  const player = createPlayer([game], {
    onShow,
    badgeOf: analysis.badgeOf,
    extraMenu: analysis.agentMenu,
    panel: [actions, analysis.element],
    signal,
  });
  player.element.classList.add("review");
  await player.followAddress();
  fill(screen, heading(about.title), player.element);
  player.showList();
  analysis.start(player);
}

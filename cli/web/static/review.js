// A finished game in the player, with what each decision was worth.
import { get } from "./api.js";
import { createAnalysis } from "./analysis.js";
import { addressOf } from "player/address.js";
import { button, fill, html } from "player/dom.js";
import { createPlayer } from "player/player.js";
import { unpack } from "player/scenes.js";
import { heading, link, notice, openDialog } from "./widgets.js";

async function showPython(path, move) {
  const title = `The position after move ${move}, in Python`;
  const { code, message } = await get(`${path}/python`, { move }).catch((error) => error);
  if (!code) return openDialog(title, notice(message, "error"));
  const listing = html("pre", { id: "python" }, code);
  async function copy(event) {
    getSelection().selectAllChildren(listing);
    // A browser lets only some pages write to the clipboard. The others leave the code selected.
    const copying = navigator.clipboard?.writeText(code) ?? Promise.reject();
    event.target.textContent = await copying.then(() => "Copied", () => "Selected: press Ctrl-C");
  }
  openDialog(title, listing, button("Copy", copy, { class: "primary" }));
}

export async function showReview(screen, signal, source, key) {
  const path = `/review/${source}/${key}`;
  const about = await get(path);
  const { agents } = await get(`/offer/${about.game}`);
  if (signal.aborted) return;
  let move = 0;

  async function load(eyes) {
    const { scenes, pack } = await get(`${path}/scenes`, { eyes });
    const sceneOf = unpack(pack);
    return scenes.map((number) => sceneOf(number));
  }

  function onShow(scene, eyes) {
    move = scene.number;
    const seat = scene.players.findIndex(({ status }) => status === "to move" || status === "forfeited");
    const yours = eyes !== "all" ? eyes : about.agents.includes(null) ? about.agents.indexOf(null) : seat;
    playOn.href = addressOf(`/new/${about.game}`, { source, key, move, seat: yours });
    playOn.hidden = seat < 0;
    analysis.show(scene, eyes);
  }

  const allEyes = ["all", ...Array(about.options.players).keys()];
  const game = { title: about.title, eyes: "all", scenes: Object.fromEntries(allEyes.map((eyes) => [eyes, () => load(eyes)])) };
  const analysis = createAnalysis(path, about, agents, signal);
  const player = createPlayer([game], { onShow, badgeOf: analysis.badgeOf, extraMenu: analysis.agentMenu, panel: analysis.element, signal });
  const playOn = link("", "Play on from here");
  const record = html("a", { class: "button", href: `/api${path}/record`, download: `${about.game}-${key}.jsonl` }, "Save record");
  const top = heading(about.title, playOn, button("Python", () => showPython(path, move)), record);
  player.element.classList.add("review");
  await player.followAddress();
  fill(screen, top, player.element);
  player.showList();
  analysis.start(player);
}

// Starts the player of a saved page, on the games that pages.py stored in it.
import { targetOf } from "player/dom.js";
import { createPlayer } from "player/player.js";
import { unpack } from "player/scenes.js";

/** @param {{pack: Pack, games: {title: string, eyes: string, scenes: Record<string, number[]>}[]}} stored */
async function startSavedPage({ pack, games }) {
  /** @type {(number: number) => Scene} */
  const sceneOf = unpack(pack);
  /** @param {[string, number[]]} entry */
  const lazily = ([eyes, numbers]) => [eyes, () => numbers.map(sceneOf)];
  const player = createPlayer(
    games.map((game) => ({ ...game, scenes: Object.fromEntries(Object.entries(game.scenes).map(lazily)) })),
  );

  async function follow() {
    await player.followAddress();
    if (location.hash.startsWith("#?")) player.element.firstElementChild?.scrollIntoView({ block: "nearest" });
  }

  document.getElementById("player")?.append(player.element);
  addEventListener("hashchange", follow);
  document.addEventListener("click", (event) => {
    const hash = targetOf(event).closest("a")?.getAttribute("href");
    const section = hash?.startsWith("#") && document.getElementById(hash.slice(1));
    if (hash === location.hash) follow();
    if (!section) return;
    event.preventDefault(); // A link to a section must not take the player's place out of the address.
    section.scrollIntoView();
  });
  await follow();
}

const stored = document.getElementById("replays")?.textContent;
if (stored) startSavedPage(JSON.parse(stored));

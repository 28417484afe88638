// Starts the player of a saved page, on the games that pages.py stored in it.
import { createPlayer } from "player/player.js";
import { unpack } from "player/scenes.js";

async function startSavedPage({ pack, games }) {
  const sceneOf = unpack(pack);
  const lazily = ([eyes, numbers]) => [eyes, () => numbers.map((number) => sceneOf(number))];
  const player = createPlayer(games.map((game) => ({ ...game, scenes: Object.fromEntries(Object.entries(game.scenes).map(lazily)) })));

  async function follow() {
    await player.followAddress();
    if (location.hash.startsWith("#?")) player.element.scrollIntoView({ block: "nearest" });
  }

  document.getElementById("player").append(player.element);
  addEventListener("hashchange", follow);
  document.addEventListener("click", (event) => {
    const hash = event.target.closest("a")?.getAttribute("href");
    const section = hash?.startsWith("#") && document.getElementById(hash.slice(1));
    if (hash === location.hash) follow();
    if (!section) return;
    event.preventDefault(); // A link to a section must not take the player's place out of the address.
    section.scrollIntoView();
  });
  await follow();
}

const stored = document.getElementById("replays");
if (stored) startSavedPage(JSON.parse(stored.textContent));

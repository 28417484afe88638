// Steps through recorded games. The app, the saved replay and the report all use it.
import { addressQuery, keepInAddress } from "player/address.js";
import { button, field, fill, html, isFreeKey, menu } from "player/dom.js";
import { createMoveList } from "player/moves.js";
import { namesIn } from "player/scenes.js";
import { createTable } from "player/table.js";

const MILLISECONDS_PER_MOVE = 700;
const MILLISECONDS_PER_HAND_END = 3000;

/**
 * Each of `games` has a `title`, the `eyes` that it opens with, and `scenes`: by eyes ("all" or a seat), a function
 * that returns the scenes or a promise of them. `onShow(scene, eyes)` follows every step, `badgeOf` marks moves in the
 * list, `extraMenu` and `panel` go above it, and `signal` ends the player's life.
 */
export function createPlayer(games, { onShow = () => {}, badgeOf, extraMenu, panel, signal } = {}) {
  const place = { game: 0, eyes: "all", index: 0 };
  let [scenes, timer, latestLoad] = [[], null, null];

  const table = createTable();
  const list = createMoveList({ onPick: (index) => go(index), badgeOf });
  const menus = html("div", { class: "menus" });
  const counter = html("output", { id: "position" });
  const slider = html("input", { id: "slider", type: "range", min: 0, autocomplete: "off", "aria-label": "Move" });
  const playButton = button("Play", () => setPlaying(timer === null), { id: "play" });
  const back = button("‹ Back", () => go(place.index - 1), { id: "back", title: "Left arrow" });
  const forward = button("Next ›", () => go(place.index + 1), { id: "forward", title: "Right arrow", class: "primary" });
  slider.oninput = () => go(slider.valueAsNumber);

  function show(wanted) {
    const index = Math.max(0, Math.min(wanted, scenes.length - 1));
    table.draw(scenes[index], { isNextMove: index === place.index + 1 });
    place.index = index;
    slider.max = scenes.length - 1;
    slider.value = index;
    counter.textContent = `${scenes[index].number} / ${scenes.at(-1).number}`;
    showList();
    onShow(scenes[index], place.eyes);
  }

  function showList() {
    list.show(scenes, place.index, place.eyes === "all");
  }

  function go(index) {
    show(index);
    const { number, ends_hand: endsHand } = scenes[place.index];
    keepInAddress({ game: games.length > 1 ? place.game : null, eyes: place.eyes, move: number, hand: endsHand ? "end" : null });
  }

  /** A move that ends a hand has two scenes: that end, and the new deal. */
  function indexOf(move, atHandEnd = false) {
    if (atHandEnd && scenes.some((scene) => scene.number === move)) return scenes.findIndex((scene) => scene.number === move);
    return Math.max(scenes.findLastIndex((scene) => scene.number <= move), 0);
  }

  /** Resolves to false if something else has been asked for in the meantime. */
  async function load(game, eyes) {
    const thisLoad = (latestLoad = games[game].scenes[eyes]());
    const loaded = await thisLoad;
    if (thisLoad !== latestLoad) return false;
    [scenes, place.game, place.eyes] = [loaded, game, eyes];
    const focused = menus.querySelector(":focus")?.id;
    fill(menus, games.length > 1 && gameMenu(), eyesMenu(), extraMenu);
    if (focused) document.getElementById(focused).focus();
    return true;
  }

  function gameMenu() {
    const choose = async (game) => (await load(Number(game), games[game].eyes)) && go(0);
    return field("Game", menu(games.map((game, index) => [index, game.title]), place.game, choose, { id: "game" }));
  }

  function eyesMenu() {
    const choices = [["all", "all hands open"], ...namesIn(scenes[0]).map((name, seat) => [seat, name])];
    return field("See through", menu(choices, place.eyes, (eyes) => lookThrough(eyes), { id: "viewer" }));
  }

  async function lookThrough(eyes) {
    if (await load(place.game, eyes)) go(place.index);
  }

  function setPlaying(isPlaying) {
    clearTimeout(timer);
    timer = null;
    playButton.textContent = isPlaying ? "Pause" : "Play";
    if (!isPlaying) return;
    if (place.index === scenes.length - 1) go(0);
    timer = setTimeout(
      () => {
        go(place.index + 1);
        setPlaying(place.index < scenes.length - 1);
      },
      scenes[place.index].ends_hand ? MILLISECONDS_PER_HAND_END : MILLISECONDS_PER_MOVE,
    );
  }

  /** Show what the address names. Whatever it leaves out, or names wrongly, is as the game opens. */
  async function followAddress() {
    const query = addressQuery();
    const game = /^\d+$/.test(query.game) && query.game < games.length ? Number(query.game) : 0;
    const eyes = Object.hasOwn(games[game].scenes, query.eyes) ? query.eyes : games[game].eyes;
    if (await load(game, eyes)) show(indexOf(Number(query.move ?? 0), query.hand === "end"));
  }

  function onKey(event) {
    // Home and End are left to scroll the page, unless the slider has the focus and takes them itself.
    const steps = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
    if (!steps || !isFreeKey(event)) return;
    event.preventDefault();
    go(place.index + (event.shiftKey ? 10 * steps : steps));
  }

  document.addEventListener("keydown", onKey, { signal });
  signal?.addEventListener("abort", () => setPlaying(false));
  const transport = html("div", { class: "bar transport" }, back, forward, playButton, slider, counter);
  const side = html("aside", {}, menus, panel, list.element);
  const element = html("section", { class: "stage player" }, table.element, transport, side);
  return { element, followAddress, showList, goToMove: (move) => go(indexOf(move)) };
}

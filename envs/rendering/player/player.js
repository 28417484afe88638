// Steps through recorded games. The app, the saved replay and the report all use it.
import { addressQuery, keepInAddress } from "player/address.js";
import { all, button, field, fill, html, menu, takeArrow } from "player/dom.js";
import { createMoveList } from "player/moves.js";
import { namesIn } from "player/scenes.js";
import { createTable } from "player/table.js";

const MILLISECONDS_PER_MOVE = 700;
const MILLISECONDS_PER_HAND_END = 3000;

/** @param {PlayerGame[]} games @param {PlayerParts} parts */
export function createPlayer(games, { onShow, badgeOf, extraMenu, panel, signal } = {}) {
  const place = { game: 0, eyes: "all", index: 0 };
  /** @type {Scene[]} */
  let scenes = [];
  let [timer, loads] = [0, 0];

  const table = createTable();
  const list = createMoveList({ onPick: (index) => go(index), badgeOf });
  const menus = html("div", { class: "menus" });
  const counter = html("output", { id: "position" });
  const slider = html("input", { id: "slider", type: "range", min: 0, autocomplete: "off", "aria-label": "Move" });
  const playButton = button("Play", () => setPlaying(!timer), { id: "play" });
  const back = button("‹ Back", () => go(place.index - 1), { id: "back", title: "Left arrow" });
  const forward = button("Next ›", () => go(place.index + 1), {
    id: "forward",
    title: "Right arrow",
    class: "primary",
  });
  slider.oninput = () => go(slider.valueAsNumber);

  /** @param {number} wanted */
  function show(wanted) {
    const index = Math.max(0, Math.min(wanted, scenes.length - 1));
    table.draw(scenes[index], { isNextMove: index === place.index + 1 });
    place.index = index;
    slider.max = `${scenes.length - 1}`;
    slider.valueAsNumber = index;
    counter.textContent = `${scenes[index].number} / ${scenes.at(-1)?.number}`;
    showList();
    onShow?.(scenes[index], place.eyes);
  }

  function showList() {
    list.show(scenes, place.index, place.eyes === "all");
  }

  /** @param {number} index */
  function go(index) {
    show(index);
    const { number, ends_hand: endsHand } = scenes[place.index];
    keepInAddress({
      game: games.length > 1 ? place.game : null,
      eyes: place.eyes,
      move: number,
      hand: endsHand ? "end" : null,
    });
  }

  /** A move that ends a hand has two scenes: that end, and the new deal. @param {number} move */
  function indexOf(move, atHandEnd = false) {
    if (atHandEnd && scenes.some((scene) => scene.number === move))
      return scenes.findIndex((scene) => scene.number === move);
    return Math.max(
      scenes.findLastIndex((scene) => scene.number <= move),
      0,
    );
  }

  /** Resolves to false if something else has been asked for in the meantime. @param {number} game @param {string} eyes */
  async function load(game, eyes) {
    const thisLoad = ++loads;
    const loaded = await games[game].scenes[eyes]();
    if (thisLoad !== loads) return false;
    [scenes, place.game, place.eyes] = [loaded, game, eyes];
    const focused = menus.querySelector(":focus")?.id;
    fill(menus, games.length > 1 && gameMenu(), eyesMenu(), extraMenu);
    if (focused) all(menus, `#${focused}`)[0].focus({ preventScroll: true });
    return true;
  }

  function gameMenu() {
    /** @param {string} game */
    const choose = async (game) => (await load(Number(game), games[Number(game)].eyes)) && go(0);
    const choices = games.map((game, index) => [index, game.title]);
    return field("Game", menu(choices, place.game, choose, { id: "game" }));
  }

  function eyesMenu() {
    const choices = [
      ["all", "all hands open"],
      ...namesIn(scenes[scenes.length - 1]).map((name, seat) => [seat, name]),
    ];
    return field("See through", menu(choices, place.eyes, lookThrough, { id: "viewer" }));
  }

  /** @param {string} eyes */
  async function lookThrough(eyes) {
    if (await load(place.game, eyes)) go(place.index);
  }

  /** @param {boolean} isPlaying */
  function setPlaying(isPlaying) {
    clearTimeout(timer);
    timer = 0;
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
    const game = /^\d+$/.test(query.game) && Number(query.game) < games.length ? Number(query.game) : 0;
    const eyes = Object.hasOwn(games[game].scenes, query.eyes) ? query.eyes : games[game].eyes;
    if (await load(game, eyes)) show(indexOf(Number(query.move ?? 0), query.hand === "end"));
  }

  /** @param {KeyboardEvent} event */
  function onKey(event) {
    // Home and End are left to scroll the page, unless the slider has the focus and takes them itself.
    const steps = takeArrow(event);
    if (steps) go(place.index + (event.shiftKey ? 10 * steps : steps));
  }

  document.addEventListener("keydown", onKey, { signal });
  signal?.addEventListener("abort", () => setPlaying(false));
  const transport = html("div", { class: "bar transport" }, back, forward, playButton, slider, counter);
  const side = html("aside", {}, menus, panel, list.element);
  const element = html(
    "section",
    { class: "stage player" },
    html("div", { class: "view" }, table.element, transport),
    side,
  );
  /** @param {number} move */
  const goToMove = (move) => go(indexOf(move));
  return { element, followAddress, showList, showBadges: list.showBadges, goToMove };
}

// A game in progress. The page asks for the bots' moves one at a time, and shows them at a pace that can be followed.
import { button, field, fill, html, isFreeKey, menu, takeArrow, targetOf, withSuits } from "player/dom.js";
import { createMoveList } from "player/moves.js";
import { unpack } from "player/scenes.js";
import { createTable } from "player/table.js";
import { get, messageOf, post, ServerError, sleep } from "./api.js";
import { offerMoves } from "./controls.js";
import { heading, link, muted, openDialog, showRules } from "./widgets.js";

/** @type {Record<string, number>} Milliseconds from one move to the next. */
const PACES = { slow: 1800, normal: 950, fast: 350, instant: 0 };
const PASSING_STATUSES = [0, 409, 423]; // No answer, a move made in another tab, and a bot that is still thinking.
const KEYS =
  "Keys: the arrows go round the legal moves, Enter makes one, Escape takes a choice back, H asks for a hint and R shows these rules.";

/** @returns {string} */
const pace = () => (Object.hasOwn(PACES, localStorage.pace) ? localStorage.pace : "normal");

/** @param {HTMLElement} screen @param {AbortSignal} signal @param {string} id */
export async function showPlay(screen, signal, id) {
  const path = `/games/${id}`;
  /** @type {GameState} */
  let state = await get(path);
  /** @type {Scene[]} */
  let scenes = [];
  /** @type {ReturnType<typeof offerMoves> | null} The controls, while it is the person's turn. */
  let turn = null;
  let [shown, shownAt] = [-1, 0];
  let loops = 0; // Only the latest is in charge. A new one takes over after the person has left the game.

  const [table, list] = [createTable(), createMoveList()];
  const message = html("p", { class: "message", role: "status" });
  const buttons = html("div", { class: "move-buttons" });
  const hintButton = button("Hint", askForHint, { title: "H", id: "hint" });
  const leaveButton = button("Leave this game", confirmLeaving);
  const againButton = button("Play again", playAgain);

  /** @param {string} words */
  function say(words, kind = "") {
    fill(message, withSuits(words)).dataset.kind = kind;
  }

  /** New scenes take the place of any for the same moves: a forfeit changes the last without a move. @param {GameState} next */
  function receive(next) {
    /** @type {(number: number) => Scene} */
    const sceneOf = unpack(next.pack);
    const fresh = next.scenes.map(sceneOf);
    const kept = scenes.filter((scene) => scene.number < fresh[0].number);
    [state, scenes, shown] = [next, [...kept, ...fresh], Math.min(shown, kept.length - 1)];
  }

  /** @param {number} index */
  function show(index, isNextMove = false) {
    [shown, shownAt] = [index, performance.now()];
    table.draw(scenes[index], { isNextMove });
    list.show(scenes, index, false);
  }

  /** @param {GameState} next */
  function showAtOnce(next) {
    scenes = [];
    receive(next);
    show(scenes.length - 1);
  }

  /** @param {string} label */
  function pressed(label) {
    return new Promise((resolve) => {
      const only = button(label, () => resolve(fill(buttons)), { class: "primary" });
      fill(buttons, only);
      only.focus({ preventScroll: true });
    });
  }

  function sayWhoIsThinking() {
    const player = scenes[shown].players.find(({ status }) => status === "to move");
    fill(message, player ? `${player.name} to move…` : "").dataset.kind = "";
  }

  /** @param {() => boolean} isInCharge */
  async function showNextScene(isInCharge) {
    if (scenes[shown]?.ends_hand) {
      say("The hand is over.");
      await pressed("Next hand");
    } else if (shown >= 0 && scenes[shown + 1].mover !== state.seat) {
      sayWhoIsThinking();
      await sleep(shownAt + PACES[pace()] - performance.now());
    }
    if (isInCharge()) show(shown + 1, pace() !== "instant");
  }

  /** @param {Controls} controls @returns {Promise<GameState>} */
  async function personsMove(controls) {
    const action = await new Promise((onMove) => {
      turn = offerMoves(controls, { table: table.element, buttons, say, onMove });
    });
    endTurn();
    return post(`${path}/move`, { number: state.number, action });
  }

  function endTurn() {
    turn?.end();
    turn = null;
    hintButton.disabled = true;
  }

  /** @returns {Promise<GameState>} */
  async function nextState() {
    hintButton.disabled = !state.controls;
    if (state.controls) return personsMove(state.controls);
    sayWhoIsThinking();
    return post(`${path}/bots`, { number: state.number });
  }

  /**
   * The game is on disk after every move, so after any trouble the server's state is the one to go on from.
   * @param {unknown} error @param {() => boolean} isInCharge
   */
  async function recover(error, isInCharge) {
    const status = error instanceof ServerError ? error.status : -1;
    if (![409, 423].includes(status)) say(messageOf(error), "refusal");
    if (!PASSING_STATUSES.includes(status)) await pressed("Try again");
    /** @type {GameState | null} */
    const latest = await get(path).catch(() => null); // The next request then meets the trouble again.
    if (latest && isInCharge()) showAtOnce(latest);
  }

  async function playOn() {
    const thisLoop = ++loops;
    const isInCharge = () => thisLoop === loops && !signal.aborted;
    while (isInCharge() && (shown < scenes.length - 1 || state.waiting_for)) {
      try {
        if (shown < scenes.length - 1) await showNextScene(isInCharge);
        else await nextState().then((next) => isInCharge() && receive(next));
      } catch (error) {
        if (isInCharge()) await recover(error, isInCharge);
      }
    }
    if (!isInCharge()) return;
    fill(message, state.result).dataset.kind = "turn";
    fill(buttons, link(`#/review/mine/${id}`, "Review this game", "button primary"), againButton);
    hintButton.hidden = leaveButton.hidden = true;
  }

  async function playAgain() {
    againButton.disabled = true;
    try {
      /** @type {{id: string}} */
      const next = await post("/games", { game: state.game, options: state.options, agents: state.agents });
      if (!signal.aborted) location.hash = `#/play/${next.id}`;
    } catch (error) {
      say(messageOf(error), "refusal");
      againButton.disabled = false;
    }
  }

  async function openRules() {
    showRules(await get(`/offer/${state.game}`), muted(`This game: ${state.options_in_words}.`), muted(KEYS));
  }

  async function askForHint() {
    const asked = turn;
    if (!asked) return;
    say("Search is thinking…");
    try {
      /** @type {{action: string, number: number}} */
      const { action, number } = await get(`${path}/hint`);
      if (turn === asked && number === state.number) asked.hint(action);
    } catch (error) {
      if (turn === asked) say(messageOf(error), "refusal");
    }
  }

  function confirmLeaving() {
    async function leave() {
      dialog.close();
      try {
        /** @type {GameState} */
        const last = await post(`${path}/leave`);
        endTurn();
        showAtOnce(last);
        playOn();
      } catch (error) {
        say(messageOf(error), "refusal");
      }
    }
    const words = "It ends here with no winner, and can then be reviewed. To go on later instead, just close the page.";
    const dialog = openDialog(
      "Leave this game?",
      html("p", {}, words),
      button("Leave it", leave, { class: "primary" }),
    );
  }

  /** @param {KeyboardEvent} event */
  function onKey(event) {
    const act = { h: askForHint, r: openRules }[event.key.toLowerCase()];
    if (act && isFreeKey(event)) act();
    if (!turn && targetOf(event) === paces) takeArrow(event);
  }

  if (signal.aborted) return;
  const help = html("div", { class: "help" }, hintButton, button("Rules", openRules, { title: "R" }));
  const paces = menu(
    Object.keys(PACES).map((each) => [each, each]),
    pace(),
    (value) => localStorage.setItem("pace", value),
    { id: "pace" },
  );
  const side = html(
    "aside",
    {},
    html("div", { class: "settings" }, field("Pace of the bots", paces), leaveButton),
    list.element,
  );
  const bar = html("div", { class: "bar turn-bar" }, message, buttons, help);
  fill(
    screen,
    heading(state.title),
    html("section", { class: "stage live" }, html("div", { class: "view" }, table.element, bar), side),
  );
  document.addEventListener("keydown", onKey, { signal });
  signal.addEventListener("abort", endTurn);
  showAtOnce(state);
  playOn();
}

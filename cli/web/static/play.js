// A game in progress. The page asks for the bots' moves a few at a time, and shows them at a pace that can be followed.
import { get, post, sleep } from "./api.js";
import { offerMoves } from "./controls.js";
import { button, field, fill, html, isFreeKey, menu, withSuits } from "player/dom.js";
import { createMoveList } from "player/moves.js";
import { unpack } from "player/scenes.js";
import { createTable } from "player/table.js";
import { heading, link, openDialog, optionsText, rulesText } from "./widgets.js";

const PACES = { slow: 1800, normal: 950, fast: 350, instant: 0 }; // Milliseconds from one move to the next.
const RETRY_MILLISECONDS = 1500;
const PASSING_STATUSES = [0, 409, 503]; // No answer, a move made in another tab, and a bot that is still thinking.

const pace = () => (Object.hasOwn(PACES, localStorage.pace) ? localStorage.pace : "normal");

async function showRules({ game, title, options }) {
  const keys = "Keys: the arrows go round the legal moves, Enter makes one, Escape takes a choice back, H asks for a hint and R shows these rules.";
  const small = [`This game has ${optionsText(options)}.`, keys].map((text) => html("p", { class: "muted" }, text));
  openDialog(`The rules of ${title}`, rulesText((await get(`/offer/${game}`)).rules), small);
}

export async function showPlay(screen, signal, id) {
  const path = `/games/${id}`;
  let [state, scenes, shown, shownAt] = [null, [], -1, 0];
  let turn = null; // The controls, while it is the person's turn.
  let run = null; // Stands for the loop that is in charge. A new one takes over after the person has left the game.

  const [table, list] = [createTable(), createMoveList()];
  const message = html("p", { class: "message", role: "status" });
  const buttons = html("div", { class: "move-buttons" });
  const hintButton = button("Hint", askForHint, { title: "H", id: "hint" });
  const leaveButton = button("Leave this game", confirmLeaving);

  function say(words, kind = "") {
    fill(message, withSuits(words)).dataset.kind = kind;
  }

  /** New scenes take the place of any for the same moves: a forfeit changes the last without a move. */
  function receive(next) {
    const sceneOf = unpack(next.pack);
    const fresh = next.scenes.map((number) => sceneOf(number));
    const kept = scenes.filter((scene) => scene.number < fresh[0].number);
    [state, scenes, shown] = [next, [...kept, ...fresh], Math.min(shown, kept.length - 1)];
  }

  function show(index, isNextMove = false) {
    [shown, shownAt] = [index, performance.now()];
    table.draw(scenes[index], { isNextMove });
    list.show(scenes, index, false);
  }

  function showAtOnce(next) {
    scenes = [];
    receive(next);
    show(scenes.length - 1);
  }

  function pressed(label) {
    return new Promise((resolve) => {
      fill(buttons, button(label, () => resolve(fill(buttons)), { class: "primary" })).firstChild.focus({ preventScroll: true });
    });
  }

  function sayWhoIsThinking() {
    const player = scenes[shown].players.find(({ status }) => status === "to move");
    fill(message, player ? `${player.name} to move…` : "").dataset.kind = "";
  }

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

  async function personsMove() {
    const action = await new Promise((onMove) => (turn = offerMoves(state.controls, { table: table.element, buttons, say, onMove })));
    endTurn();
    return post(`${path}/move`, { number: state.number, action });
  }

  function endTurn() {
    turn?.end();
    turn = null;
    hintButton.disabled = true;
  }

  async function nextState() {
    hintButton.disabled = state.waiting_for !== "you";
    if (state.waiting_for === "you") return personsMove();
    sayWhoIsThinking();
    return post(`${path}/bots`, { number: state.number });
  }

  /** The game is on disk after every move, so after any trouble the server's state is the one to go on from. */
  async function recover(error, isInCharge) {
    while (isInCharge()) {
      say(error.message, "refusal");
      if (!PASSING_STATUSES.includes(error.status)) await pressed("Try again");
      else if (error.status !== 409) await sleep(RETRY_MILLISECONDS);
      try {
        return showAtOnce(await get(path));
      } catch (another) {
        error = another;
      }
    }
  }

  async function playOn() {
    const mine = (run = {});
    const isInCharge = () => run === mine && !signal.aborted;
    while (isInCharge() && (shown < scenes.length - 1 || state.waiting_for)) {
      try {
        if (shown < scenes.length - 1) await showNextScene(isInCharge);
        else await nextState().then((next) => isInCharge() && receive(next));
      } catch (error) {
        await recover(error, isInCharge);
      }
    }
    if (!isInCharge()) return;
    fill(message, state.result).dataset.kind = "turn";
    fill(buttons, link(`#/review/mine/${id}`, "Review this game", "button primary"), button("Play again", playAgain));
    hintButton.hidden = leaveButton.hidden = true;
  }

  async function playAgain() {
    const options = Object.entries(state.options).map(([name, value]) => [name, `${value}`]);
    try {
      location.hash = `#/play/${(await post("/games", { game: state.game, options: Object.fromEntries(options), agents: state.agents })).id}`;
    } catch (error) {
      say(error.message, "refusal");
    }
  }

  async function askForHint() {
    const asked = turn;
    if (!asked) return;
    say("Search is thinking…");
    try {
      const { action, number } = await get(`${path}/hint`);
      if (turn === asked && number === state.number) turn.hint(action);
    } catch (error) {
      if (turn === asked) say(error.message, "refusal");
    }
  }

  function confirmLeaving() {
    async function leave() {
      dialog.close();
      try {
        const last = await post(`${path}/leave`);
        endTurn();
        showAtOnce(last);
        playOn();
      } catch (error) {
        say(error.message, "refusal");
      }
    }
    const words = "It ends here with no winner, and can then be reviewed. To go on later instead, just close the page.";
    const dialog = openDialog("Leave this game?", html("p", {}, words), button("Leave it", leave, { class: "primary" }));
  }

  function onKey(event) {
    const act = { h: askForHint, r: () => showRules(state) }[event.key.toLowerCase()];
    if (act && isFreeKey(event)) act();
  }

  receive(await get(path));
  if (signal.aborted) return;
  const help = html("div", { class: "help" }, hintButton, button("Rules", () => showRules(state), { title: "R" }));
  const paces = menu(Object.keys(PACES).map((each) => [each, each]), pace(), (value) => (localStorage.pace = value), { id: "pace" });
  const side = html("aside", {}, html("div", { class: "settings" }, field("Pace of the bots", paces), leaveButton), list.element);
  const bar = html("div", { class: "bar turn-bar" }, message, buttons, help);
  fill(screen, heading(state.title), html("section", { class: "stage live" }, table.element, bar, side));
  document.addEventListener("keydown", onKey, { signal });
  signal.addEventListener("abort", endTurn);
  show(scenes.length - 1);
  playOn();
}

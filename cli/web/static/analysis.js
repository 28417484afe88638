// The review's panel: the costliest moves, and for the decision on the table its values, an agent's view and beliefs.
// Through one seat's eyes it shows only that seat's decisions, since another's legal moves give its cards away.
import { get } from "./api.js";
import { button, field, fill, html, menu, signed, withSuits } from "player/dom.js";
import { notice, waiting } from "./widgets.js";

const MOST_LISTED = 5;

const percent = (share, digits = 0) => `${(100 * share).toFixed(digits)}%`;

/** How values read: as chances to win, or as points. */
function unitsOf(reward) {
  if (reward === "points") {
    return { title: "Points", value: (each) => signed(each, 2), amount: (each) => each.toFixed(2), loss: "points" };
  }
  return { title: "Chance to win", value: (each) => percent(each, 1), amount: (each) => (100 * each).toFixed(1), loss: "percentage points" };
}

function valuesTable(moves, played, units, opinion, agentName) {
  const [low, high] = units.loss === "points" ? [Math.min(moves.at(-1).value, 0), Math.max(moves[0].value, 0)] : [0, 1];
  const share = (action) => (opinion.probabilities ? percent(opinion.probabilities[action] ?? 0) : opinion.move === action ? "plays" : "");
  const rows = moves.map(({ action, value, error, loss, loss_error: lossError, is_costly: isCostly }) =>
    html(
      "tr",
      { class: `${action === played ? "played" : ""} ${isCostly ? "costly" : ""}`, title: `${units.amount(loss)} ± ${units.amount(lossError)} behind the best` },
      html("th", { scope: "row" }, withSuits(action), action === played && html("small", {}, " played")),
      html("td", { class: "value", "--share": percent((value - low) / (high - low || 1)) }, units.value(value), html("small", {}, ` ± ${units.amount(error)}`)),
      html("td", {}, share(action)),
    ),
  );
  const titles = ["Move", units.title, agentName].map((title) => html("th", { scope: "col" }, title));
  return html("table", { class: "values" }, html("thead", {}, html("tr", {}, titles)), html("tbody", {}, rows));
}

function beliefRows(beliefs, names) {
  return beliefs.map(({ seat, action, cards }) => [
    html("h4", {}, action ? `“${action}” turns up` : `In the hand of ${names[seat]}`.replace(/the hand of You$/, "your hand")),
    html("div", { class: "beliefs" }, cards.map(([card, share]) => html("span", { "--share": percent(share) }, html("span", {}, withSuits(card)), html("small", {}, percent(share))))),
  ]);
}

export function createAnalysis(path, about, agents, signal) {
  const units = unitsOf(about.options.reward);
  const costly = new Map(); // By the number of moves made before it.
  let [player, scene, eyes, progress, isAsking] = [null, null, "all", waiting("Search is going through the game"), false];
  let agent = (["ppo", "heuristic"].map((id) => agents.find((each) => each.id === id)).find(Boolean) ?? agents[0]).id;

  const [summary, detail] = [html("section", { class: "costliest" }), html("section", { class: "decision" })];
  const agentMenu = field("Compare with", menu(agents.map(({ id, name }) => [id, name]), agent, chooseAgent, { id: "agent" }));
  const names = () => scene.players.map(({ name }) => name);
  const isSeen = (seat) => eyes === "all" || Number(eyes) === seat;
  const cost = (move) => `−${units.amount(move.loss)}`;

  function chooseAgent(id) {
    agent = id;
    showDecision();
  }

  function showCostliest() {
    const moves = [...costly.values()].filter((move) => isSeen(move.seat)).sort((one, other) => other.loss - one.loss);
    const entry = (move) => {
      const what = eyes === "all" ? [`${names()[move.seat]}: `, withSuits(move.action)] : names()[move.seat];
      const label = [html("small", {}, `move ${move.number + 1}`), html("span", {}, what), html("span", { class: "badge" }, cost(move))];
      return button(label, () => player.goToMove(move.number), { "aria-current": move.number === scene.number && "step" });
    };
    const none = !progress && moves.length === 0 && html("p", { class: "muted" }, "No move lost more than the noise of the search.");
    fill(summary, html("h3", {}, "Costliest moves ", html("small", {}, `in ${units.loss}`)), moves.slice(0, MOST_LISTED).map(entry), none, progress);
  }

  async function goThroughGame() {
    try {
      for (let move = 0; move < about.moves.length && !signal.aborted; ) {
        const found = await get(`${path}/losses`, { move });
        for (const each of found.costly) costly.set(each.number, each);
        move = found.next;
        progress = waiting(`Search has been through ${move} of ${about.moves.length} moves`);
        showCostliest();
        if (found.costly.length) player.showList();
      }
      progress = null;
    } catch (error) {
      progress = notice(error.message, "error");
    }
    showCostliest();
  }

  function drawDecision({ seat, moves, beliefs }, opinion) {
    const played = moves.find(({ action }) => action === about.moves[scene.number]);
    const verdict = played?.is_costly && [withSuits(played.action), ` cost ${units.amount(played.loss)} ± ${units.amount(played.loss_error)} ${units.loss} against `, withSuits(moves[0].action), "."];
    fill(
      detail,
      html("h3", {}, `Move ${scene.number + 1}: ${names()[seat]}`),
      verdict && html("p", { class: "verdict" }, verdict),
      valuesTable(moves, played?.action, units, opinion, agents.find(({ id }) => id === agent).name),
      html("p", { class: "muted" }, "By search, from what this seat knew, ± one standard error."),
      opinion.message && notice(opinion.message, "error"),
      beliefs.length > 0 && [html("h3", {}, "What it can tell of the hidden cards"), beliefRows(beliefs, names())],
    );
    detail.dataset.move = scene.number;
  }

  /** One question is out at a time, so that stepping quickly leaves no queue behind. */
  async function showDecision() {
    const seat = scene.players.findIndex(({ status }) => status === "to move");
    delete detail.dataset.move;
    if (seat < 0) return fill(detail, html("p", { class: "muted" }, "Nobody is to move here."));
    if (!isSeen(seat)) return fill(detail, html("p", { class: "muted" }, `${names()[seat]} is to move. Open all hands to see that choice.`));
    if (isAsking || signal.aborted) return;
    const asked = { scene, agent };
    const isCurrent = () => asked.scene === scene && asked.agent === agent;
    isAsking = true;
    try {
      const decision = await get(`${path}/decision`, { move: scene.number });
      if (isCurrent()) drawDecision(decision, {});
      const opinion = isCurrent() && (await get(`${path}/opinion`, { move: scene.number, agent }).catch((error) => error));
      if (isCurrent()) drawDecision(decision, opinion);
    } catch (error) {
      if (isCurrent()) fill(detail, notice(error.message, "error"));
    }
    isAsking = false;
    if (!isCurrent()) showDecision();
  }

  function badgeOf({ number, mover }) {
    const move = mover !== null && isSeen(mover) && costly.get(number - 1);
    const seeChoice = (event) => {
      event.stopPropagation();
      player.goToMove(move.number);
    };
    return move && button(cost(move), seeChoice, { class: "badge", title: "A costly move. See the choice." });
  }

  function show(...shown) {
    [scene, eyes] = shown;
    showCostliest();
    showDecision();
  }

  function start(itsPlayer) {
    player = itsPlayer;
    goThroughGame();
  }

  return { element: html("div", { class: "analysis" }, summary, detail), agentMenu, badgeOf, show, start };
}

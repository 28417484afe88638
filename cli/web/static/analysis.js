// The review's panel: the costliest moves, and for the decision on the table its values, an agent's view and beliefs.
// Through one seat's eyes it shows only that seat's decisions, since another's legal moves give its cards away.
import { button, field, fill, html, menu, signed, withSuits } from "player/dom.js";
import { namesIn } from "player/scenes.js";
import { get, messageOf } from "./api.js";
import { update } from "./update.js";
import { muted, notice, waiting } from "./widgets.js";

const MOST_LISTED = 5;
const LONGEST_OPEN_NOTE = 400; // Characters. A longer one starts folded.

/** @param {number} share */
const percent = (share, digits = 0) => `${(100 * share).toFixed(digits)}%`;

/** @typedef {{title: string, loss: string, value: (each: number) => string, amount: (each: number) => string}} Units */
/** @type {Record<string, Units>} By the option `reward`. */
const UNITS = {
  points: { title: "Points", loss: "points", value: (each) => signed(each, 2), amount: (each) => each.toFixed(2) },
  win: {
    title: "Chance to win",
    loss: "percentage points",
    value: (each) => percent(each, 1),
    amount: (each) => (100 * each).toFixed(1),
  },
};

/** @param {Valued[]} moves @param {Valued | undefined} played @param {Units} units @param {Opinion} opinion @param {string} agentName */
function valuesTable(moves, played, units, opinion, agentName) {
  const values = moves.map(({ value }) => value);
  const [low, high] = units === UNITS.points ? [Math.min(...values, 0), Math.max(...values, 0)] : [0, 1];
  const rows = moves.map((move) => {
    const { action, label, value, error } = move;
    const title = `${units.amount(move.loss)} ± ${units.amount(move.loss_error)} behind the best`;
    const bar = { class: "value", "--share": percent((value - low) / (high - low || 1)) };
    return html(
      "tr",
      { class: `${move === played ? "played" : ""} ${move.is_costly ? "costly" : ""}`, title },
      html("th", { scope: "row" }, withSuits(label), move === played && html("small", {}, " (chosen)")),
      html("td", bar, units.value(value), html("small", {}, ` ± ${units.amount(error)}`)),
      html(
        "td",
        {},
        opinion.probabilities ? percent(opinion.probabilities[action] ?? 0) : opinion.move === action && "plays",
      ),
    );
  });
  const titles = ["Move", units.title, agentName].map((title) => html("th", { scope: "col" }, title));
  return html("table", { class: "values" }, html("thead", {}, html("tr", {}, titles)), html("tbody", {}, rows));
}

/** @param {Decision["beliefs"]} beliefs @param {string[]} names */
function beliefRows(beliefs, names) {
  return beliefs.map(({ seat, label, cards }) => {
    const place =
      seat === undefined
        ? `“${label}” turns up`
        : names[seat] === "You"
          ? "In your hand"
          : `In the hand of ${names[seat]}`;
    const shares = cards.map(([card, share]) =>
      html("span", { "--share": percent(share) }, html("span", {}, withSuits(card)), html("small", {}, percent(share))),
    );
    return [html("h4", {}, place), html("div", { class: "beliefs" }, shares)];
  });
}

/** @param {string} path @param {Reviewed} about @param {Agent[]} agents @param {AbortSignal} signal */
export function createAnalysis(path, about, agents, signal) {
  const units = UNITS[about.reward];
  /** @type {Map<number, Costly>} By the number of moves made before it. */
  const costly = new Map();
  /** @type {ReturnType<typeof import("player/player.js").createPlayer>} */
  let player;
  /** @type {Scene} */
  let scene;
  /** @type {Child} */
  let progress = waiting("Search is going through the game");
  let [eyes, isAsking] = ["all", false];
  let agent = ["ppo", "heuristic"].map((id) => agents.find((each) => each.id === id)).find(Boolean) ?? agents[0];

  const [summary, notes, detail] = ["costliest", "move-notes", "decision"].map((name) =>
    html("section", { class: name }),
  );
  const agentMenu = field(
    "Compare with",
    menu(
      agents.map(({ id, name }) => [id, name]),
      agent.id,
      chooseAgent,
      { id: "agent" },
    ),
  );
  /** @param {number} seat */
  const isSeen = (seat) => eyes === "all" || Number(eyes) === seat;
  /** @param {Valued} move */
  const cost = (move) => `−${units.amount(move.loss)}`;

  /** @param {string} id */
  function chooseAgent(id) {
    agent = agents.find((each) => each.id === id) ?? agent;
    showDecision();
  }

  function showCostliest() {
    const moves = [...costly.values()].filter((move) => isSeen(move.seat)).sort((one, other) => other.loss - one.loss);
    const entries = moves.slice(0, MOST_LISTED).map((move) => {
      const what = html("span", {}, `${move.who}: `, withSuits(move.label));
      const label = [html("small", {}, `at move ${move.number}`), what, html("span", { class: "badge" }, cost(move))];
      return button(label, () => player.goToMove(move.number), {
        "data-key": move.number,
        "aria-current": move.number === scene.number && "step",
      });
    });
    const none = !progress && moves.length === 0 && muted("No move lost more than the noise of the search.");
    update(
      summary,
      html("h3", {}, "Costliest moves ", html("small", {}, `in ${units.loss}`)),
      entries,
      none,
      progress instanceof Node && progress.cloneNode(true),
    );
  }

  async function goThroughGame() {
    try {
      for (let move = 0; move < about.moves.length && !signal.aborted; ) {
        /** @type {{costly: Costly[], next: number}} */
        const found = await get(`${path}/losses`, { move });
        for (const each of found.costly) costly.set(each.number, each);
        move = found.next;
        progress = waiting(`Search has been through ${move} of ${about.moves.length} moves`);
        showCostliest();
        player.showBadges();
      }
      progress = null;
    } catch (error) {
      progress = notice(messageOf(error), "error");
    }
    showCostliest();
  }

  /** @param {Decision} decision @param {Opinion} opinion */
  function drawDecision({ seat, moves, beliefs }, opinion) {
    const played = moves.find(({ action }) => action === about.moves[scene.number]);
    const loss =
      played?.is_costly &&
      `“${played.label}” cost ${units.amount(played.loss)} ± ${units.amount(played.loss_error)} ${units.loss} against “${moves[0].label}”.`;
    fill(
      detail,
      html("h3", {}, `At move ${scene.number}: ${namesIn(scene)[seat]} to move`),
      loss && html("p", { class: "verdict" }, withSuits(loss)),
      valuesTable(moves, played, units, opinion, agent.name),
      muted("By search, from what this seat knew, ± one standard error."),
      opinion.message && notice(opinion.message, "error"),
      beliefs.length > 0 && [
        html("h3", {}, "What it can tell of the hidden cards"),
        beliefRows(beliefs, namesIn(scene)),
      ],
    );
    detail.dataset.move = `${scene.number}`;
  }

  /** One question is out at a time, so that stepping quickly leaves no queue behind. */
  async function showDecision() {
    const seat = scene.players.findIndex(({ status }) => status === "to move");
    delete detail.dataset.move;
    if (seat < 0) return fill(detail, muted("Nobody is to move here."));
    if (!isSeen(seat))
      return fill(detail, muted(`It is the turn of ${namesIn(scene)[seat]}. Open all hands to see that choice.`));
    if (isAsking || signal.aborted) return;
    const [asked, query] = [
      { scene, agent },
      { move: scene.number, agent: agent.id },
    ];
    const isCurrent = () => asked.scene === scene && asked.agent === agent;
    isAsking = true;
    try {
      /** @type {Decision} */
      const decision = await get(`${path}/decision`, query);
      if (isCurrent()) drawDecision(decision, {});
      /** @type {Opinion} */
      const opinion = isCurrent() ? await get(`${path}/opinion`, query).catch((error) => error) : {};
      if (isCurrent()) drawDecision(decision, opinion);
    } catch (error) {
      if (isCurrent()) fill(detail, notice(messageOf(error), "error"));
    }
    isAsking = false;
    if (!isCurrent()) showDecision();
  }

  /** What the bot noted at this decision, such as a language model's prompt and its reply. */
  async function showNotes() {
    const asked = scene;
    fill(notes);
    /** @type {[string, string][]} */
    const noted = about.has_notes && !scene.ends_hand ? await get(`${path}/notes`, { move: scene.number, eyes }) : [];
    const parts = noted.map(([title, text]) =>
      html("details", { open: text.length <= LONGEST_OPEN_NOTE }, html("summary", {}, title), html("pre", {}, text)),
    );
    if (asked === scene) fill(notes, parts);
  }

  /** @param {Scene} scene */
  function badgeOf({ number, mover }) {
    const move = mover !== null && isSeen(mover) && costly.get(number - 1);
    /** @param {MouseEvent} event */
    const seeChoice = (event) => {
      event.stopPropagation();
      player.goToMove(number - 1);
    };
    return move && button(cost(move), seeChoice, { class: "badge", title: "A costly move. See the choice." });
  }

  /** @param {[Scene, string]} shown */
  function show(...shown) {
    [scene, eyes] = shown;
    showCostliest();
    showNotes();
    showDecision();
  }

  /** @param {typeof player} itsPlayer */
  function start(itsPlayer) {
    player = itsPlayer;
    goThroughGame();
  }

  return { element: html("div", { class: "analysis" }, summary, notes, detail), agentMenu, badgeOf, show, start };
}

// A tournament's standings and its games, kept up to date while it runs. The filters live in the address.
import { addressOf, addressQuery, keepInAddress } from "player/address.js";
import { button, field, fill, html, menu, signed } from "player/dom.js";
import { follow, get, messageOf } from "./api.js";
import { update } from "./update.js";
import { counted, heading, muted, notice, pager, progressOf, table, waiting } from "./widgets.js";

const FILTERS = ["game", "entrant", "result", "ending", "least", "most", "deal", "sort", "page"];
const RESULTS = { won: "won", lost: "lost", shared: "shared the win", both: "sat on both teams", none: "no winner" };
const ENDINGS = { finished: "finished", truncated: "truncated", forfeit: "forfeit" };
const ORDERS = {
  played: "as played",
  worst: "worst margin first",
  best: "best margin first",
  longest: "longest first",
  shortest: "shortest first",
};
const ABOUT_GAMES =
  "Each deal shows all its seatings. A margin is the entrant's lead in points, as a mean over its seats.";

/** @param {Listing} listing */
function panel({ title, caption, names, figures, rows }) {
  const contents = [
    html("h3", {}, title),
    caption && muted(caption),
    table([...names, ...figures], rows, names.length),
  ];
  return html("section", { class: "panel", "data-key": title }, contents);
}

/** @param {string} id @param {Standings} game */
function errorList(id, game) {
  /** @param {BotError} error */
  async function open({ agent, deal, seats, move }) {
    const filters = { game: game.id, entrant: agent, ending: "forfeit" };
    /** @type {Seatings} */
    const { deals } = await get(`/folder/${id}/games`, { ...filters, deal });
    const found = deals.flat().find((each) => JSON.stringify(each.seats) === JSON.stringify(seats));
    location.hash = found
      ? addressOf(`/review/${id}/${found.key}`, { move: move ?? found.moves })
      : addressOf(`/browse/${id}`, filters);
  }
  const rows = game.errors.map((each) => {
    const words = [
      html("strong", {}, each.agent),
      ` forfeited ${counted(each.count, "game")} (${each.cause})`,
      html("small", {}, each.error),
    ];
    return html(
      "div",
      { class: "list-row" },
      html("div", {}, words),
      button("See the first", () => open(each)),
    );
  });
  const rarer = game.distinct_errors - rows.length;
  const rest = rarer > 0 && muted(`${counted(rarer, "rarer error")} left out.`);
  return rows.length > 0 && html("section", { class: "panel wide" }, html("h3", {}, "Forfeits"), rows, rest);
}

/** @param {Tournament} run @param {Standings | undefined} game */
function standings({ id, state }, game) {
  if (!game) return notice("There are no standings yet: no deal of this game has been played by every matchup.");
  const counts = `The standings count only the ${counted(game.deals, "deal")} that every matchup has finished, so that all entrants are compared on the same cards. The list below has every game played so far.`;
  return [
    html("p", { class: "strongest" }, game.verdict),
    muted(game.about, state !== "done" && ` ${counts}`),
    game.warning && notice(game.warning),
    html("div", { class: "panels" }, game.sections.map(panel), errorList(id, game)),
  ];
}

/** @param {string} id @param {Seating} game */
function seating(id, { key, label, seats, moves, ending, verdict, margin, fits }) {
  const address = addressOf(`/review/${id}/${key}`, { move: ending === "forfeit" ? moves : null });
  const isScored = margin !== null && ending !== "forfeit";
  return html(
    "a",
    { class: `seating ${verdict}${fits ? "" : " other"}`, href: address },
    html("span", { class: "margin" }, isScored && signed(margin, Number.isInteger(margin) ? 0 : 1)),
    html(
      "div",
      {},
      html("strong", {}, label),
      ending !== "finished" && html("span", { class: "badge" }, ending),
      html("small", {}, `${seats.join(", ")} · ${counted(moves, "move")}`),
    ),
  );
}

/** @param {string} id @param {Seating[]} games */
function dealRow(id, games) {
  const seatings = html(
    "div",
    { class: "seatings" },
    games.map((game) => seating(id, game)),
  );
  return html(
    "div",
    { class: "deal", "data-key": games[0].key },
    html("div", { class: "deal-name" }, `deal ${games[0].deal}`),
    seatings,
  );
}

/** @param {string[]} entrants @param {Record<string, string>} query @param {(filters: Query) => void} change */
function filterFields(entrants, query, change) {
  /** @param {string} name @param {string} label @param {string[][]} choices */
  const choice = (name, label, choices) =>
    field(
      label,
      menu(choices, query[name] ?? choices[0][0], (value) => change({ [name]: value }), { name }),
    );
  /** @param {string} name @param {string} label */
  function number(name, label) {
    const input = html("input", { name, type: "number", step: name === "deal" ? 1 : "any", value: query[name] });
    input.onchange = () => change({ [name]: input.value });
    return field(label, input);
  }
  const any = ["", "any"];
  return html(
    "div",
    { class: "filters" },
    choice("entrant", "Entrant", [any, ...entrants.map((name) => [name, name])]),
    choice("result", "Its result", [any, ...Object.entries(RESULTS)]),
    number("least", "Margin from"),
    number("most", "Margin up to"),
    choice("ending", "Ending", [any, ...Object.entries(ENDINGS)]),
    number("deal", "Deal"),
    choice("sort", "Order", Object.entries(ORDERS)),
  );
}

/** @param {HTMLElement} screen @param {AbortSignal} signal @param {Tournament} run */
export async function showTournament(screen, signal, run) {
  const { id } = run;
  const query = Object.fromEntries(Object.entries(addressQuery()).filter(([name]) => FILTERS.includes(name)));
  const [results, filters, games] = ["standings", "filters", "games"].map((name) => html("div", { id: name }));
  let entrants = "";

  /** @param {Query} changed */
  function change(changed) {
    Object.assign(query, { page: "" }, changed);
    keepInAddress(query);
    drawResults(run);
    refreshGames();
  }

  /** @param {Tournament} latest */
  function drawResults(latest) {
    run = latest;
    if (!run.game_ids.includes(query.game)) query.game = run.game_ids[0];
    const tabs = run.game_ids.map((game) =>
      button(game, () => change({ game }), { "aria-pressed": `${game === query.game}` }),
    );
    const game = run.games.find((each) => each.id === query.game);
    update(results, progressOf(run), html("div", { class: "tabs" }, tabs), standings(run, game));
    if (entrants !== JSON.stringify(run.entrants)) fill(filters, filterFields(run.entrants, query, change));
    entrants = JSON.stringify(run.entrants);
  }

  /** @param {Seatings | string} found The games, or why there are none. */
  function drawGames(found) {
    if (typeof found === "string") return update(games, notice(found, "error"));
    const count = `${counted(found.games, "game")} found`;
    update(
      games,
      found.is_whole
        ? muted(`${count}. ${ABOUT_GAMES}`)
        : waiting(`${count} among the ${found.indexed.toLocaleString("en")} read so far`),
      found.deals.length > 0 &&
        html(
          "div",
          { class: "list" },
          found.deals.map((each) => dealRow(id, each)),
        ),
      pager(Number(query.page || 0), found.pages, (page) => change({ page })),
    );
    if (!found.is_whole) setTimeout(() => refreshGames());
  }

  /** @returns {Promise<Seatings | string>} */
  const askForGames = () => get(`/folder/${id}/games`, query).catch(messageOf);
  await follow(() => get(`/folder/${id}`), drawResults, signal);
  const refreshGames = await follow(askForGames, drawGames, signal);
  fill(
    screen,
    html("div", { class: "column wide" }, heading(run.name), results, html("h2", {}, "Games"), filters, games),
  );
}

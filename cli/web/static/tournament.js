// A tournament's standings and its games, kept up to date while it runs. The filters live in the address.
import { get, watch } from "./api.js";
import { addressOf, addressQuery, keepInAddress } from "player/address.js";
import { button, field, fill, html, menu, signed } from "player/dom.js";
import { counted, heading, notice, optionsText, waiting } from "./widgets.js";

const FILTERS = ["game", "entrant", "result", "ending", "least", "most", "deal", "sort", "page"];
const ORDERS = { played: "as played", worst: "worst margin first", best: "best margin first", longest: "longest first", shortest: "shortest first" };

function listing({ title, caption, names, figures, rows }) {
  const cells = (tag, values) => html("tr", {}, values.map((value, column) => html(tag, { class: column < names.length ? "name" : "figure" }, value)));
  const table = html("table", {}, html("thead", {}, cells("th", [...names, ...figures])), html("tbody", {}, rows.map((row) => cells("td", row))));
  return html("section", { class: "panel" }, html("h3", {}, title), caption && html("p", { class: "muted" }, caption), html("div", { class: "scroll" }, table));
}

function errorList(id, game) {
  async function open({ agent, deal, seats, move }) {
    const { deals } = await get(`/folder/${id}/games`, { game: game.id, entrant: agent, ending: "forfeit", deal });
    const found = deals.flat().find((each) => JSON.stringify(each.seats) === JSON.stringify(seats));
    location.hash = found ? addressOf(`/review/${id}/${found.key}`, { move: move ?? found.moves }) : addressOf(`/browse/${id}`, { game: game.id, entrant: agent, ending: "forfeit" });
  }
  const rows = game.errors.map((each) =>
    html(
      "div",
      { class: "list-row" },
      html("div", {}, html("strong", {}, each.agent), ` forfeited ${counted(each.count, "game")} (${each.cause})`, html("small", {}, each.error)),
      button("See the first", () => open(each)),
    ),
  );
  const rarer = game.distinct_errors - rows.length;
  const rest = rarer > 0 && html("p", { class: "muted" }, `${counted(rarer, "rarer error")} left out.`);
  return rows.length > 0 && html("section", { class: "panel wide" }, html("h3", {}, "Forfeits"), rows, rest);
}

function standings(id, game) {
  if (!game) return notice("No deal of this game has been played by every matchup yet.");
  const about = html("p", { class: "muted" }, `${game.extent}, with ${optionsText(game.options)}.`);
  return [about, game.warning && notice(game.warning), html("div", { class: "panels" }, game.sections.map(listing), errorList(id, game))];
}

function seating(id, { key, entrant, seats, moves, ending, share, margin, fits }) {
  const outcome = share === 1 ? "won" : share === 0 ? "lost" : "shared";
  return html(
    "a",
    { class: `seating ${outcome}${fits ? "" : " other"}`, href: addressOf(`/review/${id}/${key}`, { move: ending === "forfeit" ? moves : null }) },
    html("span", { class: "margin" }, signed(margin, Number.isInteger(margin) ? 0 : 1)),
    html(
      "div",
      {},
      html("strong", {}, entrant),
      ` ${outcome === "shared" ? "shared the win" : outcome}`,
      ending !== "finished" && html("span", { class: "badge" }, ending),
      html("small", {}, `${seats.join(", ")} · ${counted(moves, "move")}`),
    ),
  );
}

function dealRow(id, games) {
  const name = html("div", { class: "deal-name" }, `deal ${games[0].deal}`);
  return html("div", { class: "deal" }, name, html("div", { class: "seatings" }, games.map((game) => seating(id, game))));
}

function filterFields(entry, query, change) {
  const choice = (name, label, values) => field(label, menu([["", "any"], ...values.map((each) => [each, each])], query[name] ?? "", (value) => change({ [name]: value }), { name }));
  const number = (name, label) => field(label, html("input", { name, type: "number", step: name === "deal" ? 1 : "any", value: query[name], onchange: (event) => change({ [name]: event.target.value }) }));
  return html(
    "div",
    { class: "filters" },
    choice("entrant", "Entrant", entry.entrants),
    choice("result", "Its result", ["won", "lost", "shared"]),
    number("least", "Margin from"),
    number("most", "Margin up to"),
    choice("ending", "Ending", ["finished", "truncated", "forfeit"]),
    number("deal", "Deal"),
    field("Order", menu(Object.entries(ORDERS), query.sort ?? "played", (sort) => change({ sort }), { name: "sort" })),
  );
}

export function showTournament(screen, signal, id, first) {
  let [entry, latestAsk] = [first, null];
  const query = Object.fromEntries(Object.entries(addressQuery()).filter(([name]) => FILTERS.includes(name)));
  if (!entry.game_ids.includes(query.game)) query.game = entry.game_ids[0];
  const [results, games] = [html("div", { id: "standings" }), html("div", { id: "games" })];

  function change(filters) {
    Object.assign(query, { page: "" }, filters);
    keepInAddress(query);
    drawResults();
    askForGames();
  }

  function drawResults() {
    const tab = (game) => button(game, () => change({ game }), { "aria-pressed": `${game === query.game}` });
    fill(
      results,
      !entry.complete && notice("This tournament is still running, or was cut short. The page follows it."),
      html("div", { class: "tabs" }, entry.game_ids.map(tab)),
      standings(id, entry.games.find((game) => game.id === query.game)),
    );
  }

  function drawGames({ deals, games: fitting, pages, indexed, is_whole: isWhole }) {
    const page = Number(query.page || 0);
    const turn = (label, to) => button(label, () => change({ page: to }), { disabled: to < 0 || to >= pages });
    fill(
      games,
      !isWhole && waiting(`Indexing, ${counted(indexed, "game")} so far`),
      html("p", { class: "muted" }, `${counted(fitting, "game")} found. Each deal shows all its seatings, and a margin is a lead in points. Click one to review it.`),
      deals.length > 0 && html("div", { class: "list" }, deals.map((each) => dealRow(id, each))),
      pages > 1 && html("div", { class: "actions pages" }, turn("‹ Previous", page - 1), `Page ${page + 1} of ${pages.toLocaleString("en")}`, turn("Next ›", page + 1)),
    );
  }

  async function askForGames() {
    const ask = (latestAsk = get(`/folder/${id}/games`, Object.entries(query).filter(([, value]) => value !== "")));
    const page = await ask.catch((error) => error);
    if (ask !== latestAsk || signal.aborted) return;
    if (page instanceof Error) return fill(games, notice(page.message, "error"));
    drawGames(page);
    if (!page.is_whole) askForGames();
  }

  function follow(changed) {
    entry = changed;
    drawResults();
    askForGames();
  }

  fill(screen, html("div", { class: "column wide" }, heading(entry.name), results, html("h2", {}, "Games"), filterFields(entry, query, change), games));
  follow(entry);
  watch(`/folder/${id}`, entry, follow, signal);
}

// Choosing seats, agents and options: for a new game, or to play on from ?source=&key=&move= of a reviewed one.
import { get, post } from "./api.js";
import { addressQuery } from "player/address.js";
import { button, field, fill, html, menu } from "player/dom.js";
import { heading, notice, openDialog, optionsText, rulesText, waiting } from "./widgets.js";

const YOU = "";
const RARE_OPTIONS = ["reward", "max_steps"];

function optionField({ name, meaning, choices }, values) {
  const keep = (value) => (values[name] = value);
  const control = choices.length
    ? menu(choices.map((choice) => [choice, choice]), values[name], keep, { name })
    : html("input", { name, value: values[name], autocomplete: "off", oninput: (event) => keep(event.target.value) });
  return html("label", { class: "field" }, html("span", {}, name.replaceAll("_", " ")), control, html("small", {}, meaning));
}

/** A menu for each seat. The person holds exactly one, so choosing "You" elsewhere swaps the two seats. */
function seatMenus(game, seats, usual, redraw) {
  const choices = [[YOU, "You"], ...game.agents.map(({ id, name, about }) => [id, `${name}: ${about}`])];
  const yours = seats.indexOf(YOU);
  return seats.map((agent, seat) => {
    function choose(value) {
      if (value === YOU) seats[yours] = agent || usual;
      else if (seat === yours) seats[(seat + 1) % seats.length] = YOU;
      seats[seat] = value;
      redraw(seat);
    }
    const role = seat === yours ? "" : game.teams && seat % game.teams === yours % game.teams ? ", your partner" : ", an opponent";
    return field(`Seat ${seat}${role}`, menu(choices, agent, choose, { name: `seat-${seat}` }));
  });
}

export async function showSetup(screen, signal, gameId) {
  const query = addressQuery();
  const start = query.source ? { source: query.source, key: query.key, move: Number(query.move) } : null;
  const [game, earlier] = await Promise.all([get(`/offer/${gameId}`), start && get(`/review/${encodeURIComponent(start.source)}/${encodeURIComponent(start.key)}`)]);
  const offered = (id) => game.agents.find((agent) => agent.id === id)?.id;
  const usual = offered(query.agent) ?? offered("heuristic") ?? "search";
  const values = Object.fromEntries(game.options.map(({ name, default: value }) => [name, query[name] ?? value]));
  const players = Number(earlier?.options.players ?? values.players);
  const yours = Number(query.seat ?? 0) % players;
  const seats = Array.from({ length: players }, (_, seat) => (seat === yours ? YOU : (offered(earlier?.agents[seat]) ?? usual)));

  const seatFields = html("div", { class: "fields" });
  const status = html("div", {});
  const submit = html("button", { class: "primary large" }, start ? "Play on" : "Start the game");

  function drawSeats(focused) {
    const counts = game.players.map((count) => [count, count]);
    const count = !start && counts.length > 1 && field("Players", menu(counts, seats.length, setPlayers, { name: "players" }));
    fill(seatFields, count, seatMenus(game, seats, usual, (seat) => drawSeats(`seat-${seat}`)));
    seatFields.querySelector(`[name="${focused}"]`)?.focus();
  }

  function setPlayers(count) {
    seats.splice(0, Infinity, ...Array.from({ length: count }, (_, seat) => seats[seat] ?? usual));
    if (!seats.includes(YOU)) seats[0] = YOU;
    drawSeats("players");
  }

  async function begin(event) {
    event.preventDefault();
    submit.disabled = true;
    fill(status, waiting("Dealing. The first game of each kind can take a minute, while it compiles"));
    try {
      const what = start ? { start } : { game: game.id, options: { ...values, players: `${seats.length}` } };
      const { id } = await post("/games", { ...what, agents: seats.map((agent) => agent || null) });
      if (!signal.aborted) location.hash = `#/play/${id}`;
    } catch (error) {
      fill(status, notice(error.message, "error"));
      submit.disabled = false;
    }
  }

  const fields = (options) => html("div", { class: "fields" }, options.map((option) => optionField(option, values)));
  const own = game.options.filter(({ name }) => name !== "players" && !RARE_OPTIONS.includes(name));
  const rare = html("details", {}, html("summary", {}, "Options for research"), fields(game.options.filter(({ name }) => RARE_OPTIONS.includes(name))));
  const options = start ? html("p", { class: "muted" }, `The cards are those of the reviewed game, with ${optionsText(earlier.options)}.`) : [fields(own), rare];
  const rules = button("Rules", () => openDialog(`The rules of ${game.title}`, rulesText(game.rules)));
  drawSeats();
  fill(
    screen,
    html(
      "form",
      { class: "column narrow", onsubmit: begin },
      heading(start ? `${game.title}: play on after move ${start.move}` : `A new game of ${game.title}`, rules),
      html("section", { class: "panel" }, html("h2", {}, "Who plays"), seatFields),
      html("section", { class: "panel" }, html("h2", {}, "Options"), options),
      submit,
      status,
    ),
  );
}

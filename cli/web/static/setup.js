// Choosing seats, agents and options: for a new game, or to play on from ?source=&key=&move= of a reviewed one.
import { addressQuery } from "player/address.js";
import { all, button, field, fill, html, menu } from "player/dom.js";
import { get, messageOf, post } from "./api.js";
import { heading, muted, notice, showRules, waiting } from "./widgets.js";

const YOU = "";
const RARE_OPTIONS = ["reward", "max_steps"];

/** @param {GameOption} option @param {Record<string, string>} values */
function optionField({ name, label, meaning, choices, default: usual }, values) {
  /** @param {string} value */
  const keep = (value) => Object.assign(values, { [name]: value });
  const input = html("input", { name, value: values[name], placeholder: usual || "automatic", autocomplete: "off" });
  input.oninput = () => keep(input.value);
  const control = choices.length
    ? menu(
        choices.map((choice) => [choice, choice]),
        values[name],
        keep,
        { name },
      )
    : input;
  return field(label, control, html("small", {}, meaning));
}

/**
 * A menu for each seat. The person holds exactly one, so choosing "You" elsewhere swaps the two seats.
 * @param {Setup} game @param {string[]} seats @param {string} usual @param {(focused: string) => void} redraw
 */
function seatMenus(game, seats, usual, redraw) {
  const choices = [[YOU, "You"], ...game.agents.map(({ id, name, about }) => [id, `${name}: ${about}`])];
  const yours = seats.indexOf(YOU);
  return seats.map((agent, seat) => {
    /** @param {string} value */
    function choose(value) {
      if (value === YOU) seats[yours] = agent || usual;
      else if (seat === yours) seats[(seat + 1) % seats.length] = YOU;
      seats[seat] = value;
      redraw(`seat-${seat}`);
    }
    const role = game.teams && seat % game.teams === yours % game.teams ? ", your partner" : ", an opponent";
    return field(`Seat ${seat}${seat === yours ? "" : role}`, menu(choices, agent, choose, { name: `seat-${seat}` }));
  });
}

/** @param {HTMLElement} screen @param {AbortSignal} signal @param {string} gameId */
export async function showSetup(screen, signal, gameId) {
  const query = addressQuery();
  const start = query.source ? { source: query.source, key: query.key, move: Number(query.move) } : null;
  /** @type {Setup} */
  const game = await get(`/offer/${gameId}`);
  /** @type {Reviewed | null} */
  const earlier = start && (await get(`/review/${encodeURIComponent(start.source)}/${encodeURIComponent(start.key)}`));
  /** @param {string | null | undefined} id */
  const offered = (id) => game.agents.find((agent) => agent.id === id)?.id;
  const usual = offered(query.agent) ?? offered("heuristic") ?? "search";
  const values = Object.fromEntries(game.options.map(({ name, default: value }) => [name, query[name] ?? value]));
  const players = earlier?.players ?? Number(values.players);
  const yours = Number(query.seat ?? 0) % players;
  const seats = Array.from({ length: players }, (_, seat) =>
    seat === yours ? YOU : (offered(earlier?.agents[seat]) ?? usual),
  );

  const seatFields = html("div", { class: "fields" });
  const status = html("div", {});
  const submit = html("button", { class: "primary large" }, start ? "Play on" : "Start the game");

  function drawSeats(focused = "") {
    const counts = game.players.map((count) => [count, count]);
    const count =
      !start && counts.length > 1 && field("Players", menu(counts, seats.length, setPlayers, { name: "players" }));
    fill(seatFields, count, seatMenus(game, seats, usual, drawSeats));
    all(seatFields, `[name="${focused}"]`)[0]?.focus();
  }

  /** @param {string} count */
  function setPlayers(count) {
    seats.splice(0, Infinity, ...Array.from({ length: Number(count) }, (_, seat) => seats[seat] ?? usual));
    if (!seats.includes(YOU)) seats[0] = YOU;
    drawSeats("players");
  }

  /** @param {SubmitEvent} event */
  async function begin(event) {
    event.preventDefault();
    submit.disabled = true;
    fill(status, waiting("Dealing. The first game of each kind can take a minute, while it compiles"));
    try {
      const what = start ? { start } : { game: game.id, options: { ...values, players: `${seats.length}` } };
      /** @type {{id: string}} */
      const { id } = await post("/games", { ...what, agents: seats.map((agent) => agent || null) });
      if (!signal.aborted) location.hash = `#/play/${id}`;
    } catch (error) {
      fill(status, notice(messageOf(error), "error"));
      submit.disabled = false;
    }
  }

  const [own, rare] = [false, true].map((isRare) => {
    const options = game.options.filter(({ name }) => name !== "players" && RARE_OPTIONS.includes(name) === isRare);
    return html(
      "div",
      { class: "fields" },
      options.map((option) => optionField(option, values)),
    );
  });
  const options = earlier
    ? muted(`The cards and the options are those of the reviewed game: ${earlier.options_in_words}.`)
    : [own, html("details", {}, html("summary", {}, "Options for research"), rare)];
  const title = start ? `${game.title}: play on from move ${start.move}` : `A new game of ${game.title}`;
  drawSeats();
  const parts = [
    heading(
      title,
      button("Rules", () => showRules(game)),
    ),
    html("section", { class: "panel" }, html("h2", {}, "Who plays"), seatFields),
    html("section", { class: "panel" }, html("h2", {}, "Options"), options),
  ];
  fill(screen, html("form", { class: "column narrow", onsubmit: begin }, parts, submit, status));
}

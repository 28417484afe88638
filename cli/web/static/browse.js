// What the served folder holds.
import { get } from "./api.js";
import { fill, html } from "player/dom.js";
import { showTournament } from "./tournament.js";
import { showTraining } from "./training.js";
import { counted, heading, notice } from "./widgets.js";

const KINDS = { tournament: "Tournaments", training: "Training runs", records: "Files of records" };

function row(address, label, ...words) {
  return html("a", { class: "list-row", href: address }, html("div", {}, words), html("span", { class: "button" }, label));
}

export async function showBrowse(screen, signal) {
  const { is_served: isServed, entries } = await get("/folder");
  if (entries.length === 1 && !signal.aborted) return location.replace(`#/browse/${entries[0].id}`);
  const sections = Object.entries(KINDS).map(([kind, title]) => {
    const rows = entries.filter((entry) => entry.kind === kind).map(({ id, name }) => row(`#/browse/${id}`, "Open", html("strong", {}, name)));
    return rows.length > 0 && [html("h2", {}, title), html("div", { class: "list" }, rows)];
  });
  const why = isServed ? "The folder holds no tournament, training run or file of records yet." : "The server was started without a folder.";
  const example = "cardzoo tournament belote -a random -a heuristic --out runs/first\ncardzoo serve runs";
  fill(screen, html("div", { class: "column" }, heading("Browse"), entries.length ? sections : [notice(`${why} For example:`), html("pre", {}, example)]));
}

function showRecords(screen, signal, id, { name, games, is_cut: isCut }) {
  const rows = games.map(({ game, seats, moves }, key) =>
    row(`#/review/${id}/${key}`, "Review", html("strong", {}, game), ` ${seats.join(", ")}`, html("small", {}, counted(moves, "move"))),
  );
  const cut = isCut && notice(`These are the first ${games.length}. For a later one, use cardzoo replay.`);
  fill(screen, html("div", { class: "column" }, heading(name), cut, html("div", { class: "list" }, rows)));
}

export async function showEntry(screen, signal, id) {
  const entry = await get(`/folder/${id}`);
  if (!signal.aborted) ({ tournament: showTournament, training: showTraining, records: showRecords })[entry.kind](screen, signal, id, entry);
}

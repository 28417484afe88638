// What the served folder holds.
import { html } from "player/dom.js";
import { follow, get } from "./api.js";
import { showTournament } from "./tournament.js";
import { showTraining } from "./training.js";
import { update } from "./update.js";
import { counted, dateOf, heading, listRow, notice, titledList } from "./widgets.js";

const KINDS = { tournament: "Tournaments", sweep: "Sweeps", training: "Training runs", records: "Files of records" };
const EXAMPLE = "cardzoo tournament belote -a random -a heuristic --out runs/first\ncardzoo serve runs";

/** @param {Entry} entry */
function entryRow({ id, name, game, changed, state, progress }) {
  const details = [game, changed && dateOf(changed), progress].filter(Boolean).join(" · ");
  const badge = state && html("span", { class: "state", "data-state": state }, state);
  return listRow(`#/browse/${id}`, "Open", [html("strong", {}, name), badge, html("small", {}, details)]);
}

/** @param {HTMLElement} screen @param {AbortSignal} signal */
export function showBrowse(screen, signal) {
  /** @param {Folder} folder */
  function draw({ is_served: isServed, only, entries }) {
    if (only) return location.replace(`#/browse/${only}`);
    const lists = Object.entries(KINDS).map(([kind, title]) =>
      titledList(title, entries.filter((entry) => entry.kind === kind).map(entryRow)),
    );
    const why = isServed
      ? "The folder holds no run or file of records yet."
      : "The server was started without a folder.";
    const help = [notice(`${why} For example:`), html("pre", {}, EXAMPLE)];
    update(screen, html("div", { class: "column" }, heading("Browse"), entries.length ? lists : help));
  }
  return follow(() => get("/folder"), draw, signal);
}

/** @param {HTMLElement} screen @param {AbortSignal} signal @param {string} id */
function showRecords(screen, signal, id) {
  /** @param {Records} file */
  function draw({ name, games, is_cut: isCut }) {
    const rows = games.map(({ key, game, seats, moves }) => {
      const words = [html("strong", {}, game), ` ${seats.join(", ")}`, html("small", {}, counted(moves, "move"))];
      return listRow(`#/review/${id}/${key}`, "Review", words);
    });
    const cut = isCut && notice(`These are the first ${games.length}. For a later one, use cardzoo replay.`);
    update(screen, html("div", { class: "column" }, heading(name), cut, html("div", { class: "list" }, rows)));
  }
  return follow(() => get(`/folder/${id}`), draw, signal);
}

/** @param {HTMLElement} screen @param {AbortSignal} signal @param {string} id */
export async function showEntry(screen, signal, id) {
  /** @type {Tournament | Training | Records} */
  const entry = await get(`/folder/${id}`);
  if (signal.aborted) return;
  if (entry.kind === "tournament") return showTournament(screen, signal, entry);
  return (entry.kind === "records" ? showRecords : showTraining)(screen, signal, id);
}

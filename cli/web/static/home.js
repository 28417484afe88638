// The first screen: the games on offer, and those that have been played here.
import { addressQuery, keepInAddress } from "player/address.js";
import { fill, html } from "player/dom.js";
import { unpack } from "player/scenes.js";
import { drawCard } from "player/table.js";
import { follow, get } from "./api.js";
import { update } from "./update.js";
import { counted, dateOf, heading, link, listRow, pager, titledList } from "./widgets.js";

const OTHER_KINDS = { variant: "Variants:", small: "Small enough to solve:" };

/** @param {Offer["games"][number]} game @param {Group} cover */
function gameTile({ id, title, about, players: [fewest, most] }, cover) {
  const cards = cover.cards.map((card) => drawCard(cover.art, card));
  const players = html("small", {}, `${fewest < most ? `${fewest} to ` : ""}${most} players`);
  const words = html("div", {}, html("h2", {}, title), html("p", {}, about), players);
  return html(
    "a",
    { class: "game-tile", href: `#/new/${id}` },
    html("div", { class: "cover", "aria-hidden": "true" }, cards),
    words,
  );
}

/** @param {KeptGame} game */
function gameRow({ id, title, others, changed, moves, result }) {
  const details = html("small", {}, result, ` ${counted(moves, "move")}, ${dateOf(changed)}`);
  const words = [html("strong", {}, title), ` with ${others.join(", ")}`, details];
  return result
    ? listRow(`#/review/mine/${id}`, "Review", words)
    : listRow(`#/play/${id}`, "Continue", words, "button primary");
}

/** @param {HTMLElement} screen @param {AbortSignal} signal */
export async function showHome(screen, signal) {
  /** @type {Offer} */
  const { games, pack } = await get("/offer");
  const [partOf, kept] = [unpack(pack), html("div")];
  let page = Math.max(Number.parseInt(addressQuery().page, 10) || 0, 0);

  /** @param {KeptGames} listed */
  function drawKept({ games: played, pages }) {
    const [unfinished, over] = [false, true].map((isOver) =>
      played.filter(({ result }) => !!result === isOver).map(gameRow),
    );
    update(
      kept,
      titledList("Unfinished games", unfinished),
      titledList("Your games", over),
      pager(page, pages, turnTo),
    );
  }

  /** @param {number} to */
  function turnTo(to) {
    page = to;
    keepInAddress({ page });
    refresh();
  }

  const refresh = await follow(() => get("/games", { page }), drawKept, signal);
  const tiles = games.filter(({ kind }) => kind === "main").map((game) => gameTile(game, partOf(game.cover)));
  const others = Object.entries(OTHER_KINDS).map(([kind, label]) => {
    const links = games.filter((game) => game.kind === kind).map(({ id, title }) => link(`#/new/${id}`, title));
    return links.length > 0 && html("div", { class: "actions small-games" }, html("span", {}, label), links);
  });
  fill(
    screen,
    html(
      "div",
      { class: "column" },
      heading("Choose a game"),
      html("div", { class: "game-tiles" }, tiles),
      others,
      kept,
    ),
  );
}

// The first screen: the games on offer, and those that have been played here.
import { get } from "./api.js";
import { fill, html } from "player/dom.js";
import { unpack } from "player/scenes.js";
import { drawCard } from "player/table.js";
import { counted, heading, link } from "./widgets.js";

function gameTile({ id, title, about, players: [fewest, most] }, cover) {
  return html(
    "a",
    { class: "game-tile", href: `#/new/${id}` },
    html("div", { class: "cover", "aria-hidden": "true" }, cover.cards.map((card) => drawCard(cover.art, card))),
    html("div", {}, html("h2", {}, title), html("p", {}, about), html("small", {}, `${fewest < most ? `${fewest} to ` : ""}${most} players`)),
  );
}

function gameRow({ id, title, others, changed, moves, result }) {
  const when = new Date(1000 * changed).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });
  return html(
    "a",
    { class: "list-row", href: result ? `#/review/mine/${id}` : `#/play/${id}` },
    html("div", {}, html("strong", {}, title), ` with ${others.join(", ")}`, html("small", {}, result, ` ${counted(moves, "move")}, ${when}`)),
    html("span", { class: `button ${result ? "" : "primary"}` }, result ? "Review" : "Continue"),
  );
}

function section(title, games) {
  return games.length > 0 && [html("h2", {}, title), html("div", { class: "list" }, games.map(gameRow))];
}

export async function showHome(screen) {
  const [{ games, pack }, played] = await Promise.all([get("/offer"), get("/games")]);
  const partOf = unpack(pack);
  const small = games.filter((game) => game.is_small).map((game) => link(`#/new/${game.id}`, game.title));
  fill(
    screen,
    html(
      "div",
      { class: "column" },
      heading("Choose a game"),
      html("div", { class: "game-tiles" }, games.filter((game) => !game.is_small).map((game) => gameTile(game, partOf(game.cover)))),
      small.length > 0 && html("div", { class: "actions small-games" }, html("span", {}, "Small enough to solve:"), small),
      section("Unfinished games", played.filter((game) => !game.result)),
      section("Your latest games", played.filter((game) => game.result)),
    ),
  );
}

// Draws a scene. This says what is where, and table.css makes it fit the screen.
import { drawBoard } from "player/board.js";
import { fill, html, signed, spoken, svg, withSuits } from "player/dom.js";
import { namesIn } from "player/scenes.js";
import { spriteOf } from "player/sprites.js";

const MOST_BACKS = 12; // More are not told apart, and the label has their number.
const GLIDE_MILLISECONDS = 280;

export function drawCard(art, card, attributes = {}) {
  const { href, aspect } = spriteOf(art, card);
  const labels = { role: "img", "aria-label": spoken(card), "data-card": card };
  return html("span", { class: "card", "--aspect": aspect, ...labels, ...attributes }, svg("svg", {}, svg("use", { href })));
}

function drawCards(group, bearings) {
  const cards = group.cards.map((card, index) => drawCard(group.art, card, { "data-marked": index === group.marked }));
  if (group.form === "trick") {
    cards.forEach((card, index) => card.style.setProperty("--bearing", `${bearings[group.seats[index]]}turn`));
    return html("div", { class: "trick" }, cards);
  }
  if (cards.length === 0) return html("div", { class: `vacant art-${group.art}` });
  if (group.form === "stack") return html("div", { class: "stack" }, cards);
  // Backs may lie closer together than faces, so each run of either is a fan of its own.
  const runs = [];
  group.cards.forEach((card, index) => {
    const kind = card === null ? "backs" : "faces";
    if (runs.at(-1)?.kind !== kind) runs.push({ kind, cards: [], aspect: spriteOf(group.art, card).aspect });
    if (card !== null || runs.at(-1).cards.length < MOST_BACKS) runs.at(-1).cards.push(cards[index]);
  });
  const isWhole = group.art === "tile" || (group.art === "plain" && group.cards.some((card) => card?.length > 2));
  const fan = (run) => ({ class: `fan ${run.kind}${isWhole ? " whole" : ""}`, "--count": run.cards.length, "--aspect": run.aspect });
  return html("div", { class: "row" }, runs.map((run) => html("div", fan(run), run.cards)));
}

function drawGroup(group, bearings) {
  const name = group.label.replace(/ \(\d+\)$/, "");
  const label = html("span", { class: "label" }, group.label);
  return html("div", { class: `group form-${group.form}`, "data-group": name }, drawCards(group, bearings), label);
}

function drawSeat(scene, seat, bearings) {
  const [{ name, score, status }, { groups, notes }] = [scene.players[seat], scene.table.seats[seat]];
  const nameplate = html(
    "div",
    { class: "nameplate" },
    html("span", { class: "name", title: name }, name),
    html("span", { class: "score", title: "Score" }, `${score}`.replace("-", "−")),
    html("span", { class: "details" }, status && html("span", { class: "status" }, status), notes.join(" · ")),
  );
  const holdings = html("div", { class: "groups" }, groups.map((group) => drawGroup(group, bearings)));
  return html("div", { class: "seat", "data-seat": seat, "data-status": status }, nameplate, holdings);
}

/** Who scored, how much, and by which rules. */
export function drawScoring(scene) {
  const names = namesIn(scene);
  return scene.scoring.map(({ who, points, awards }) =>
    html(
      "div",
      { class: "score-change" },
      html("div", { class: "total" }, html("span", { class: "points" }, signed(points)), html("span", {}, who)),
      awards.map((award) =>
        html("div", {}, html("span", { class: "points" }, signed(award.points)), html("span", {}, withSuits(award.rule, names))),
      ),
    ),
  );
}

function drawSummary(scene) {
  if (!scene.result && !scene.ends_hand && scene.scoring.length === 0) return null;
  const heading = scene.result || (scene.ends_hand ? "End of the hand" : "");
  return html(
    "div",
    { class: "summary" },
    heading && html("div", { class: "heading" }, heading),
    scene.reason && html("div", { class: "reason" }, scene.reason),
    drawScoring(scene),
  );
}

function drawCentre(scene, bearings) {
  const { centre, board, notes } = scene.table;
  const groups = html("div", { class: "groups" }, centre.map((group) => drawGroup(group, bearings)));
  const pieces = html("div", { class: "pieces" }, centre.length > 0 && groups, board && drawBoard(board), drawSummary(scene));
  const sentences = notes.map((note) => html("span", {}, withSuits(note)));
  return html("div", { class: "centre", "data-seat": "centre" }, pieces, html("div", { class: "notes" }, sentences));
}

/** Where each face-up card lies, by a key that stays the same for as long as the card does. */
function faceUpCards(table) {
  const cards = new Map();
  for (const card of table.querySelectorAll("[data-card]")) {
    let key = `${card.closest("[data-seat]").dataset.seat}/${card.dataset.card}`;
    while (cards.has(key)) key += "'";
    cards.set(key, { card, name: card.dataset.card, box: card.getBoundingClientRect() });
  }
  return cards;
}

/** Slide each card that has just arrived somewhere from where it was, or else from the seat that moved. */
function glide(table, before, mover) {
  const now = faceUpCards(table);
  const gone = [...before].filter(([key]) => !now.has(key)).map(([, each]) => each);
  const seat = table.querySelector(`[data-seat="${mover}"] .groups`).getBoundingClientRect();
  for (const [key, { card, name, box }] of now) {
    if (before.has(key)) continue;
    const from = gone.find((each) => each.name === name)?.box ?? seat;
    const [across, down] = [from.x + from.width / 2 - box.x - box.width / 2, from.y - box.y];
    card.animate({ transform: [`translate(${across}px, ${down}px)`, "none"] }, { duration: GLIDE_MILLISECONDS, easing: "ease-out" });
  }
}

/** An element, and a function that draws a scene in it. The nearest seat is at the bottom, and play goes to its right. */
export function createTable() {
  const felt = html("div", { class: "felt" });
  const caption = html("p", { class: "caption", "aria-live": "polite" });

  function draw(scene, { isNextMove = false } = {}) {
    const count = scene.players.length;
    const bearings = scene.players.map((_, seat) => ((seat - scene.nearest + count) % count) / count);
    const [near, ...others] = scene.players.map((_, place) => drawSeat(scene, (scene.nearest + place) % count, bearings));
    const [right, left] = count >= 4 ? [others.shift(), others.pop()] : [];
    const glides = isNextMove && scene.mover !== null && !matchMedia("(prefers-reduced-motion: reduce)").matches;
    const before = glides && faceUpCards(felt);
    const areas = Object.entries({ left, far: others.reverse(), right, near }).filter(([, seats]) => seats);
    fill(felt, drawCentre(scene, bearings), areas.map(([area, seats]) => html("div", { class: `area ${area}` }, seats)));
    felt.dataset.players = count;
    felt.classList.toggle("has-board", scene.table.board !== null);
    fill(caption, withSuits(scene.last_move || "The cards are dealt.", namesIn(scene)));
    if (glides) glide(felt, before, scene.mover);
  }

  return { element: html("div", { class: "table" }, felt, caption), draw };
}

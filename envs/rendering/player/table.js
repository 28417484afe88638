// Draws a scene. This says what is where, and table.css gives each part a place that stays the same from move to move.
import { drawBoard } from "player/board.js";
import { all, fill, html, signed, spoken, svg, withSuits } from "player/dom.js";
import { namesIn } from "player/scenes.js";
import { spriteOf } from "player/sprites.js";

const MOST_BACKS = 12; // More are not told apart, and the label has their number.
const GLIDE_MILLISECONDS = 280;
const SIZES = [1, 0.9, 0.8, 0.7, 0.62, 0.55, 0.48, 0.42, 0.36]; // As shares of the largest.

/** @param {string} art @param {string | null} card @param {Attributes} attributes */
export function drawCard(art, card, attributes = {}) {
  const { href, aspect } = spriteOf(art, card);
  const labels = { role: "img", "aria-label": spoken(card), "data-card": card, ...attributes };
  return html("span", { class: "card", "--aspect": aspect, ...labels }, svg("svg", {}, svg("use", { href })));
}

/** @param {Group} group @param {number[]} bearings For each seat, its direction as a share of the circle. */
function drawCards({ cards, art, form, marked, seats }, bearings) {
  const drawn = cards.map((card, index) => {
    const bearing = form === "trick" && `${bearings[seats[index]]}turn`;
    return drawCard(art, card, { "data-marked": index === marked, "--bearing": bearing });
  });
  if (form !== "trick" && cards.length === 0) return html("div", { class: `vacant art-${art}` });
  if (form !== "row") return html("div", { class: form }, drawn);
  // Backs may lie closer together than faces, so each run of either is a fan of its own.
  const starts = [...cards.keys()].filter((at) => at === 0 || (cards[at] === null) !== (cards[at - 1] === null));
  const whole = art === "tile" || (art === "plain" && cards.some((card) => card && card.length > 2)) ? " whole" : "";
  const fans = starts.map((start, index) => {
    const isBack = cards[start] === null;
    const run = drawn.slice(start, starts[index + 1]).slice(0, isBack ? MOST_BACKS : undefined);
    const sizes = { "--count": run.length, "--aspect": spriteOf(art, cards[start]).aspect };
    return html("div", { class: `fan ${isBack ? "backs" : "faces"}${whole}`, ...sizes }, run);
  });
  return html("div", { class: "row" }, fans);
}

/** @param {Group[]} groups @param {number[]} bearings */
function drawGroups(groups, bearings) {
  const drawn = groups.map((group) => {
    const attributes = { class: `group form-${group.form}`, "data-group": group.label.replace(/ \(\d+\)$/, "") };
    return html("div", attributes, drawCards(group, bearings), html("span", { class: "label" }, group.label));
  });
  return html("div", { class: "groups" }, drawn);
}

/** @param {Scene} scene @param {number} seat @param {number[]} bearings */
function drawSeat(scene, seat, bearings) {
  const [{ name, score, status }, { groups, notes }] = [scene.players[seat], scene.table.seats[seat]];
  const nameplate = html(
    "div",
    { class: "nameplate" },
    html(
      "span",
      { class: "name", title: name },
      name.split(/(?= #\d$)/).map((part) => html("span", {}, part)),
    ), // A cut spares the number.
    html("span", { class: "score", title: "Score" }, `${score}`.replace("-", "−")),
    html("span", { class: "details" }, status && html("span", { class: "status" }, status), notes.join(" · ")),
  );
  const attributes = { class: "seat", "data-seat": seat, "data-status": status };
  return html("div", attributes, nameplate, drawGroups(groups, bearings));
}

/** Who scored, how much, and by which rules. @param {Scene} scene */
export function drawScoring(scene) {
  /** @param {number} points @param {Child} words */
  const line = (points, words, kind = "") =>
    html("div", { class: kind }, html("span", { class: "points" }, signed(points)), html("span", {}, words));
  const changes = scene.scoring.map(({ who, points, awards }) => {
    const reasons = awards.map((award) => line(award.points, withSuits(award.rule, namesIn(scene))));
    return html("div", { class: "score-change" }, line(points, who, "total"), reasons);
  });
  return [
    scene.reason && html("div", { class: "reason" }, scene.reason),
    scene.scoring_title && html("div", { class: "scoring-title" }, scene.scoring_title),
    changes,
  ];
}

/** On a phone it lies over the nearest seat, and a tap folds it away. @param {Scene} scene */
function drawSummary(scene) {
  const heading = scene.result || (scene.ends_hand && "End of the hand");
  if (!heading) return null;
  const top = html("summary", { class: "heading" }, heading);
  return html("details", { class: "summary", open: true }, top, drawScoring(scene));
}

/** @param {Scene} scene @param {number[]} bearings */
function drawCentre(scene, bearings) {
  const { centre, board, notes } = scene.table;
  const pieces = [centre.length > 0 && drawGroups(centre, bearings), board && drawBoard(board), drawSummary(scene)];
  const sentences = notes.map((note) => html("span", {}, withSuits(note)));
  const parts = [html("div", { class: "pieces" }, pieces), html("div", { class: "notes" }, sentences)];
  return html("div", { class: "centre", "data-seat": "centre" }, parts);
}

/** Shrink what each part holds until it fits the part's place. What never fits can be scrolled. @param {Element} table */
function fit(table) {
  let crowded = all(table, ".seat, .centre, .caption");
  for (const part of crowded) part.classList.remove("crowded");
  for (const size of SIZES) {
    for (const part of crowded) part.style.setProperty("--fit", `${size}`);
    crowded = crowded.filter((part) => part.scrollHeight > part.clientHeight || part.scrollWidth > part.clientWidth);
  }
  for (const part of crowded) part.classList.add("crowded");
}

/** Where each face-up card lies, by a key that stays the same for as long as the card does. @param {Element} felt */
function faceUpCards(felt) {
  /** @type {Map<string, {card: HTMLElement, box: DOMRect}>} */
  const cards = new Map();
  for (const card of all(felt, "[data-card]")) {
    let key = `${card.closest("[data-seat]")?.getAttribute("data-seat")}/${card.dataset.card}`;
    while (cards.has(key)) key += "'";
    cards.set(key, { card, box: card.getBoundingClientRect() });
  }
  return cards;
}

/**
 * Slide each card that has just arrived somewhere from where it was, or else from the seat that moved.
 * @param {Element} felt @param {ReturnType<typeof faceUpCards>} before @param {number | null} mover
 */
function glide(felt, before, mover) {
  const now = faceUpCards(felt);
  const gone = [...before].filter(([key]) => !now.has(key)).map(([, each]) => each);
  const seat = all(felt, `[data-seat="${mover}"] .groups`)[0].getBoundingClientRect();
  for (const [key, { card, box }] of now) {
    if (before.has(key)) continue;
    const from = gone.find((each) => each.card.dataset.card === card.dataset.card)?.box ?? seat;
    const start = `translate(${from.x + from.width / 2 - box.x - box.width / 2}px, ${from.y - box.y}px)`;
    card.animate({ transform: [start, "none"] }, { duration: GLIDE_MILLISECONDS, easing: "ease-out" });
  }
}

/** An element, and a function that draws a scene in it. The nearest seat is at the bottom, and play goes to its right. */
export function createTable() {
  const felt = html("div", { class: "felt" });
  const caption = html("p", { class: "caption", "aria-live": "polite" });
  const element = html("div", { class: "table" }, felt, caption);
  new ResizeObserver(() => fit(element)).observe(element);

  /** @param {Scene} scene */
  function draw(scene, { isNextMove = false } = {}) {
    const count = scene.players.length;
    const bearings = scene.players.map((_, seat) => ((seat - scene.nearest + count) % count) / count);
    const [near, ...others] = scene.players.map((_, place) =>
      drawSeat(scene, (scene.nearest + place) % count, bearings),
    );
    const [right, left] = count >= 4 ? [others.shift(), others.pop()] : [];
    const glides = isNextMove && scene.mover !== null && !matchMedia("(prefers-reduced-motion: reduce)").matches;
    const before = glides && faceUpCards(felt);
    /** @param {string} name @param {Child} seats */
    const area = (name, seats) => seats && html("div", { class: `area ${name}` }, seats);
    const around = html(
      "div",
      { class: "others" },
      area("left", left),
      area("far", others.reverse()),
      area("right", right),
    );
    fill(felt, around, drawCentre(scene, bearings), area("near", near));
    // On a phone the other seats form rows above the middle: of three, or of two if a seat has several groups of cards.
    const hasGroups = scene.table.seats.every(({ groups }) => groups.length > 1);
    felt.dataset.rows = `${Math.ceil((count - 1) / (hasGroups ? 2 : 3))}`;
    felt.classList.toggle("has-groups", hasGroups);
    felt.classList.toggle("has-board", scene.table.board !== null);
    fill(caption, withSuits(scene.last_move || "The cards are dealt.", namesIn(scene)));
    fit(element);
    if (before) glide(felt, before, scene.mover);
  }

  return { element, draw };
}

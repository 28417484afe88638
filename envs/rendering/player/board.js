// A grid with tiles on it, as SVG. Lengths are in squares, and y runs upwards as it does in a scene.
import { svg } from "player/dom.js";
import { spriteOf } from "player/sprites.js";

const LEAST_REACH = [7, 4];
const MARKER_RADIUS = 0.45;
const FINGER_RADIUS = 1; // A marker takes taps from further off than it is drawn.

/**
 * The part around the tiles, in steps of two squares so that the picture does not shift with every tile.
 * @param {Board} board @param {0 | 1} axis
 */
function shownSpan(board, axis) {
  const places = board.tiles.flatMap((tile) => tile.halves.map((half) => half[1 + axis]));
  const edge = board.size ? board.size[axis] / 2 + 0.6 : Infinity;
  const low = Math.min(-LEAST_REACH[axis], 2 * Math.floor(Math.min(0, ...places) / 2 - 1));
  const high = Math.max(LEAST_REACH[axis], 2 * Math.ceil(Math.max(0, ...places) / 2 + 1));
  return [Math.max(low - 0.6, -edge), Math.min(high + 0.6, edge)];
}

/** @param {Tile} tile */
function drawTile({ halves, marked }) {
  const [[first, x, y], [second, otherX, otherY]] = halves;
  const degrees = (Math.atan2(x - otherX, y - otherY) * 180) / Math.PI;
  const outline = { x: -0.5, y: -1, width: 1, height: 2 };
  return svg(
    "g",
    { transform: `translate(${(x + otherX) / 2} ${-(y + otherY) / 2}) rotate(${degrees})` },
    svg("use", { href: spriteOf("tile", `${first}-${second}`).href, "data-tile": `${first}-${second}`, ...outline }),
    marked && svg("rect", { class: "latest-tile", rx: 0.14, ...outline }),
  );
}

/** @param {Marker} marker */
export function drawMarker({ letter, x, y, blocked }) {
  return svg(
    "g",
    { class: `marker${blocked ? " blocked" : ""}`, transform: `translate(${x} ${-y})`, "data-marker": letter },
    svg("circle", { class: "reach", r: FINGER_RADIUS }),
    svg("circle", { class: "disc", r: MARKER_RADIUS }),
    svg("text", { y: 4, transform: "scale(0.055)" }, letter),
  );
}

/** @param {Board} board */
export function drawBoard(board) {
  const [[left, right], [bottom, top]] = [shownSpan(board, 0), shownSpan(board, 1)];
  const [width, height] = board.size ?? [1000, 1000];
  return svg(
    "svg",
    { class: "board", viewBox: `${left} ${-top} ${right - left} ${top - bottom}`, "aria-label": "The chain of tiles" },
    svg("rect", { class: "ground", x: -width / 2, y: -height / 2, width, height, rx: 0.2 }),
    board.tiles.map(drawTile),
    board.markers.map(drawMarker),
  );
}

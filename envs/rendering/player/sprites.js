// The art of cards and tiles: the shapes of art.py, painted once each as an SVG symbol.
import { svg } from "player/dom.js";

const CAPITAL_HEIGHT = 0.7;
const CARD_FONT = "Helvetica, Arial, sans-serif";

const sheet = svg("svg", { class: "sprites", "aria-hidden": "true", "font-family": CARD_FONT });
const ruler = /** @type {CanvasRenderingContext2D} */ (document.createElement("canvas").getContext("2d"));
/** @type {Map<string, {href: string, aspect: number}>} */
const sprites = new Map();

/** @param {Box} box */
function paintBox({ x, y, width, height, fill, radius, outline, thickness }) {
  const inset = thickness / 2;
  const place = { x: x + inset, y: y + inset, width: width - thickness, height: height - thickness };
  const colours = { fill: fill ?? "none", stroke: outline ?? "none", "stroke-width": thickness };
  return svg("rect", { ...place, rx: Math.max(radius - inset, 0), ...colours });
}

/** @param {Label} label */
function paintLabel({ text, x, y, size, fill, room, align, bold, upside_down: isUpsideDown }) {
  const weight = bold ? "bold" : "normal";
  ruler.font = `${weight} ${size}px ${CARD_FONT}`;
  const squeeze = Math.min(1, room / ruler.measureText(text).width);
  const transform = `translate(${x} ${y}) rotate(${isUpsideDown ? 180 : 0}) scale(${squeeze} 1)`;
  const font = { "font-size": size, "font-weight": weight, "text-anchor": align };
  return svg("text", { y: (CAPITAL_HEIGHT * size) / 2, transform, fill, ...font }, text);
}

/** @param {Shape} shape */
function paint(shape) {
  if (shape.kind === "Polygon") return svg("polygon", { points: shape.points.join(" "), fill: shape.fill });
  return shape.kind === "Box" ? paintBox(shape) : paintLabel(shape);
}

/** @param {string} art @param {string | null} card @param {number} width @param {number} height @param {Shape[]} shapes */
export function addSprite(art, card, width, height, shapes) {
  const key = JSON.stringify([art, card]);
  if (sprites.has(key)) return;
  const id = `sprite-${sprites.size}`;
  sheet.append(svg("symbol", { id, viewBox: `0 0 ${width} ${height}` }, shapes.map(paint)));
  if (!sheet.isConnected) document.body.append(sheet);
  sprites.set(key, { href: `#${id}`, aspect: width / height });
}

/** @param {string} art @param {string | null} card It is null for a back. */
export function spriteOf(art, card) {
  return sprites.get(JSON.stringify([art, card])) ?? { href: "", aspect: 1 };
}

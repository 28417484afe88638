// The art of cards and tiles: the shapes of art.py, painted once each as an SVG symbol.
import { svg } from "player/dom.js";

const CAPITAL_HEIGHT = 0.7;
const CARD_FONT = "Helvetica, Arial, sans-serif";

const sheet = svg("svg", { class: "sprites", "aria-hidden": "true", "font-family": CARD_FONT });
const ruler = document.createElement("canvas").getContext("2d");
const sprites = new Map();

const painters = {
  Box({ x, y, width, height, fill, radius, outline, thickness }) {
    const inset = thickness / 2;
    return svg("rect", {
      x: x + inset,
      y: y + inset,
      width: width - thickness,
      height: height - thickness,
      rx: Math.max(radius - inset, 0),
      fill: fill ?? "none",
      stroke: outline ?? "none",
      "stroke-width": thickness,
    });
  },
  Polygon: ({ points, fill }) => svg("polygon", { points: points.join(" "), fill }),
  Label({ text, x, y, size, fill, room, align, bold, upside_down: isUpsideDown }) {
    const weight = bold ? "bold" : "normal";
    ruler.font = `${weight} ${size}px ${CARD_FONT}`;
    const squeeze = Math.min(1, room / ruler.measureText(text).width);
    const transform = `translate(${x} ${y}) rotate(${isUpsideDown ? 180 : 0}) scale(${squeeze} 1)`;
    const font = { "font-size": size, "font-weight": weight, "text-anchor": align };
    return svg("text", { y: (CAPITAL_HEIGHT * size) / 2, transform, fill, ...font }, text);
  },
};

export function addSprite(art, card, width, height, shapes) {
  const key = JSON.stringify([art, card]);
  if (sprites.has(key)) return;
  const id = `sprite-${sprites.size}`;
  const painted = shapes.map((shape) => painters[shape.kind](shape));
  sheet.append(svg("symbol", { id, viewBox: `0 0 ${width} ${height}` }, painted));
  if (!sheet.isConnected) document.body.append(sheet);
  sprites.set(key, { href: `#${id}`, aspect: width / height });
}

/** The `href` to use and the `aspect` of a card, which is null for a back. */
export function spriteOf(art, card) {
  return sprites.get(JSON.stringify([art, card]));
}

// Lines over training steps, as SVG.
import { html, svg } from "player/dom.js";

const MARGIN = { left: 52, right: 18, top: 8, bottom: 24 };
const COLOURS = 6; // app.css has a class for each.
const MOST_DOTS = 40;

const compact = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 4 });

/** Round numbers that cover the values, about `count` of them. */
function ticks(values, count) {
  const [low, high] = [Math.min(...values), Math.max(...values)];
  const rough = (high - low || Math.abs(high) || 1) / count;
  const step = [1, 2, 5, 10].map((times) => times * 10 ** Math.floor(Math.log10(rough))).find((each) => each >= rough);
  const first = Math.floor(low / step);
  return Array.from({ length: Math.max(Math.ceil(high / step) - first, 1) + 1 }, (_, index) => (first + index) * step);
}

function scale(marks, from, to) {
  return (value) => from + ((value - marks[0]) / (marks.at(-1) - marks[0])) * (to - from);
}

/** A legend with each line's latest value, and the chart. A line has a `name` and [step, value] `points`. */
export function lineChart(lines, width, height) {
  const points = lines.flatMap((line) => line.points);
  const [steps, values] = [ticks(points.map(([step]) => step), Math.max(width / 130, 2)), ticks(points.map(([, value]) => value), height / 55)];
  const [x, y] = [scale(steps, MARGIN.left, width - MARGIN.right), scale(values, height - MARGIN.bottom, MARGIN.top)];
  const drawLine = (line, index) =>
    svg(
      "g",
      { class: `series colour-${index % COLOURS}` },
      svg("polyline", { points: line.points.map(([step, value]) => `${x(step)},${y(value)}`).join(" ") }),
      line.points.length <= MOST_DOTS && line.points.map(([step, value]) => svg("circle", { cx: x(step), cy: y(value), r: 2.5 })),
    );
  const key = ({ name, points: own }, index) => html("span", { class: `colour-${index % COLOURS}` }, html("span", {}, `${name || "latest"}: ${own.at(-1)[1].toPrecision(3)}`));
  const chart = svg(
    "svg",
    { width, height, role: "img", "aria-label": "A chart over training steps" },
    values.map((value) => [
      svg("line", { x1: MARGIN.left, x2: width - MARGIN.right, y1: y(value), y2: y(value) }),
      svg("text", { x: MARGIN.left - 6, y: y(value) + 4, "text-anchor": "end" }, compact.format(value)),
    ]),
    steps.map((step, index) => svg("text", { x: x(step), y: height - 6, "text-anchor": "middle" }, `${compact.format(step)}${index ? "" : " steps"}`)),
    lines.map(drawLine),
  );
  return [html("div", { class: "legend" }, lines.map(key)), chart];
}

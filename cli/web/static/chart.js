// Lines over training steps, with their intervals, as SVG.
import { html, svg } from "player/dom.js";

const MARGIN = { left: 52, right: 18, top: 8, bottom: 24 };
const COLOURS = 6; // app.css has a class for each.
const DASHES = ["none", "7 4", "2 4"]; // For when the colours run out.
const MOST_DOTS = 40;

const compact = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 4 });

/** Round numbers that cover the values, about `count` of them. @param {number[]} values @param {number} count */
function ticks(values, count) {
  const [low, high] = [Math.min, Math.max].map((pick) => values.reduce((one, other) => pick(one, other)));
  const rough = (high - low || Math.abs(high) || 1) / count;
  const steps = [1, 2, 5, 10].map((times) => times * 10 ** Math.floor(Math.log10(rough)));
  const step = steps.find((each) => each >= rough) ?? rough;
  const first = Math.floor(low / step);
  return Array.from({ length: Math.max(Math.ceil(high / step) - first, 1) + 1 }, (_, index) => (first + index) * step);
}

/** @param {number[]} marks @param {number} from @param {number} to @returns {(value: number) => number} */
function scale(marks, from, to) {
  return (value) => from + ((value - marks[0]) / (marks[marks.length - 1] - marks[0])) * (to - from);
}

/**
 * A legend with each line's latest value, and the chart.
 * @param {{name: string, points: Point[]}[]} lines
 * @param {string[]} names Of the lines of all the page's charts, so that each keeps its colour.
 * @param {number} width @param {number} height
 */
export function lineChart(lines, names, width, height) {
  const points = lines.flatMap((line) => line.points);
  const steps = ticks(
    points.map(([step]) => step),
    Math.max(width / 130, 2),
  );
  const values = ticks(
    points.flatMap(([, value, low, high]) => [low ?? value, high ?? value]),
    height / 55,
  );
  const [x, y] = [scale(steps, MARGIN.left, width - MARGIN.right), scale(values, height - MARGIN.bottom, MARGIN.top)];
  const drawn = lines.map(({ name, points: own }) => {
    const colour = `colour-${names.indexOf(name) % COLOURS}`;
    const dashes = { "stroke-dasharray": DASHES[Math.floor(names.indexOf(name) / COLOURS) % DASHES.length] };
    /** @param {1 | 2 | 3} part */
    const path = (part) => own.map((point) => `${x(point[0])},${y(point[part] ?? point[1])}`);
    const series = svg(
      "g",
      { class: `series ${colour}` },
      own.some(([, , low]) => low !== null) && svg("polygon", { points: [...path(2), ...path(3).reverse()].join(" ") }),
      svg("polyline", { points: path(1).join(" "), ...dashes }),
      own.length <= MOST_DOTS && own.map(([step, value]) => svg("circle", { cx: x(step), cy: y(value), r: 2.5 })),
    );
    const sample = svg("svg", { width: 20, height: 8 }, svg("polyline", { points: "0,4 20,4", ...dashes }));
    const words = html("span", {}, `${name}: ${own[own.length - 1][1].toPrecision(3)}`);
    return { series, key: html("span", { class: colour }, sample, words) };
  });
  const chart = svg(
    "svg",
    { width, height, role: "img", "aria-label": "A chart over training steps" },
    values.map((value) => [
      svg("line", { x1: MARGIN.left, x2: width - MARGIN.right, y1: y(value), y2: y(value) }),
      svg("text", { x: MARGIN.left - 6, y: y(value) + 4, "text-anchor": "end" }, compact.format(value)),
    ]),
    steps.map((step, index) =>
      svg(
        "text",
        { x: x(step), y: height - 6, "text-anchor": "middle" },
        `${compact.format(step)}${index ? "" : " steps"}`,
      ),
    ),
    drawn.map(({ series }) => series),
  );
  return [
    html(
      "div",
      { class: "legend" },
      drawn.map(({ key }) => key),
    ),
    chart,
  ];
}

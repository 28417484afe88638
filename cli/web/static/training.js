// A training run's curves, kept up to date while it trains, and its policies as opponents.
import { watch } from "./api.js";
import { lineChart } from "./chart.js";
import { addressOf } from "player/address.js";
import { fill, html } from "player/dom.js";
import { counted, heading, link, optionsText } from "./widgets.js";

const SCORE = "score_vs_";
const CLOCKS = ["steps", "seconds", "cpu_seconds"];

/** The scores share one chart, and every other column has its own. */
function chartsOf(log) {
  const columns = [...new Set(log.flatMap(Object.keys))].filter((name) => !CLOCKS.includes(name));
  const line = (column, name) => ({ name, points: log.filter((row) => column in row).map((row) => [row.steps, row[column]]) });
  const scores = columns.filter((name) => name.startsWith(SCORE)).map((name) => line(name, `against ${name.slice(SCORE.length)}`));
  const others = columns.filter((name) => !name.startsWith(SCORE)).map((name) => ({ title: name.replaceAll("_", " "), lines: [line(name, "")] }));
  return scores.length ? [{ title: "Score: the share of wins", lines: scores, isMain: true }, ...others] : others;
}

function policyRow({ game, options }, { id, name }) {
  const settings = Object.entries(options).filter(([key]) => key !== "max_steps").map(([key, value]) => [key, typeof value === "boolean" ? (value ? "yes" : "no") : `${value}`]);
  const address = addressOf(`/new/${game}`, { ...Object.fromEntries(settings), agent: id });
  return html("div", { class: "list-row" }, html("div", {}, name), link(address, "Play against it", "button primary"));
}

export function showTraining(screen, signal, id, first) {
  let run = first;

  function draw() {
    const charts = chartsOf(run.log).map((chart) => [chart, html("section", { class: `panel chart${chart.isMain ? " wide" : ""}` }, html("h3", {}, chart.title))]);
    const options = optionsText(run.options);
    const about = `${run.game}${options && `, with ${options}`}. ${counted(run.log.at(-1)?.steps ?? 0, "step")} so far. The page follows the run.`;
    fill(
      screen,
      html(
        "div",
        { class: "column wide" },
        heading(run.name),
        html("p", { class: "muted" }, about),
        html("div", { class: "charts" }, charts.map(([, panel]) => panel)),
        run.policies.length > 0 && [html("h2", {}, "Policies"), html("div", { class: "list" }, run.policies.map((policy) => policyRow(run, policy)))],
      ),
    );
    // Drawn at their real size, so that the labels keep theirs.
    for (const [{ lines, isMain }, panel] of charts) panel.append(...lineChart(lines, panel.firstChild.clientWidth, isMain ? 260 : 150));
  }

  draw();
  addEventListener("resize", draw, { signal });
  watch(`/folder/${id}`, run, (changed) => draw((run = changed)), signal);
}

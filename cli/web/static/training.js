// A training run or a sweep: its state, its curves, its settings and its policies. ?with= lays others over its curves.
import { addressOf, addressQuery, keepInAddress } from "player/address.js";
import { button, html } from "player/dom.js";
import { follow, get } from "./api.js";
import { lineChart } from "./chart.js";
import { update } from "./update.js";
import { heading, listRow, muted, progressOf, table, titledList } from "./widgets.js";

const SCORE = "score_vs_";

/** Each measure has a chart, but the scores of a single run share one. @param {Training[]} runs */
function chartsOf(runs) {
  const isSingle = runs.length === 1 && runs[0].kind === "training";
  const lines = runs.flatMap((run) =>
    run.curves.map(({ measure, name, points }) => {
      const [isMain, words] = [measure.startsWith(SCORE), measure.replace(SCORE, "against ")];
      const title = !isMain ? words.replaceAll("_", " ") : `Share of the wins${isSingle ? "" : ` ${words}`}`;
      const label = isSingle ? isMain && words : [runs.length > 1 && run.name, name].filter(Boolean).join(": ");
      return { title, isMain, name: label || "latest", points };
    }),
  );
  return [
    ...Map.groupBy(
      lines.toSorted((one, other) => +other.isMain - +one.isMain),
      ({ title }) => title,
    ),
  ];
}

/** @param {Training} run @param {Agent} policy */
function policyRow({ game, options }, { id, name }) {
  return listRow(
    addressOf(`/new/${game}`, { ...options, max_steps: null, agent: id }),
    "Play against it",
    name,
    "button primary",
  );
}

/** @param {HTMLElement} screen @param {AbortSignal} signal @param {string} id */
export async function showTraining(screen, signal, id) {
  const overlaid = new Set(addressQuery().with?.split(","));
  /** @type {{runs: Training[], others: Entry[]}} */
  let shown;

  async function ask() {
    /** @type {Folder} */
    const { entries } = await get("/folder");
    const game = entries.find((entry) => entry.id === id)?.game;
    const others = entries.filter(
      (entry) => entry.id !== id && entry.game === game && ["training", "sweep"].includes(entry.kind),
    );
    const ids = [id, ...[...overlaid].filter((each) => others.some((entry) => entry.id === each))];
    /** @type {Training[]} */
    const runs = await Promise.all(ids.map((each) => get(`/folder/${each}`)));
    return { runs, others };
  }

  /** @param {Entry} other */
  function toggle(other) {
    function change() {
      if (!overlaid.delete(other.id)) overlaid.add(other.id);
      keepInAddress({ with: [...overlaid].join(",") });
      refresh();
    }
    return button(other.name, change, { "data-key": other.id, "aria-pressed": `${overlaid.has(other.id)}` });
  }

  function draw(latest = shown) {
    shown = latest;
    const [{ runs, others }, [run]] = [shown, shown.runs];
    // Charts are drawn at their real size, so that their labels keep theirs. app.css has the same figures.
    const width = Math.min(screen.clientWidth, 1280);
    const columns = Math.max(Math.floor((width + 12) / 352), 1);
    const names = [...new Set(chartsOf(runs).flatMap(([, lines]) => lines.map(({ name }) => name)))];
    const charts = chartsOf(runs).map(([title, lines]) => {
      const { isMain } = lines[0];
      const chart = lineChart(lines, names, (isMain ? width : (width + 12) / columns - 12) - 34, isMain ? 260 : 150);
      return html(
        "section",
        { class: `panel chart${isMain ? " wide" : ""}`, "data-key": title },
        html("h3", {}, title),
        chart,
      );
    });
    const choices = html("div", { class: "tabs" }, others.map(toggle));
    const page = [
      heading(run.name),
      progressOf(run),
      muted(`${run.game}: ${run.options_in_words}. `, [...new Set(runs.map((each) => each.intervals))].join(" ")),
      others.length > 0 &&
        html("details", { class: "overlay" }, html("summary", {}, "Lay other runs over these curves"), choices),
      html("div", { class: "charts" }, charts),
      html("h2", {}, "Settings"),
      html("section", { class: "panel run-settings" }, table(["setting", "value"], run.settings, 2)),
      titledList(
        "Policies",
        run.policies.map((policy) => policyRow(run, policy)),
      ),
    ];
    update(screen, html("div", { class: "column wide" }, page));
  }

  const refresh = await follow(ask, draw, signal);
  addEventListener("resize", () => draw(), { signal });
}

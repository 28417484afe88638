// Small parts that several screens share.
import { button, html } from "player/dom.js";

/** @param {Child} text */
export function notice(text, kind = "") {
  return html("p", { class: `notice ${kind}`, role: kind === "error" ? "alert" : null }, text);
}

/** @param {Child[]} text */
export function muted(...text) {
  return html("p", { class: "muted" }, text);
}

/** @param {string} text */
export function waiting(text) {
  return html("p", { class: "waiting", role: "status" }, text);
}

/** @param {string} address @param {string} label */
export function link(address, label, kind = "button") {
  return html("a", { href: address, class: kind }, label);
}

/** @param {string} address @param {string} label What a click does. @param {Child} words */
export function listRow(address, label, words, kind = "button") {
  return html("a", { class: "list-row", href: address }, html("div", {}, words), html("span", { class: kind }, label));
}

/** Nothing if there are no rows. @param {string} title @param {Child[]} rows */
export function titledList(title, rows) {
  return (
    rows.length > 0 &&
    html("section", { "data-key": title }, html("h2", {}, title), html("div", { class: "list" }, rows))
  );
}

/** @param {number} page From 0. @param {number} pages @param {(page: number) => unknown} turnTo */
export function pager(page, pages, turnTo) {
  /** @param {string} label @param {number} to */
  const turn = (label, to) =>
    button(label, () => turnTo(Math.min(to, pages - 1)), { disabled: to < 0 || (to > page && to >= pages) });
  const place = `Page ${page + 1} of ${pages.toLocaleString("en")}`;
  return (
    (pages > 1 || page > 0) &&
    html("div", { class: "actions pages" }, turn("‹ Previous", page - 1), place, turn("Next ›", page + 1))
  );
}

/** Whether a run goes on, and how far it has come. @param {Entry} run */
export function progressOf({ state, done, progress }) {
  const words = { running: "Running", done: "Done", stopped: "Stopped before its end" }[`${state}`];
  const bar = html("progress", { value: Math.min(done ?? 0, 1), "aria-label": "Progress" });
  return html("p", { class: "progress", "data-state": state }, html("strong", {}, words), bar, progress);
}

/** A screen's heading, with what can be done there beside it. It names the browser's tab too. @param {string} title @param {Child[]} actions */
export function heading(title, ...actions) {
  document.title = `${title} · cardzoo`;
  return html(
    "div",
    { class: "heading-row" },
    html("h1", { title }, title),
    html("div", { class: "actions" }, actions),
  );
}

/** @param {string} title @param {Child[]} contents */
export function openDialog(title, ...contents) {
  const dialog = html("dialog", { "aria-label": title });
  const top = html(
    "div",
    { class: "heading-row" },
    html("h2", {}, title),
    button("Close", () => dialog.close()),
  );
  dialog.append(html("div", {}, top, contents));
  dialog.onclose = () => dialog.remove();
  dialog.onclick = (event) => event.target === dialog && dialog.close();
  document.querySelector("main")?.append(dialog);
  dialog.showModal();
  return dialog;
}

/** @param {string[]} titles @param {Child[][]} rows @param {number} names How many columns are not figures. */
export function table(titles, rows, names) {
  /** @param {"th" | "td"} tag @param {Child[]} cells */
  const row = (tag, cells) =>
    html(
      "tr",
      {},
      cells.map((cell, at) => html(tag, { class: at < names ? "name" : "figure" }, cell)),
    );
  const body = html(
    "tbody",
    {},
    rows.map((cells) => row("td", cells)),
  );
  return html("div", { class: "scroll" }, html("table", {}, html("thead", {}, row("th", titles)), body));
}

/** An indented paragraph is a table, with two spaces or more between its cells. @param {Setup} game @param {Child[]} more */
export function showRules({ title, rules }, ...more) {
  const paragraphs = rules.map((text) => {
    if (!text.startsWith(" ")) return html("p", {}, text);
    const [titles, ...rows] = text.split("\n").map((line) => line.trim().split(/ {2,}/));
    return table(titles, rows, titles.length);
  });
  openDialog(`The rules of ${title}`, paragraphs, more);
}

/** @param {number} number @param {string} noun */
export function counted(number, noun) {
  return `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;
}

/** @param {number} seconds */
export function dateOf(seconds) {
  return new Date(1000 * seconds).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });
}

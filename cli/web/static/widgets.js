// Small parts that several screens share.
import { button, html } from "player/dom.js";

export function notice(text, kind = "") {
  return html("p", { class: `notice ${kind}`, role: kind === "error" ? "alert" : null }, text);
}

export function waiting(text) {
  return html("p", { class: "waiting", role: "status" }, text);
}

export function link(address, label, kind = "button") {
  return html("a", { href: address, class: kind }, label);
}

/** A screen's heading, with what can be done there beside it. It names the browser's tab too. */
export function heading(title, ...actions) {
  document.title = `${title} · cardzoo`;
  return html("div", { class: "heading-row" }, html("h1", {}, title), html("div", { class: "actions" }, actions));
}

export function openDialog(title, ...contents) {
  const close = button("Close", () => dialog.close());
  const top = html("div", { class: "heading-row" }, html("h2", {}, title), close);
  const onclick = (event) => event.target === dialog && dialog.close();
  const dialog = html("dialog", { onclose: () => dialog.remove(), onclick, "aria-label": title }, html("div", {}, top, contents));
  document.querySelector("main").append(dialog);
  dialog.showModal();
  return dialog;
}

/** An indented paragraph is a table. */
export function rulesText(paragraphs) {
  return paragraphs.map((each) => html(each.startsWith(" ") ? "pre" : "p", {}, each.startsWith(" ") ? each.replace(/^ {4}/gm, "") : each));
}

export function optionsText(options) {
  return Object.entries(options).map(([name, value]) => `${name}=${Array.isArray(value) ? value.join("x") : value}`).join(", ");
}

export function counted(number, noun) {
  return `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;
}

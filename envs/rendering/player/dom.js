// Building elements. A string always becomes text, never markup.

const SUIT_SIGNS = { C: "♣", D: "♦", H: "♥", S: "♠" };
const SUIT_WORDS = { C: "clubs", D: "diamonds", H: "hearts", S: "spades" };
const PLAYING_CARD = /\b((?:10|[2-9AJQK])[CDHS])\b/;

/** Attributes that begin with "on" are listeners, and those that begin with "--" are CSS variables. */
function furnish(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (value === null || value === undefined || value === false) continue;
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (name.startsWith("--")) element.style.setProperty(name, value);
    else element.setAttribute(name, value === true ? "" : value);
  }
  return fill(element, children);
}

/** Replace an element's children. They may be nested in arrays, and false, null and "" are left out. */
export function fill(element, ...children) {
  element.replaceChildren();
  for (const child of children.flat(Infinity)) if (child || child === 0) element.append(child);
  return element;
}

export function html(tag, attributes = {}, ...children) {
  return furnish(document.createElement(tag), attributes, children);
}

export function svg(tag, attributes = {}, ...children) {
  return furnish(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

export function button(label, onclick, attributes = {}) {
  return html("button", { type: "button", onclick, ...attributes }, label);
}

/** A menu of [value, label] pairs. The browser must not restore it on Back, since the address decides. */
export function menu(choices, value, onchange, attributes = {}) {
  const options = choices.map(([each, label]) => html("option", { value: each }, label));
  const select = html("select", { autocomplete: "off", onchange: () => onchange(select.value), ...attributes }, options);
  select.value = value;
  return select;
}

export function field(label, control) {
  return html("label", { class: "field" }, html("span", {}, label), control);
}

/** A sentence with playing cards such as 10H shown as 10♥. Those that are part of one of the names stay as they are. */
export function withSuits(sentence, names = []) {
  return sentence.split(PLAYING_CARD).map((part, index) => {
    if (index % 2 === 0 || names.some((name) => name.includes(part))) return part;
    return html("span", { class: `suit suit-${part.at(-1)}` }, part.slice(0, -1) + SUIT_SIGNS[part.at(-1)]);
  });
}

/** A card's name for a screen reader. */
export function spoken(card) {
  if (card === null) return "face-down card";
  return card.match(PLAYING_CARD)?.[0] === card ? `${card.slice(0, -1)} of ${SUIT_WORDS[card.at(-1)]}` : card;
}

export function signed(number, digits = 0) {
  const text = Math.abs(number).toFixed(digits);
  return Number(text) === 0 ? text : `${number < 0 ? "−" : "+"}${text}`;
}

/** Whether a key is ours to take, and is not meant for the browser, a form or a dialog. */
export function isFreeKey(event) {
  const isTyping = event.target.closest?.("select, textarea, input:not([type=range]), dialog");
  return !isTyping && !event.altKey && !event.ctrlKey && !event.metaKey;
}

// Building elements. A string always becomes text, never markup.

/** @type {Record<string, [sign: string, word: string]>} */
const SUITS = { C: ["♣", "clubs"], D: ["♦", "diamonds"], H: ["♥", "hearts"], S: ["♠", "spades"] };
const PLAYING_CARD = /\b((?:10|[2-9AJQK])[CDHS])\b/;

/**
 * Attributes that begin with "on" are listeners, and those that begin with "--" are CSS variables.
 * @template {HTMLElement | SVGElement} T @param {T} element @param {Attributes} attributes @param {Child} children
 */
function furnish(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (value === null || value === undefined || value === false) continue;
    if (name.startsWith("on")) Object.assign(element, { [name]: value });
    else if (name.startsWith("--")) element.style.setProperty(name, `${value}`);
    else element.setAttribute(name, value === true ? "" : `${value}`);
  }
  return fill(element, children);
}

/**
 * Replace an element's children. They may be nested in arrays, and false, null and "" are left out.
 * @template {Element} T @param {T} element @param {Child[]} children
 */
export function fill(element, ...children) {
  /** @param {Child} child */
  function add(child) {
    if (child instanceof Node) element.append(child);
    else if (Array.isArray(child)) child.forEach(add);
    else if (child || child === 0) element.append(`${child}`);
  }
  element.replaceChildren();
  add(children);
  return element;
}

/** @template {keyof HTMLElementTagNameMap} T @param {T} tag @param {Attributes} attributes @param {Child[]} children */
export function html(tag, attributes = {}, ...children) {
  return furnish(document.createElement(tag), attributes, children);
}

/** @param {keyof SVGElementTagNameMap} tag @param {Attributes} attributes @param {Child[]} children */
export function svg(tag, attributes = {}, ...children) {
  return furnish(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

/** @param {ParentNode} root @param {string} selector */
export function all(root, selector) {
  return /** @type {HTMLElement[]} */ ([...root.querySelectorAll(selector)]);
}

/** @param {Event} event */
export function targetOf(event) {
  return event.target instanceof Element ? /** @type {HTMLElement} */ (event.target) : document.body;
}

/** @param {Child} label @param {(event: MouseEvent) => unknown} onclick @param {Attributes} attributes */
export function button(label, onclick, attributes = {}) {
  return html("button", { type: "button", onclick, ...attributes }, label);
}

/**
 * The browser must not restore a menu on Back, since the address decides.
 * @param {(string | number)[][]} choices Pairs of a value and its label.
 * @param {string | number} value @param {(value: string) => unknown} choose @param {Attributes} attributes
 */
export function menu(choices, value, choose, attributes = {}) {
  const options = choices.map(([each, label]) => html("option", { value: each }, label));
  const select = html("select", { autocomplete: "off", ...attributes }, options);
  select.value = `${value}`;
  select.onchange = () => choose(select.value);
  return select;
}

/** @param {string} label @param {Child[]} control */
export function field(label, ...control) {
  return html("label", { class: "field" }, html("span", {}, label), control);
}

/**
 * A sentence with playing cards such as 10H shown as 10♥. Those that are part of one of the names stay as they are.
 * @param {string} sentence @param {string[]} names
 */
export function withSuits(sentence, names = []) {
  return sentence.split(PLAYING_CARD).map((part, index) => {
    if (index % 2 === 0 || names.some((name) => name.includes(part))) return part;
    return html("span", { class: `suit suit-${part.slice(-1)}` }, part.slice(0, -1) + SUITS[part.slice(-1)][0]);
  });
}

/** A card's name for a screen reader. @param {string | null} card */
export function spoken(card) {
  if (card === null) return "face-down card";
  if (card.match(PLAYING_CARD)?.[0] === card) return `${card.slice(0, -1)} of ${SUITS[card.slice(-1)][1]}`;
  return card.replace(/^(.+)x(\d+)$/, "$1, $2 cards");
}

/** @param {number} number */
export function signed(number, digits = 0) {
  const text = Math.abs(number).toFixed(digits);
  return Number(text) === 0 ? text : `${number < 0 ? "−" : "+"}${text}`;
}

/** Whether a key is ours to take, and is not meant for the browser, a form or a dialog. @param {KeyboardEvent} event */
export function isFreeKey(event) {
  const isTyping = targetOf(event).closest("textarea, input:not([type=range]), dialog, select:is(:open)");
  return !isTyping && !event.altKey && !event.ctrlKey && !event.metaKey;
}

/**
 * Which way an arrow key points, or 0. A closed menu loses the focus to it: else the key would choose another entry,
 * such as another seat's hand. Space still opens the menu.
 * @param {KeyboardEvent} event
 */
export function takeArrow(event, { upAndDown = false } = {}) {
  const step = { ArrowLeft: -1, ArrowUp: -1, ArrowRight: 1, ArrowDown: 1 }[event.key];
  const isInMenu = targetOf(event).matches("select");
  if (!step || !isFreeKey(event) || !(upAndDown || isInMenu || /Left|Right/.test(event.key))) return 0;
  if (isInMenu) targetOf(event).blur();
  event.preventDefault();
  return step;
}

// A person's turn: lights up what can be clicked on the table, and offers a button for every other move.
// A move lists its clicks. The first narrows the moves down, and as soon as one is left it is made.
import { drawMarker } from "player/board.js";
import { all, button, fill, isFreeKey, takeArrow, targetOf, withSuits } from "player/dom.js";

/** @param {Click | null} one @param {Click | null} other */
const isSame = (one, other) => JSON.stringify(one) === JSON.stringify(other);
/** @param {Click | null | undefined} click */
const cardOf = (click) => (click && "card" in click ? click.card : null);

/**
 * The elements of a spot or a marker. A marker that the scene lacks is drawn for this turn.
 * @param {HTMLElement} table @param {Click} click @returns {Element[]}
 */
function elementsOf(table, click) {
  /** @param {Element} root @param {string} name @param {string} value */
  const named = (root, name, value) => all(root, `[data-${name}]`).filter((each) => each.dataset[name] === value);
  if ("letter" in click) {
    const found = named(table, "marker", click.letter);
    return found.length ? found : [all(table, ".board")[0].appendChild(drawMarker(click))];
  }
  const { seat, group, card } = click;
  const groups = named(all(table, `[data-seat="${seat ?? "centre"}"]`)[0], "group", group);
  return card === null ? groups : groups.flatMap((each) => named(each, "card", card));
}

/**
 * `say` tells the person something, and `onMove` ends the turn.
 * @param {Controls} controls
 * @param {{table: HTMLElement, buttons: HTMLElement, say: (words: string, kind: string) => void, onMove: (action: string) => void}} page
 */
export function offerMoves({ moves, refusals }, { table, buttons, say, onMove }) {
  const turn = new AbortController();
  /** @type {Map<Element, () => void>} */
  const handlers = new Map();
  /** @type {Click | null} */
  let chosen = null;

  function end() {
    turn.abort();
    unmark();
    fill(buttons);
  }

  /** @param {Move} move */
  function make(move) {
    end();
    onMove(move.action);
  }

  function unmark() {
    for (const element of handlers.keys()) {
      element.classList.remove("legal", "illegal", "chosen", "hinted");
      if (element.getAttribute("role") === "button") element.setAttribute("role", "img");
      element.removeAttribute("tabindex");
    }
    handlers.clear();
  }

  /** @param {Click} click @param {string} kind @param {() => void} handler */
  function mark(click, kind, handler) {
    for (const element of elementsOf(table, click)) {
      handlers.set(element, handler);
      if (kind) element.classList.add(kind);
      if (kind !== "legal" && kind !== "chosen") continue;
      element.setAttribute("role", "button");
      element.setAttribute("tabindex", "0");
    }
  }

  /** @param {Click} click */
  function choose(click) {
    const fitting = moves.filter((move) => isSame(move.clicks[0], click));
    if (fitting.length === 1) return make(fitting[0]);
    show(isSame(click, chosen) ? null : click);
  }

  /** @param {Click | null} click */
  function show(click) {
    const hadFocus = table.contains(document.activeElement);
    unmark();
    chosen = click;
    const hasCards = moves.some((move) => cardOf(move.clicks[0]));
    for (const { spot, reason } of refusals)
      mark(spot, hasCards && spot.card ? "illegal" : "", () => say(reason, "refusal"));
    for (const { clicks } of moves.filter((move) => move.clicks.length)) {
      mark(clicks[0], isSame(clicks[0], chosen) ? "chosen" : "legal", () => choose(clicks[0]));
    }
    const listed = moves.filter(({ clicks }) => (chosen ? isSame(clicks[0], chosen) : !cardOf(clicks[0])));
    for (const move of chosen ? listed.filter(({ clicks }) => clicks[1]) : [])
      mark(move.clicks[1], "legal", () => make(move));
    /** @param {Move} move */
    const buttonOf = (move) =>
      button(withSuits(move.label), () => make(move), { class: "primary", "data-action": move.action });
    fill(buttons, listed.map(buttonOf), chosen && button("Cancel", () => show(null)));
    if (chosen && hadFocus) all(buttons, "button")[0].focus({ preventScroll: true });
    say(chosen ? "Choose how to play it." : hasCards ? "Your turn: pick one with a gold edge." : "Your turn.", "turn");
  }

  /** @param {MouseEvent} event */
  function onClick(event) {
    /** @type {Element | null} */
    let element = targetOf(event);
    while (element && !handlers.has(element)) element = element.parentElement;
    if (element) handlers.get(element)?.();
    else if (targetOf(event).closest("[data-marker]"))
      say(chosen ? `${cardOf(chosen)} does not go there.` : "Pick a tile first.", "refusal");
  }

  /** @param {KeyboardEvent} event */
  function onKey(event) {
    const [step, handler] = [takeArrow(event, { upAndDown: true }), handlers.get(targetOf(event))];
    if (step) {
      const stops = [...all(table, ".legal, .chosen"), ...all(buttons, "button")];
      const at = stops.indexOf(targetOf(event));
      stops.at(at < 0 ? Math.min(step, 0) : (at + step) % stops.length)?.focus();
    } else if (event.key === "Escape" && chosen && isFreeKey(event)) show(null);
    else if (["Enter", " "].includes(event.key) && handler) {
      event.preventDefault();
      handler();
    }
  }

  /** @param {string} action */
  function hint(action) {
    const [move] = moves.filter((each) => each.action === action);
    show(null);
    for (const element of move.clicks.slice(0, 1).flatMap((click) => elementsOf(table, click)))
      element.classList.add("hinted");
    for (const each of all(buttons, "button")) each.classList.toggle("hinted", each.dataset.action === action);
    say(`Hint: ${move.label}.`, "turn");
  }

  table.addEventListener("click", onClick, { signal: turn.signal });
  document.addEventListener("keydown", onKey, { signal: turn.signal });
  show(null);
  return { hint, end };
}

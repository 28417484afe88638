// A person's turn: lights up what can be clicked on the table, and offers a button for every other move.
// A move lists its clicks. The first narrows the moves down, and as soon as one is left it is made.
import { drawMarker } from "player/board.js";
import { button, fill, isFreeKey, withSuits } from "player/dom.js";

const isSame = (one, other) => JSON.stringify(one) === JSON.stringify(other);

/** The elements of a spot or a marker. A marker that the scene lacks is drawn for this turn. */
function elementsOf(table, click) {
  const all = (root, name, value) => [...root.querySelectorAll(`[data-${name}]`)].filter((each) => each.dataset[name] === value);
  if ("letter" in click) {
    const found = all(table, "marker", click.letter);
    return found.length ? found : [table.querySelector(".board").appendChild(drawMarker(click))];
  }
  const groups = all(table.querySelector(`[data-seat="${click.seat ?? "centre"}"]`), "group", click.group);
  return click.card === null ? groups : groups.flatMap((group) => all(group, "card", click.card));
}

/** `say(words, kind)` tells the person something, and `onMove(action)` ends the turn. */
export function offerMoves({ moves, refusals }, { table, buttons, say, onMove }) {
  const turn = new AbortController();
  let [chosen, handlers] = [null, new Map()];

  function end() {
    turn.abort();
    unmark();
    fill(buttons);
  }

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
    handlers = new Map();
  }

  function mark(click, kind, handler) {
    for (const element of elementsOf(table, click)) {
      handlers.set(element, handler);
      if (kind) element.classList.add(kind);
      if (kind !== "legal" && kind !== "chosen") continue;
      element.setAttribute("role", "button");
      element.setAttribute("tabindex", 0);
    }
  }

  function choose(click) {
    const fitting = moves.filter((move) => isSame(move.clicks[0], click));
    if (fitting.length === 1) return make(fitting[0]);
    show(isSame(click, chosen) ? null : click);
  }

  function show(click) {
    const hadFocus = table.contains(document.activeElement);
    unmark();
    chosen = click;
    const hasCards = moves.some((move) => move.clicks[0]?.card);
    for (const { spot, reason } of refusals) mark(spot, hasCards && spot.card && "illegal", () => say(reason, "refusal"));
    for (const { clicks } of moves.filter((move) => move.clicks.length)) {
      mark(clicks[0], isSame(clicks[0], chosen) ? "chosen" : "legal", () => choose(clicks[0]));
    }
    const listed = moves.filter(({ clicks }) => (chosen ? isSame(clicks[0], chosen) : !clicks[0]?.card));
    for (const move of chosen ? listed.filter(({ clicks }) => clicks[1]) : []) mark(move.clicks[1], "legal", () => make(move));
    const buttonOf = (move) => button(withSuits(move.label), () => make(move), { class: "primary", "data-action": move.action });
    fill(buttons, listed.map(buttonOf), chosen && button("Cancel", () => show(null)));
    if (chosen && hadFocus) buttons.firstChild.focus({ preventScroll: true });
    say(chosen ? "Choose how to play it." : hasCards ? "Your turn: pick one with a gold edge." : "Your turn.", "turn");
  }

  function onClick(event) {
    let element = event.target;
    while (element && !handlers.has(element)) element = element.parentElement;
    if (element) handlers.get(element)();
    else if (event.target.closest("[data-marker]")) say(chosen ? `${chosen.card} does not go there.` : "Pick a tile first.", "refusal");
  }

  function onKey(event) {
    const step = { ArrowLeft: -1, ArrowUp: -1, ArrowRight: 1, ArrowDown: 1 }[event.key];
    if (!isFreeKey(event)) return;
    if (event.key === "Escape" && chosen) show(null);
    else if (["Enter", " "].includes(event.key) && handlers.has(event.target)) handlers.get(event.target)();
    else if (step) {
      const stops = [...table.querySelectorAll(".legal, .chosen"), ...buttons.children];
      const at = stops.indexOf(document.activeElement);
      stops.at(at < 0 ? Math.min(step, 0) : (at + step) % stops.length).focus();
    } else return;
    event.preventDefault();
  }

  function hint(action) {
    const move = moves.find((each) => each.action === action);
    show(null);
    for (const element of move.clicks.slice(0, 1).flatMap((click) => elementsOf(table, click))) element.classList.add("hinted");
    for (const each of buttons.children) each.classList.toggle("hinted", each.dataset.action === action);
    say(`Hint: ${move.label}.`, "turn");
  }

  table.addEventListener("click", onClick, { signal: turn.signal });
  document.addEventListener("keydown", onKey, { signal: turn.signal });
  show(null);
  return { hint, end };
}

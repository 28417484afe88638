// The list of a game's moves, with an entry for each scene.
import { fill, html, withSuits } from "player/dom.js";
import { namesIn } from "player/scenes.js";
import { drawScoring } from "player/table.js";

const NEARBY = 150; // Entries on each side of the current one. Thousands would make every step slow.

function drawEntry(scene) {
  const words = withSuits(scene.last_move || "The cards are dealt.", namesIn(scene));
  const ending = scene.result && html("strong", {}, ` ${scene.result}`);
  const number = html("span", { class: "number" }, scene.mover === null ? "" : scene.number);
  return html("li", {}, number, html("div", {}, words, ending, drawScoring(scene)));
}

/** `onPick` is given the index of a scene that was clicked, and `badgeOf` may return an element for a scene. */
export function createMoveList({ onPick = null, badgeOf = () => null } = {}) {
  const element = html("ol", { class: `moves${onPick ? " pickable" : ""}`, "aria-label": "Moves" });
  let [entries, listed] = [[], null];

  /** With `isToldAhead` false, the moves after the current one are left out: they would give cards away. */
  function show(scenes, current, isToldAhead) {
    if (scenes !== listed) [entries, listed] = [[], scenes];
    const first = Math.max(current - NEARBY, 0);
    const shown = scenes.slice(first, isToldAhead ? current + NEARBY : current + 1).map((scene, offset) => {
      const entry = (entries[first + offset] ??= drawEntry(scene));
      entry.onclick = onPick && (() => onPick(first + offset));
      entry.ariaCurrent = first + offset === current ? "step" : null;
      const badge = !entry.querySelector(".badge") && badgeOf(scene);
      if (badge) entry.append(badge);
      return entry;
    });
    fill(element, shown);
    element.scrollTop = entries[current].offsetTop - element.clientHeight / 2;
  }

  return { element, show };
}

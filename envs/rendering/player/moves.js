// The list of a game's moves, with an entry for each scene.
import { fill, html, withSuits } from "player/dom.js";
import { namesIn } from "player/scenes.js";
import { drawScoring } from "player/table.js";

const NEARBY = 150; // Entries on each side of the current one. Thousands would make every step slow.

/** @param {Scene} scene */
function drawEntry(scene) {
  const words = withSuits(scene.last_move || "The cards are dealt.", namesIn(scene));
  const ending = scene.result && html("strong", {}, ` ${scene.result}`);
  const number = html("span", { class: "number" }, scene.mover === null ? "" : scene.number);
  return html("li", {}, number, html("div", {}, words, ending, drawScoring(scene)));
}

/** @param {{onPick?: (index: number) => void, badgeOf?: (scene: Scene) => Child}} hooks */
export function createMoveList({ onPick, badgeOf } = {}) {
  const element = html("ol", { class: `moves${onPick ? " pickable" : ""}`, "aria-label": "Moves" });
  /** @type {WeakMap<Scene[], HTMLElement[]>} */
  const drawn = new WeakMap();
  /** @type {Scene[]} */
  let listed = [];
  let firstListed = 0;

  /** Add the marks that have come in since, and leave the list where it is. */
  function showBadges() {
    for (const [offset, entry] of [...element.children].entries()) {
      const badge = !entry.querySelector(".badge") && badgeOf?.(listed[firstListed + offset]);
      if (badge instanceof Node) entry.append(badge);
    }
  }

  /**
   * With `isToldAhead` false, the moves after the current one are left out: they would give cards away.
   * @param {Scene[]} scenes @param {number} current @param {boolean} isToldAhead
   */
  function show(scenes, current, isToldAhead) {
    const [entries, first] = [drawn.get(scenes) ?? [], Math.max(current - NEARBY, 0)];
    const last = Math.min(isToldAhead ? current + NEARBY : current, scenes.length - 1);
    for (let index = first; index <= last; index++) {
      entries[index] ??= drawEntry(scenes[index]);
      entries[index].onclick = () => onPick?.(index);
      entries[index].ariaCurrent = index === current ? "step" : null;
    }
    drawn.set(scenes, entries);
    [listed, firstListed] = [scenes, first];
    fill(element, entries.slice(first, last + 1));
    showBadges();
    element.scrollTop = entries[current].offsetTop - element.clientHeight / 2;
  }

  return { element, show, showBadges };
}

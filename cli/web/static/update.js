// Redrawing in place. An element that is still there is kept, and so are its focus and its scroll position.
import { html } from "player/dom.js";

/** Siblings with the same key stand for each other, in their order. @param {Node} node */
function keyOf(node) {
  if (!(node instanceof Element)) return node.nodeName;
  const own = ["data-key", "href", "name"].map((name) => node.getAttribute(name));
  return JSON.stringify([node.nodeName, node.classList[0], ...own]);
}

/** @param {Node} old @param {Node} fresh */
function patch(old, fresh) {
  if (!(old instanceof Element && fresh instanceof Element)) {
    if (old.nodeValue !== fresh.nodeValue) old.nodeValue = fresh.nodeValue;
    return;
  }
  for (const name of new Set([...old.getAttributeNames(), ...fresh.getAttributeNames()])) {
    const value = fresh.getAttribute(name);
    if (name === "open" || value === old.getAttribute(name)) continue; // It is the reader who opens and folds.
    if (value === null) old.removeAttribute(name);
    else old.setAttribute(name, value);
  }
  if (old instanceof HTMLElement && fresh instanceof HTMLElement) old.onclick = fresh.onclick;
  patchChildren(old, [...fresh.childNodes]);
}

/** @param {Element} parent @param {Node[]} children */
function patchChildren(parent, children) {
  const spare = Map.groupBy([...parent.childNodes], keyOf);
  const wanted = children.map((fresh) => {
    const old = spare.get(keyOf(fresh))?.shift();
    if (old && old !== fresh) patch(old, fresh);
    return old ?? fresh;
  });
  for (const gone of [...spare.values()].flat()) gone.remove();
  wanted.forEach((node, at) => {
    if (parent.childNodes[at] !== node) parent.insertBefore(node, parent.childNodes[at] ?? null);
  });
}

/** Like `fill`. Of the listeners, only those for clicks are renewed. @param {Element} element @param {Child[]} children */
export function update(element, ...children) {
  const focused = document.activeElement;
  patchChildren(element, [...html("div", {}, children).childNodes]);
  if (focused instanceof HTMLElement && focused !== document.activeElement) focused.focus({ preventScroll: true });
}

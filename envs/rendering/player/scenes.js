// Unpacks what packing.py stored. A scene has the fields that it has in Python, and each part names its class as `kind`.
import { addSprite } from "player/sprites.js";

/** A function from a part's number to the part. The pack's cards can be drawn from then on. @param {Pack} pack */
export function unpack({ parts, fields, sprites }) {
  /** @type {unknown[]} */
  const values = [];

  /** @template T @param {number} number @returns {T} */
  function partOf(number) {
    const part = parts[number];
    if (!Array.isArray(part)) return /** @type {T} */ (part);
    const [kind, ...members] = part;
    values[number] ??= kind
      ? { kind, ...Object.fromEntries(fields[kind].map((name, index) => [name, partOf(members[index])])) }
      : members.map(partOf);
    return /** @type {T} */ (values[number]);
  }

  for (const [art, card, width, height, shapes] of sprites) addSprite(art, card, width, height, partOf(shapes));
  return partOf;
}

/** @param {Scene} scene */
export function namesIn(scene) {
  return scene.players.map((player) => player.name);
}

// Unpacks what packing.py stored. A scene has the fields that it has in Python, and each part names its class as `kind`.
import { addSprite } from "player/sprites.js";

/** A function from a scene's number to the scene. The pack's cards can be drawn from then on. */
export function unpack({ parts, fields, sprites }) {
  const values = [];

  function valueOf(number) {
    if (!Array.isArray(parts[number])) return parts[number];
    return (values[number] ??= compose(parts[number][0], parts[number].slice(1).map(valueOf)));
  }

  function compose(kind, members) {
    if (kind === null) return members;
    return { kind, ...Object.fromEntries(fields[kind].map((name, index) => [name, members[index]])) };
  }

  for (const [art, card, width, height, shapes] of sprites) addSprite(art, card, width, height, valueOf(shapes));
  return valueOf;
}

export function namesIn(scene) {
  return scene.players.map((player) => player.name);
}

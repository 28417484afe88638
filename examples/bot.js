// A bot in JavaScript. Enter it with: cardzoo tournament -a random -a "exec:node examples/bot.js"
// It plays a random move, but never draws or passes when it has a choice. docs/bots.md has the protocol.

const lines = require("node:readline").createInterface({ input: process.stdin });
const histories = new Map(); // By id. A stronger bot would count cards from these.

function send(message) {
  process.stdout.write(JSON.stringify(message) + "\n");
}

function choose(turn) {
  const active = turn.legal.filter((move) => move !== "draw" && move !== "pass");
  const moves = active.length ? active : turn.legal;
  return moves[turn.seed % moves.length]; // Chance from `seed` keeps a tournament reproducible.
}

lines.on("line", (line) => {
  const message = JSON.parse(line);
  if (message.type === "hello") {
    send({ protocol: 1 });
  } else if (message.type === "turn") {
    histories.set(message.id, [...(histories.get(message.id) ?? []), ...message.history]);
    send({ id: message.id, action: choose(message) });
  } else if (message.type === "end") {
    histories.delete(message.id);
  }
});

"""Script some self-play, save the games, and load them again: `python examples/self_play.py games.jsonl.gz`."""

import sys
from collections.abc import Iterator
from typing import Any

from cardzoo import agents, envs


def play(games: int) -> Iterator[dict[str, Any]]:
    env, bot = envs.make("belote"), agents.make("heuristic")
    for deal_number in range(games):
        env.reset(seed=7, options={"deal_number": deal_number})
        for _ in env.agent_iter():
            _, _, terminated, truncated, _ = env.last()
            env.step(None if terminated or truncated else bot.act(env.turn()))
        yield env.record()


if __name__ == "__main__":
    path = sys.argv[1] if sys.argv[1:] else "games.jsonl.gz"
    print(f"Saved {envs.write_records(path, play(10))} games in {path}.")
    for record in envs.read_records(path):
        scores = envs.replay(record).view("player_0")["scores"]
        print(f"Deal {record['deal_number']}: {scores[0]} to {scores[1]} after {len(record['moves'])} moves.")

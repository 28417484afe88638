"""A bot that tries each move in sampled worlds. Enter it with `-a examples/lookahead.py:Lookahead`."""

import numpy as np

from cardzoo import agents, benchmarks, envs


class Lookahead:
    def __init__(self, worlds: int = 20) -> None:
        self.worlds = worlds

    def act(self, turn: envs.Turn) -> int:
        moves = turn.legal_actions
        if len(moves) == 1:
            return moves[0]
        totals = np.zeros(len(moves))
        for seed in turn.rng.integers(2**32, size=self.worlds):
            world = turn.sample_world(seed)  # All moves meet the same worlds, so that luck cancels.
            for index, move in enumerate(moves):
                trial = world.clone()
                trial.step(move)
                totals[index] += agents.playout(trial, "heuristic", seed=seed)[turn.seat]
        return moves[int(totals.argmax())]


if __name__ == "__main__":
    entrants = {"lookahead": Lookahead(), "random": "random"}
    results = benchmarks.tournament("belote", entrants, deals=60, seed=7, options={"target": 0})
    pair = results.games[0].pairs[0]
    print(f"{pair.a} scores {pair.score:.2f} against {pair.b} (95% interval {pair.low:.2f} to {pair.high:.2f}).")

"""A search guided by a network of your own: any function from observations to logits, games by actions."""

from collections.abc import Callable

import numpy as np

from cardzoo import agents, benchmarks, envs


class GuidedSearch:
    """Tries the network's likeliest moves in sampled worlds, in which the network then plays on for every seat."""

    def __init__(self, network: Callable[[np.ndarray], np.ndarray], moves: int = 3, worlds: int = 20) -> None:
        self.network, self.moves, self.worlds = network, moves, worlds

    def act(self, turn: envs.Turn) -> int:
        return self.act_batch(turn.as_batch())[0]

    def act_batch(self, turns: envs.Turns) -> np.ndarray:
        ranked = np.argsort(-self.logits(turns), axis=1)[:, : self.moves]
        candidates = np.where(np.take_along_axis(turns.action_mask, ranked, axis=1), ranked, ranked[:, :1])
        worlds, seats = turns.sample_worlds(self.worlds), turns.seat.repeat(self.worlds)
        # All candidates meet the same worlds, so that luck cancels.
        rewards = [self.play_out(worlds.clone(), moves.repeat(self.worlds), seats) for moves in candidates.T]
        values = np.reshape(rewards, (-1, len(turns), self.worlds)).mean(axis=2)
        return candidates[np.arange(len(turns)), values.argmax(axis=0)]

    def play_out(self, worlds: envs.Batch, first_moves: np.ndarray, seats: np.ndarray) -> np.ndarray:
        step = worlds.step(first_moves)
        rewards = step.rewards
        while not (step.terminated | step.truncated).all():
            step = worlds.step(self.logits(step).argmax(axis=1))
            rewards = rewards + step.rewards
        return rewards[np.arange(len(seats)), seats]

    def logits(self, positions: envs.Turns | envs.BatchStep) -> np.ndarray:
        return np.where(positions.action_mask, self.network(positions.observation), -np.inf)


def imitate_heuristic(game: str) -> Callable[[np.ndarray], np.ndarray]:
    """A stand-in for your network: one linear layer, fitted to the heuristic's moves by least squares."""
    batch = envs.make_batch(game, 4000, seed=0)
    batch.reset()
    for _ in range(30):
        batch.step(batch.sample())
    turns = batch.turns()
    weights = np.linalg.lstsq(turns.observation, agents.make("heuristic").probabilities(turns))[0].astype(np.float32)
    return lambda observations: observations @ weights


if __name__ == "__main__":
    network = imitate_heuristic("small_dominoes")
    entrants = {"search": GuidedSearch(network), "network": GuidedSearch(network, moves=1, worlds=1)}
    pair = benchmarks.tournament("small_dominoes", entrants, deals=500, seed=7).games[0].pairs[0]
    print(f"{pair.a} scores {pair.score:.2f} against {pair.b} (95% interval {pair.low:.2f} to {pair.high:.2f}).")

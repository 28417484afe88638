"""Tabular CFR with sampled deals, on Kuhn poker. The tables are keyed by information states."""

from collections import defaultdict
from collections.abc import Hashable
from pathlib import Path

import numpy as np

from cardzoo import benchmarks, envs


class CFR:
    def __init__(self, actions: int) -> None:
        self.regrets: dict[Hashable, np.ndarray] = defaultdict(lambda: np.zeros(actions))
        self.totals: dict[Hashable, np.ndarray] = defaultdict(lambda: np.zeros(actions))  # Of the policies so far.

    def walk(self, env: envs.CardEnv, reach: np.ndarray) -> np.ndarray:
        """Each seat's value of the position. `reach` is the chance that each seat's own moves lead to it."""
        moves = env.legal_actions()
        if not moves:
            return np.zeros(2)
        seat, state = env.possible_agents.index(env.agent_selection), env.information_state(env.agent_selection)
        policy = in_proportion(np.maximum(self.regrets[state][moves], 0))
        values = np.zeros((len(moves), 2))
        for index, move in enumerate(moves):
            child = env.clone()
            child.step(move)
            onward = reach * np.where(np.arange(2) == seat, policy[index], 1)
            values[index] = [child.rewards[player] for player in env.possible_agents] + self.walk(child, onward)
        self.regrets[state][moves] += reach[1 - seat] * (values[:, seat] - policy @ values[:, seat])
        self.totals[state][moves] += reach[seat] * policy
        return policy @ values

    def probabilities(self, turns: envs.Turns) -> np.ndarray:
        """The average policy, which is the one that converges."""
        table = np.zeros(turns.action_mask.shape)
        for row, turn in zip(table, turns, strict=True):
            row[turn.legal_actions] = in_proportion(self.totals[turn.information_state][turn.legal_actions])
        return table


def in_proportion(weights: np.ndarray) -> np.ndarray:
    return weights / weights.sum() if weights.any() else np.full(len(weights), 1 / len(weights))


if __name__ == "__main__":
    game = envs.register(Path(__file__).with_name("kuhn_poker.py")).name
    options = {"reward": "points"}
    env = envs.make(game, **options)
    cfr = CFR(len(env.action_names))
    for deal in range(3001):
        if deal % 1000 == 0:
            print(f"After {deal} deals: exploitable by {benchmarks.exploitability(game, cfr, options):.4f}")
        env.reset(seed=deal)
        cfr.walk(env, np.ones(2))

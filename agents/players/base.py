"""The simplest agents that ship."""

from functools import cache
from types import ModuleType
from typing import Any, Literal

import numpy as np

from cardzoo.agents.arena import compiled_play
from cardzoo.agents.arena.bots import Bot, BuiltInAgent
from cardzoo.envs import Turn, Turns
from cardzoo.envs.core.drivers import Doubles
from cardzoo.envs.core.faults import check_moves
from cardzoo.envs.core.seeds import split_all
from cardzoo.envs.core.turns import Decisions, decisions_of, world_of
from cardzoo.envs.kit import Game, Words
from cardzoo.envs.kit.family import lineage
from cardzoo.envs.kit.jit import without_dispatch

__all__ = ["Bot", "BuiltInAgent", "HeuristicAgent", "RandomAgent", "fixed_keys"]

NOISE_SEEDS = 10_000


class RandomAgent(BuiltInAgent):
    """Plays each legal move with the same chance."""

    compiled: Literal["random", "heuristic"] = "random"

    def policy_for(self, game: Game) -> ModuleType | None:
        return None

    def act(self, turn: Turn) -> int:
        game, world, key = world_of(turn)
        choose = _unchecked_loop(type(self), game)
        return super().act(turn) if choose is None else choose(world, key)

    def act_batch(self, turns: Turns) -> Words:
        due = decisions_of(turns)
        return self._choose(due, due.keys)

    def probabilities(self, turns: Turns) -> Doubles:
        masks = turns.action_mask
        return masks / np.maximum(masks.sum(axis=1, keepdims=True), 1)

    def _choose(self, due: Decisions, keys: Words) -> Words:
        game, actions = due.variant.game, np.empty(len(keys), np.int64)
        compiled_play.choose_rows(game, policy=self.policy_for(game))(due.worlds, keys, actions)
        check_moves(due, actions)
        return actions


class HeuristicAgent(RandomAgent):
    """Plays by the rules of thumb of a good club player."""

    compiled = "heuristic"

    def check_game(self, game: Game) -> None:
        self.policy_for(game)

    def policy_for(self, game: Game) -> ModuleType:
        if (policy := compiled_play.heuristic_of(game)) is None:
            raise ValueError(
                f"{game.id} has no heuristic. Name another agent, such as random or search, "
                "or add a kernel heuristic(s, noise) to the game."
            )
        return policy

    def made_for(self, game: Game) -> str:
        return [each.id for each in lineage(game) if compiled_play.heuristic_of(each) is self.policy_for(game)][-1]

    def estimated_over(self, game: Game) -> int | None:
        policy = self.policy_for(game)
        is_opaque = compiled_play.reads_noise(policy) and not hasattr(policy, "heuristic_probabilities")
        return NOISE_SEEDS if is_opaque else None

    def probabilities(self, turns: Turns) -> Doubles:
        due, masks = decisions_of(turns), turns.action_mask
        game, shares = due.variant.game, np.zeros(masks.shape)
        if hasattr(policy := self.policy_for(game), "heuristic_probabilities"):
            compiled_play.weigh_rows(game, policy=policy)(due.worlds, shares)
        elif seeds := self.estimated_over(game):
            for row in np.flatnonzero(masks.any(axis=1)).tolist():
                moves = self._choose(due.take(np.full(seeds, row)), fixed_keys(due, row, seeds))
                shares[row] = np.bincount(moves, minlength=masks.shape[1]) / seeds
        else:
            shares[np.arange(len(turns)), self.act_batch(turns)] = masks.any(axis=1)
        return shares


@cache
def _unchecked_loop(kind: type[RandomAgent], game: Game) -> Any:
    """None for a user's game, whose moves need checking, and for a subclass, which may have its own `act_batch`."""
    if kind not in (RandomAgent, HeuristicAgent) or not game.built_in:
        return None
    return without_dispatch(
        compiled_play.choose_one(game, policy=kind().policy_for(game)), np.zeros((1, 1), np.int64), 0
    )


def fixed_keys(due: Decisions, row: int, count: int) -> Words:
    """Keys to count frequencies over. They depend on what the seat knows alone, and differ between positions."""
    world = due.worlds[row]
    return split_all(split_all(world, np.arange(len(world))).sum(keepdims=True), np.arange(count))

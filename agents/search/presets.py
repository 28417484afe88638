"""The parts that each version of `search` has in each game, unless a user picks others."""

from typing import NamedTuple

from cardzoo.agents.policies import heuristic_of
from cardzoo.envs.kit import Game


class Preset(NamedTuple):
    rollouts: int = 1000
    margin: float = 1.0  # The standard errors by which a move must lead the favourite to replace it.
    beliefs: str = "uniform"
    values: str = "none"
    depth: int = 8  # The moves of a playout before a value network takes over.
    solver: bool = False
    trust: float = 0.0
    slips: int = 0


# A released version never changes.
_V0 = {
    "belote": Preset(2000, 0.5, beliefs="bidding", solver=True),
    "crazy_eights": Preset(margin=2.0),  # The heuristic seldom errs, so most small leads are noise.
    "dominoes": Preset(margin=0.5),
}


def preset_for(game: Game, version: int) -> Preset:
    usual = Preset() if heuristic_of(game) else Preset(margin=0.0)  # A random move deserves no benefit of the doubt.
    return _V0.get((game.parent or game).name, usual) if game.built_in else usual

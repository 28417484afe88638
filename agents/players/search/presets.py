"""The parts that each version of `search` has in each game, unless a user picks others."""

from contextlib import suppress
from functools import cache
from typing import NamedTuple

from cardzoo.agents.arena.compiled_play import heuristic_of
from cardzoo.agents.players.network.agent import PolicyAgent, PolicyAgentV1, PolicyAgentV2
from cardzoo.envs.kit import Game
from cardzoo.envs.kit.family import lineage, shipped_names


class Preset(NamedTuple):
    rollouts: int = 1000
    margin: float = 1.0  # The standard errors by which a move must lead the favourite to replace it.
    policy: str = "heuristic"
    trust: float = 0.0  # A move's head start for each unit of a network's logit. See `best_move`.
    beliefs: str = "uniform"
    pool: int = 4  # Uniform worlds, for each that the learnt sampler picks.
    playouts: str = "heuristic"
    values: str = "none"
    depth: int = 8  # The moves of a playout before a value network takes over.
    solver: bool = False


# A released version never changes.
_V0 = {
    "belote": Preset(2000, 0.5, beliefs="bidding", solver=True),
    "crazy_eights": Preset(margin=2.0),  # The heuristic seldom errs, so most small leads are noise.
    "dominoes": Preset(margin=0.5),
}
_ON_PPO = Preset(margin=0.0, policy="ppo", playouts="ppo")
_V1 = {
    "belote": _ON_PPO._replace(rollouts=450, trust=0.012, beliefs="learnt", pool=16),
    "dominoes": _ON_PPO._replace(rollouts=400, trust=0.008, beliefs="learnt", pool=8, values="learnt", depth=14),
    "three_up_three_down": _ON_PPO._replace(rollouts=120, trust=0.05, values="learnt", depth=24),
}
# The policy is near an equilibrium, and search would make it easier to exploit. So only a clear gain overrules it.
_CAUTIOUS = _ON_PPO._replace(rollouts=200, margin=3.0, trust=0.05)
_V1 |= dict.fromkeys(("tiny_dominoes", "small_dominoes", "tiny_eights"), _CAUTIOUS)
# Playouts in integers are faster, so the same time buys more of them. Learnt beliefs showed no gain in play.
_V2 = _V1 | {
    "belote": _ON_PPO._replace(rollouts=850, trust=0.008),
    "dominoes": _ON_PPO._replace(rollouts=640, trust=0.005, values="learnt", depth=14),
    "three_up_three_down": _ON_PPO._replace(rollouts=180, trust=0.04, values="learnt", depth=24),
}
_PPO = PolicyAgentV1(), PolicyAgentV1(), PolicyAgentV2()


def ppo_of(version: int) -> PolicyAgent:
    """What `ppo` means among the parts of that version of search."""
    return _PPO[version]


@cache
def preset_for(game: Game, version: int) -> Preset:
    # A random move deserves no benefit of the doubt.
    usual = Preset() if heuristic_of(game) else Preset(margin=0.0, policy="random")
    first = next((_V0[each.name] for each in lineage(game) if each.built_in and each.name in _V0), usual)
    if game.parent:  # Belote's solver and its model of the bidding have Belote's own rules built in.
        first = first._replace(beliefs="uniform", solver=False)
    on_ppo = ({}, _V1, _V2)[version]
    if names := [name for name in shipped_names(game) if name in on_ppo]:
        with suppress(ValueError):  # A variant may have replaced the features that the policy reads.
            ppo_of(version).check_game(game)
            return on_ppo[names[0]]
    return first

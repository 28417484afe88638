"""Exact exploitability: what a best response wins against an agent, in a game small enough to walk."""

import warnings
from collections.abc import Mapping
from dataclasses import dataclass
from importlib.metadata import version
from typing import Any

from cardzoo.agents.loading import parse
from cardzoo.agents.loading.pool import BotPool
from cardzoo.agents.solver import build_tree, exploitability_of
from cardzoo.envs.kit import Game
from cardzoo.envs.registry import make_variant


@dataclass(frozen=True)
class Exploitability:
    game: str
    options: dict[str, Any]
    agent: str
    exploitability: float
    exact: bool
    seeds: int | None  # For an estimate: how many the agent's probabilities were counted over.
    information_states: int
    histories: int
    version: str

    @property
    def caveat(self) -> str:
        return (
            f"This is an estimate: the probabilities of {self.agent} are frequencies over {self.seeds:,} seeds. A best "
            "response exploits their noise too, so it errs on the high side."
        )


def exploitability(game: str | Game, agent: Any, options: Mapping[str, Any] | None = None) -> float:
    """What a best response wins against the agent, averaged over the two seats, in units of reward.

    It is 0 for an equilibrium. The agent is a spec or a bot. It is asked for `probabilities(turns)` or, without that
    method, for its move, which must then be a function of the information state. Where the probabilities are
    frequencies, as `search`'s are, the result is an estimate, and a warning says so. A ValueError refuses a game that
    is too large, or is not for two players.
    """
    found = measure_exploitability(game, agent, options)
    if not found.exact:
        warnings.warn(found.caveat, stacklevel=2)
    return found.exploitability


def measure_exploitability(game: str | Game, agent: Any, options: Mapping[str, Any] | None = None) -> Exploitability:
    variant = make_variant(game, options or {})
    is_policy = hasattr(agent, "probabilities") and not hasattr(agent, "act") and not isinstance(agent, type)
    with BotPool(variant.game) as pool:
        bot = agent if is_policy else pool.add(agent)
        tree = build_tree(variant)
        won = exploitability_of(tree, bot)
    seeds = bot.estimated_over(variant.game) if hasattr(bot, "estimated_over") else None
    return Exploitability(
        game=variant.game.id,
        options=variant.options,
        agent=type(agent).__name__ if is_policy else parse(agent).label,
        exploitability=won,
        exact=seeds is None,
        seeds=seeds,
        information_states=tree.information_states,
        histories=tree.histories,
        version=version("cardzoo"),
    )

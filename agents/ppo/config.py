"""What a training run was asked to do, checked, and kept in its checkpoint."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any

from cardzoo.agents.nn.network import encoding_of
from cardzoo.agents.policies import heuristic_of
from cardzoo.agents.ppo.hyperparameters import Real, choose_hyperparameters
from cardzoo.agents.spec import parse
from cardzoo.envs.core.seeds import resolve_seed
from cardzoo.envs.kit import Game, Integer
from cardzoo.envs.registry import make_variant

DEFAULT_STEPS = 10_000_000
_STEPS = Integer("steps", None, "Learner decisions to train for.", 1, 10**12)
_IMITATE = Integer("imitate", 0, "How many of the first steps imitate the heuristic.", 0, 10**12)
_MINUTES = Real("minutes", None, "Minutes to train for.", 0.001, 1e6)


@dataclass(frozen=True)
class Request:
    """The arguments of `train` as they came. None, or nothing, leaves a choice to the defaults or the checkpoint."""

    game: Game
    steps: int | None
    minutes: float | None
    seed: int | None
    opponents: Sequence[Any]
    imitate: int | None
    options: Mapping[str, Any]
    hyperparameters: Mapping[str, Any]


@dataclass(frozen=True)
class Plan:
    game: str
    encoding: str
    options: dict[str, Any]
    seed: int
    opponents: list[str]  # None of them means self-play.
    imitate: int
    hyperparameters: dict[str, Any]
    steps: int | None
    minutes: float | None

    def done(self, steps: int, seconds: float) -> float:
        """The share of the budget that is spent."""
        return steps / self.steps if self.steps else seconds / (60 * (self.minutes or 1))


def name_of(agent: Any) -> str:
    return os.fspath(agent).strip() if isinstance(agent, str | os.PathLike) else f"<{type(agent).__name__}>"


def make_plan(request: Request) -> Plan:
    game, variant = request.game, make_variant(request.game, request.options)
    if request.steps is not None and request.minutes is not None:
        raise ValueError("Give steps or minutes, not both.")
    minutes = None if request.minutes is None else _MINUTES.clean(request.minutes)
    steps = None if minutes else _STEPS.clean(request.steps) or DEFAULT_STEPS
    imitate = _IMITATE.clean(0 if request.imitate is None else request.imitate) or 0
    if imitate and heuristic_of(game) is None:
        raise ValueError(f"{game.name} has no heuristic to imitate.")
    opponents = [name_of(agent) for agent in request.opponents]
    hyperparameters = choose_hyperparameters(
        game.name,
        {**({"single_hands": False} if "target" in request.options else {}), **request.hyperparameters},
        pays_points=variant.options["reward"] == "points",
        opponents=opponents,
    )
    seed = resolve_seed(request.seed)
    return Plan(game.id, encoding_of(game), variant.options, seed, opponents, imitate, hyperparameters, steps, minutes)


def continue_plan(stored: Plan, request: Request) -> Plan:
    """The stored plan, with a new budget if one is asked for. Whatever else is asked for must agree with it."""
    if stored.game != request.game.id:
        raise ValueError(f"it trains {stored.game:.60}, not {request.game.id}")
    if not request.opponents and any(name.startswith("<") or parse(name).runs_code for name in stored.opponents):
        # A folder may come from somebody else, so what it says is never run as code.
        raise ValueError(f"its opponents are programs, so name them again: {stored.opponents!s:.200}")
    has_budget = request.steps is not None or request.minutes is not None
    plan = make_plan(
        Request(
            request.game,
            request.steps if has_budget else stored.steps,
            request.minutes if has_budget else stored.minutes,
            stored.seed if request.seed is None else request.seed,
            request.opponents or stored.opponents,
            stored.imitate if request.imitate is None else request.imitate,
            {**stored.options, **request.options},
            {**stored.hyperparameters, **request.hyperparameters},
        )
    )
    old, new = ({**asdict(each), **each.options, **each.hyperparameters} for each in (stored, plan))
    for name, value in new.items():
        if name not in ("steps", "minutes", "options", "hyperparameters") and old.get(name, value) != value:
            raise ValueError(f"it has {name}={old[name]!r:.200}, not {value!r:.200}")
    return plan

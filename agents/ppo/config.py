"""What a training run was asked to do, checked, and kept in its checkpoint."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Annotated, Any

import msgspec
from msgspec.structs import asdict

from cardzoo.agents.nn.network import encoding_of
from cardzoo.agents.policies import heuristic_of
from cardzoo.agents.ppo.hyperparameters import Hyperparameters, checked_setting, choose_hyperparameters, within
from cardzoo.agents.spec import AgentSpec, parse
from cardzoo.envs.core.seeds import resolve_seed
from cardzoo.envs.kit import Game
from cardzoo.envs.registry import make_variant

DEFAULT_STEPS = 10_000_000
Steps = Annotated[int, within(1, 10**12)]
_Minutes = Annotated[float, within(0.001, 10**6)]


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


class Config(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    game: str
    encoding: str
    options: dict[str, Any]
    seed: int
    opponents: list[str]  # None of them means self-play.
    imitate: int
    hyperparameters: Hyperparameters
    steps: int | None
    minutes: float | None
    versions: dict[str, int] = {}  # What each bare name of a built-in agent meant. Where none is stored, it is -v0.

    def done(self, row: Mapping[str, Any]) -> float:
        """The share of the budget that is spent at a row of the log."""
        return row["steps"] / self.steps if self.steps else row["seconds"] / (60 * (self.minutes or 1))

    def spec(self, agent: Any) -> AgentSpec:
        return parse(agent, self.versions.get(name_of(agent), 0))


def name_of(agent: Any) -> str:
    return os.fspath(agent).strip() if isinstance(agent, str | os.PathLike) else f"<{type(agent).__name__}>"


def _either(given: Any, default: Any) -> Any:
    return default if given is None else given


def make_config(request: Request) -> Config:
    game, variant = request.game, make_variant(request.game, request.options)
    if request.steps is not None and request.minutes is not None:
        raise ValueError("Give steps or minutes, not both.")
    minutes = None if request.minutes is None else checked_setting("minutes", request.minutes, _Minutes)
    steps = None if minutes else checked_setting("steps", _either(request.steps, DEFAULT_STEPS), Steps)
    imitate = checked_setting("imitate", _either(request.imitate, 0), Annotated[int, within(0, 10**12)])
    if imitate and heuristic_of(game) is None:
        raise ValueError(f"{game.name} has no heuristic to imitate.")
    opponents = [name_of(agent) for agent in request.opponents]
    specs = {name_of(agent): parse(agent) for agent in ("heuristic", *request.opponents)}
    versions = {name: int(spec.version.rpartition("-v")[2]) for name, spec in specs.items() if spec.version}
    settings = choose_hyperparameters(
        game,
        {**({"single_hands": False} if "target" in request.options else {}), **request.hyperparameters},
        pays_points=variant.options["reward"] == "points",
        opponents=bool(opponents),
        slow=not all(spec.is_quick for spec in specs.values()),
    )
    seed = resolve_seed(request.seed)
    return Config(
        game.id, encoding_of(game), variant.options, seed, opponents, imitate, settings, steps, minutes, versions
    )


def continue_config(stored: Config, request: Request) -> Config:
    """The stored config, with a new budget if one is asked for. Whatever else is asked for must agree with it."""
    if stored.game != request.game.id:
        raise ValueError(f"it trains {stored.game:.60}, not {request.game.id}")
    if not request.opponents and any(name[:1] == "<" or parse(name).runs_code for name in stored.opponents):
        # A folder may come from somebody else, so what it says is never run as code.
        raise ValueError(f"its opponents are programs, so name them again: {stored.opponents!s:.200}")
    has_budget = request.steps is not None or request.minutes is not None
    config = make_config(
        Request(
            request.game,
            request.steps if has_budget else stored.steps,
            request.minutes if has_budget else stored.minutes,
            _either(request.seed, stored.seed),
            request.opponents or stored.opponents,
            _either(request.imitate, stored.imitate),
            {**stored.options, **request.options},
            {**asdict(stored.hyperparameters), **request.hyperparameters},
        )
    )
    old, new = ({**asdict(each), **each.options, **asdict(each.hyperparameters)} for each in (stored, config))
    for name, value in new.items():
        if name not in ("steps", "minutes", "options", "hyperparameters", "versions") and old.get(name, value) != value:
            raise ValueError(f"it has {name}={old[name]!r:.200}, not {value!r:.200}")
    return msgspec.structs.replace(config, versions=stored.versions)

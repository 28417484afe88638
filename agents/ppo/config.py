"""What a training run was asked to do, checked, and kept in its checkpoint."""

import os
from collections.abc import Mapping
from typing import Annotated, Any

import msgspec
from msgspec.structs import asdict, replace

from cardzoo.agents.nn.network import encoding_of
from cardzoo.agents.policies import heuristic_of
from cardzoo.agents.ppo.hyperparameters import Hyperparameters, checked_fields, default_hyperparameters, within
from cardzoo.agents.spec import AgentSpec, parse
from cardzoo.envs.core.seeds import resolve_seed
from cardzoo.envs.kit import Game
from cardzoo.envs.registry import make_variant


class Config(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    game: str
    encoding: str
    options: dict[str, Any]
    seed: int
    opponents: list[str] = []  # None of them means self-play.
    imitate: Annotated[int, within(0, 10**12)] = 0
    hyperparameters: Hyperparameters
    steps: Annotated[int, within(1, 10**12)] | None = 10_000_000
    minutes: Annotated[float, within(0.001, 10**6)] | None = None
    versions: dict[str, int] = {}  # What each bare name of a built-in agent meant. Where none is stored, it is -v0.

    def done(self, row: Mapping[str, Any]) -> float:
        """The share of the budget that is spent at a row of the log."""
        return row["steps"] / self.steps if self.steps else row["seconds"] / (60 * (self.minutes or 1))

    def spec(self, agent: Any) -> AgentSpec:
        return parse(agent, self.versions.get(name_of(agent), 0))


def name_of(agent: Any) -> str:
    return os.fspath(agent).strip() if isinstance(agent, str | os.PathLike) else f"<{type(agent).__name__}>"


def make_config(game: Game, given: Mapping[str, Any]) -> Config:
    """`given` holds the arguments of `train` that were not left out."""
    options = make_variant(game, given.get("options", {})).options
    if given.get("imitate") and heuristic_of(game) is None:
        raise ValueError(f"{game.name} has no heuristic to imitate.")
    specs = {name_of(agent): parse(agent) for agent in ("heuristic", *given.get("opponents", ()))}
    versions = {name: int(spec.version.rpartition("-v")[2]) for name, spec in specs.items() if spec.version}
    slow, points = not all(spec.is_quick for spec in specs.values()), options["reward"] == "points"
    settings = default_hyperparameters(game, pays_points=points, opponents="opponents" in given, slow=slow)
    settings = replace(settings, single_hands="target" not in given.get("options", {}))
    usual = {"game": game.id, "encoding": "", "options": options, "seed": resolve_seed(None), "versions": versions}
    return _updated(Config(**usual, hyperparameters=settings), game, given)


def continue_config(stored: Config, game: Game, given: Mapping[str, Any]) -> Config:
    """The stored config, with a new budget if one is asked for. Whatever else is asked for must agree with it."""
    if stored.game != game.id:
        raise ValueError(f"it trains {stored.game:.60}, not {game.id}")
    if "opponents" not in given and any(name[:1] == "<" or parse(name).runs_code for name in stored.opponents):
        # A folder may come from somebody else, so what it says is never run as code.
        raise ValueError(f"its opponents are programs, so name them again: {stored.opponents!s:.200}")
    config = _updated(stored, game, given)
    old, new = ({**asdict(each), **each.options, **asdict(each.hyperparameters)} for each in (stored, config))
    for name, value in new.items():
        if name not in ("steps", "minutes", "options", "hyperparameters") and old.get(name, value) != value:
            raise ValueError(f"it has {name}={old[name]!r:.200}, not {value!r:.200}")
    return config


def _updated(config: Config, game: Game, given: Mapping[str, Any]) -> Config:
    if "steps" in given and "minutes" in given:
        raise ValueError("Give steps or minutes, not both.")
    changes = checked_fields(Config, {name: given[name] for name in ("steps", "minutes", "imitate") if name in given})
    if "steps" in given or "minutes" in given:
        changes = {"steps": None, "minutes": None} | changes
    settings = checked_fields(Hyperparameters, given.get("hyperparameters", {}))
    return replace(
        config,
        **changes,
        encoding=encoding_of(game),
        options=make_variant(game, {**config.options, **given.get("options", {})}).options,
        seed=resolve_seed(given.get("seed", config.seed)),
        opponents=[name_of(agent) for agent in given.get("opponents", config.opponents)],
        hyperparameters=Hyperparameters(**asdict(config.hyperparameters) | settings),
    )

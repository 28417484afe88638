"""What a training run was asked to do, checked, and kept in its checkpoint."""

import os
import re
from collections.abc import Mapping
from typing import Annotated, Any, Literal

import msgspec
from msgspec.structs import asdict, replace

from cardzoo.agents.arena.compiled_play import heuristic_of
from cardzoo.agents.loading import AgentSpec, parse
from cardzoo.agents.players.network.features import features_of
from cardzoo.agents.players.network.network import Network, encoding_of
from cardzoo.agents.training.ppo.hyperparameters import Hyperparameters, checked_fields, default_hyperparameters, within
from cardzoo.agents.training.ppo.starting import copyable_network, starting_policy
from cardzoo.agents.training.ppo.symmetry import is_symmetric
from cardzoo.envs.core.seeds import resolve_seed
from cardzoo.envs.kit import Game
from cardzoo.envs.registry import make_variant

_Sizes = Annotated[list[Annotated[int, within(1, 8192)]], msgspec.Meta(max_length=32)]
_MAY_CHANGE = ("steps", "minutes", "keep_every")  # In a run that is resumed.
_NETWORK_SPEC = re.compile(r"(?P<source>.+?\.py|[\w.]+):(?P<name>\w+)(?::(?P<keywords>.*))?")
_SHAPE = {"width", "depth", "move_width", "features", "share_weights"}


class Shape(msgspec.Struct, frozen=True):
    """The hidden layers of an actor."""

    hidden: _Sizes
    move_hidden: _Sizes
    activation: Literal["relu", "tanh"] = "relu"


class Config(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    game: str
    encoding: str
    options: dict[str, Any]
    seed: int
    opponents: list[str] = []  # None of them means self-play.
    weights: list[Annotated[float, within(0, 10**12)]] = []  # Of the opponents, unless they are all alike.
    imitate: Annotated[int, within(0, 10**12)] = 0
    hyperparameters: Hyperparameters
    steps: Annotated[int, within(1, 10**12)] | None = 10_000_000
    minutes: Annotated[float, within(0.001, 10**6)] | None = None
    keep_every: Annotated[int, within(1, 10**12)] | None = None
    init: str | None = None
    shape: Shape | None = None  # That of `init`, if its weights were copied.
    network: str | None = None  # A user's.
    versions: dict[str, int] = {}  # What each bare name of a built-in agent meant. Where none is stored, it is -v0.

    def __post_init__(self) -> None:
        if self.weights and (len(self.weights) != len(self.opponents) or not any(self.weights)):
            raise ValueError("Give one weight for each opponent, with at least one above 0.")

    def done(self, row: Mapping[str, Any]) -> float:
        """The share of the budget that is spent at a row of the log."""
        return row["steps"] / self.steps if self.steps else row["seconds"] / (60 * (self.minutes or 1))

    def spec(self, agent: Any) -> AgentSpec:
        return parse(agent, self.versions.get(name_of(agent), 0))

    def actor_shape(self) -> Shape:
        settings = self.hyperparameters
        moves = [settings.move_width, settings.move_width // 2] if settings.features else []
        return self.shape or Shape([settings.width] * settings.depth, moves)


def name_of(agent: Any) -> str:
    if isinstance(agent, str | os.PathLike):
        return os.fspath(agent).strip()
    return f"<{getattr(agent, '__name__', type(agent).__name__)}>"


def read_network_spec(text: str) -> re.Match[str]:
    if not (match := _NETWORK_SPEC.fullmatch(text.strip())):
        raise ValueError(f"Give the network as my_net.py:Net or package.module:Net, not {text!r:.60}.")
    return match


def make_config(game: Game, given: Mapping[str, Any]) -> Config:
    """`given` holds the arguments of `train` that were not left out."""
    options = make_variant(game, given.get("options", {})).options
    asked = checked_fields(Hyperparameters, given.get("hyperparameters", {}))
    if given.get("imitate") and "init" not in given and heuristic_of(game) is None:
        raise ValueError(f"{game.name} has no heuristic to imitate.")
    specs = {name_of(agent): parse(agent) for agent in ("heuristic", *given.get("opponents", ()))}
    slow, shape = not all(spec.is_quick for spec in specs.values()), None
    if "init" in given:
        specs[name_of(given["init"])] = spec = parse(given["init"])
        policy = starting_policy(spec, game)
        if not given.get("imitate") and "network" not in given:
            shape, asked = _following(copyable_network(policy, game, spec.label), game, asked)
    given = {**given, **_numbers(given), "hyperparameters": asked}
    versions = {name: int(spec.version.rpartition("-v")[2]) for name, spec in specs.items() if spec.version}
    settings = default_hyperparameters(game, given, pays_points=options["reward"] == "points", slow=slow)
    usual = Config(game=game.id, encoding="", options=options, seed=resolve_seed(None), hyperparameters=settings)
    config = _updated(replace(usual, shape=shape, versions=versions), game, given)
    _check_together(config, game, asked)
    return config


def _following(network: Network, game: Game, asked: dict[str, Any]) -> tuple[Shape, dict[str, Any]]:
    """The shape and the hyperparameters that a network to start from settles."""
    hidden, move_hidden = network.hidden_sizes
    shared = not network.features and asked.get("share_weights", True) and is_symmetric(game, network.layers)
    own = {"features": bool(network.features), "share_weights": shared}
    own |= {"width": min(max([4, *hidden]), 1024), "depth": min(max(len(hidden), 1), 6)}
    own |= {"move_width": min(max(move_hidden[0], 4), 1024)} if move_hidden else {}
    for name in own.keys() & asked.keys():
        if own[name] != asked[name]:
            raise ValueError(
                f"The policy to start from has {name}={own[name]}, not {asked[name]}. Leave that out, or add "
                "--imitate 1M, which teaches its moves to a network of any shape."
            )
    activation: Any = network.activation
    return Shape(hidden, move_hidden, activation), asked | own


def _check_together(config: Config, game: Game, asked: Mapping[str, Any]) -> None:
    settings, variant = config.hyperparameters, make_variant(game, config.options)
    if config.network and (clashes := sorted(_SHAPE & asked.keys() - {"width"})):
        raise ValueError(f"{clashes[0]} shapes our own networks, so leave it out beside --network.")
    if settings.features:
        features_of(game)
    if asked.get("hand_points") and (len(set(variant.sides)) != 2 or not variant.options.get("target")):
        raise ValueError("hand_points is for a match to a target between two sides.")
    if settings.prioritise and len(config.opponents) < 2:
        raise ValueError("prioritise chooses among the opponents that you name, so name two or more.")
    if config.opponents and settings.all_seats == 1:
        raise ValueError("With all_seats=1 the learner would never meet its opponents. Give a share below 1.")


def continue_config(stored: Config, game: Game, given: Mapping[str, Any]) -> Config:
    """The stored config, with a new budget if one is asked for. Whatever else is asked for must agree with it."""
    if stored.game != game.id:
        raise ValueError(f"it trains {stored.game:.60}, not {game.id}")
    # A folder may come from somebody else, so what it says is never run as code.
    if "opponents" not in given and any(name[:1] == "<" or parse(name).runs_code for name in stored.opponents):
        raise ValueError(f"its opponents are programs, so name them again: {stored.opponents!s:.200}")
    if stored.network and "network" not in given:
        raise ValueError(f"its network is a program, so name it again: {stored.network!r:.200}")
    config = _updated(stored, game, given)
    old, new = ({**asdict(each), **each.options, **asdict(each.hyperparameters)} for each in (stored, config))
    for name, value in new.items():
        if name not in (*_MAY_CHANGE, "options", "hyperparameters") and old.get(name, value) != value:
            raise ValueError(f"it has {name}={old[name]!r:.200}, not {value!r:.200}")
    return config


def _numbers(given: Mapping[str, Any]) -> dict[str, Any]:
    return checked_fields(Config, {name: given[name] for name in (*_MAY_CHANGE, "imitate") if name in given})


def _updated(config: Config, game: Game, given: Mapping[str, Any]) -> Config:
    if "steps" in given and "minutes" in given:
        raise ValueError("Give steps or minutes, not both.")
    changes: dict[str, Any] = _numbers(given) | {
        name: name_of(given[name]) for name in ("init", "network") if name in given
    }
    if "steps" in given or "minutes" in given:
        changes = {"steps": None, "minutes": None} | changes
    if isinstance(opponents := given.get("opponents"), Mapping):
        changes |= checked_fields(Config, {"weights": list(opponents.values())})
    settings = checked_fields(Hyperparameters, given.get("hyperparameters", {}))
    changes |= {
        "encoding": encoding_of(game),
        "options": make_variant(game, {**config.options, **given.get("options", {})}).options,
        "seed": resolve_seed(given.get("seed", config.seed)),
        "opponents": [name_of(agent) for agent in opponents or config.opponents],
        "hyperparameters": Hyperparameters(**asdict(config.hyperparameters) | settings),
    }
    return Config(**asdict(config) | changes)

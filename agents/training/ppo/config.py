"""What a training run was asked to do, checked, and kept in its checkpoint."""

import re
from collections.abc import Mapping
from typing import Annotated, Any, Literal

import msgspec
from msgspec.structs import asdict, replace

from cardzoo.agents.arena.compiled_play import heuristic_of
from cardzoo.agents.loading import AgentSpec, check_unchanged, parse, source_checksum
from cardzoo.agents.players.network.agent import NetworkAgent, PolicyAgent
from cardzoo.agents.players.network.network import Network, encoding_of
from cardzoo.agents.training.ppo.recipes import Hyperparameters, checked_fields, choose_recipe, settings_of, within
from cardzoo.envs.core.seeds import resolve_seed
from cardzoo.envs.kit import Game
from cardzoo.envs.registry import make_variant, source_of
from cardzoo.envs.util.run_folder import RunFolder

SHAPE = ("features", "width", "depth", "move_width")  # The hyperparameters of our own actors.
TEACH_IT = "Add --imitate 1M, which teaches its moves to the new network."
_Sizes = Annotated[list[Annotated[int, within(1, 8192)]], msgspec.Meta(max_length=32)]
BUDGET = ("steps", "minutes", "keep_every")  # These may change in a run that is resumed.
_NETWORK_SPEC = re.compile(r"(?P<source>.+?\.py|[\w.]+):(?P<name>\w+)(?::(?P<keywords>.*))?")

Given = Mapping[str, Any]  # The arguments of `train` that were not left out.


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
    recipe: str
    hyperparameters: Hyperparameters
    opponents: list[str] = []  # Without any, the recipe says who plays.
    weights: list[Annotated[float, within(0, 10**12)]] = []  # Of the opponents, unless they are all alike.
    imitate: Annotated[int, within(0, 10**12)] = 0
    steps: Annotated[int, within(1, 10**12)] | None = 10_000_000
    minutes: Annotated[float, within(0.001, 10**6)] | None = None
    keep_every: Annotated[int, within(1, 10**12)] | None = None
    init: str | None = None
    shape: Shape | None = None  # That of `init`, if its weights were copied.
    network: str | None = None  # A user's.
    versions: dict[
        str, str | int
    ] = {}  # What each bare name of a built-in agent meant. Where none is stored, it is -v0.
    checksums: dict[str, str | None] = {}  # Of the files of the game, the network and each agent.
    share_weights: bool = False  # Only in a run that began in format 1 or 2.

    def __post_init__(self) -> None:
        if self.weights and (len(self.weights) != len(self.opponents) or not any(self.weights)):
            raise ValueError("Give one weight for each opponent, with at least one above 0.")

    def done(self, row: Mapping[str, Any]) -> float:
        """The share of the budget that is spent at a row of the log."""
        return row["steps"] / self.steps if self.steps else row["seconds"] / (60 * (self.minutes or 1))

    def spec(self, agent: Any) -> AgentSpec:
        return parse(agent, self.versions.get(_text_of(agent), 0))

    def actor_shape(self) -> Shape:
        settings = self.hyperparameters
        moves = [settings.move_width, settings.move_width // 2] if settings.features else []
        return self.shape or Shape([settings.width] * settings.depth, moves)


def _text_of(agent: Any) -> str:
    """What a config keeps of an agent. One that was given as an object stands in angle brackets."""
    return (spec := parse(agent)).text or f"<{spec.label}>"


def read_network_spec(text: str) -> re.Match[str]:
    if not (match := _NETWORK_SPEC.fullmatch(text.strip())):
        raise ValueError(f"Give the network as my_net.py:Net or package.module:Net, not {text!r:.60}.")
    return match


def new_config(game: Game, given: Given) -> Config:
    variant, opponents = make_variant(game, given.get("options", {})), given.get("opponents", ())
    asked, given = checked_fields(Hyperparameters, given.get("hyperparameters", {})), {**given, **_numbers(given)}
    specs = [parse(agent) for agent in ("random", "heuristic", *opponents)]
    recipe, shape = choose_recipe(game, given), None
    settings = settings_of(recipe, variant, given, slow_opponents=not all(spec.is_quick for spec in specs))
    if "init" in given:
        specs.append(spec := parse(given["init"]))
        policy = starting_policy(spec, game)
        if not given.get("imitate") and "network" not in given:
            shape, settled = _shape_of(copyable_network(policy, game, spec.label), asked)
            settings |= settled
    elif given.get("imitate") and heuristic_of(game) is None:
        raise ValueError(f"{game.id} has no heuristic to imitate. Name a policy with --init.")
    config = Config(
        game=game.id,
        encoding="",
        options=variant.options,
        seed=resolve_seed(None),
        recipe=recipe,
        hyperparameters=Hyperparameters(**settings | asked),
        shape=shape,
        versions={spec.label: spec.version for spec in specs if spec.version},
    )
    config = _updated(config, game, given)
    _check_together(config, game, asked)
    return replace(config, checksums=_checksums_of(config, game))


def resumed_config(stored: Config, game: Game, given: Given, folder: RunFolder) -> Config:
    """The stored config, with a new budget if one is given. Whatever else is given must agree with it."""
    folder.check_same({"game": stored.game}, {"game": game.id})
    # A folder may come from somebody else, so what it says is never run as code.
    if "opponents" not in given and any(name[:1] == "<" or parse(name).runs_code for name in stored.opponents):
        raise folder.refusal(f"its opponents are programs: {stored.opponents!s:.200}", "Name them again.")
    if stored.network and "network" not in given:
        raise folder.refusal(f"its network is a program: {stored.network!r:.200}", "Name it again.")
    config = _updated(stored, game, given)
    folder.check_same(msgspec.to_builtins(stored), msgspec.to_builtins(config), BUDGET)
    return replace(config, checksums=stored.checksums or _checksums_of(config, game))  # Older formats have none.


def with_settings(config: Config, game: Game, values: Given) -> Config:
    """The same run, but for some hyperparameters."""
    settings = asdict(config.hyperparameters)
    if config.shape:
        _check_shape({name: settings[name] for name in SHAPE}, values)
    config = replace(config, hyperparameters=Hyperparameters(**settings | dict(values)))
    _check_together(config, game, values)
    return config


def check_files(config: Config, game: Game, needs_init: bool = True) -> None:
    """Refuse a run if a file that it will load is not what it was when the run began."""
    for name, checksum in _checksums_of(config, game).items():
        if needs_init or name != config.init or name in config.opponents:
            check_unchanged(name, config.checksums.get(name), checksum)


def _checksums_of(config: Config, game: Game) -> dict[str, str | None]:
    """Of the files that the run names, as they are now. None of them is run. An object has no checksum."""
    sources = {game.id: source_of(game)}
    if config.network and config.network[0] != "<":
        sources[config.network] = read_network_spec(config.network)["source"]
    names = [name for name in (*config.opponents, config.init) if name and name[0] != "<"]
    checksums = {name: source_checksum(source) for name, source in sources.items()}
    return checksums | {name: config.spec(name).checksum() for name in names}


def starting_policy(spec: AgentSpec, game: Game) -> NetworkAgent:
    if spec.runs_code or not isinstance(agent := spec.make(), NetworkAgent):
        raise ValueError(f"--init takes a policy, such as ppo or run/policy.npz, not {spec.label:.60}.")
    agent.check_game(game)
    return agent


def copyable_network(policy: NetworkAgent, game: Game, name: str) -> Network:
    if not isinstance(policy, PolicyAgent):
        raise ValueError(f"The weights of {name} fit only the --network that made it. Name that. Or: {TEACH_IT}")
    if (network := policy.network_for(game)).normalisation is not None:
        raise ValueError(f"{name} normalises its inputs, and the trainer's networks do not. {TEACH_IT}")
    return network


def _shape_of(network: Network, asked: Given) -> tuple[Shape, dict[str, Any]]:
    """The shape of a network to start from, and the hyperparameters that it settles."""
    hidden, move_hidden = network.hidden_sizes
    own = {"features": bool(network.features), "width": min(max([4, *hidden]), 1024)}
    own |= {"depth": min(max(len(hidden), 1), 6)}
    own |= {"move_width": min(max(move_hidden[0], 4), 1024)} if move_hidden else {}
    _check_shape(own, asked)
    activation: Any = network.activation
    return Shape(hidden, move_hidden, activation), own


def _check_shape(own: Given, asked: Given) -> None:
    for name in own.keys() & asked.keys():
        if own[name] != asked[name]:
            raise ValueError(f"The policy to start from has {name}={own[name]}, not {asked[name]}. {TEACH_IT}")


def _check_together(config: Config, game: Game, asked: Given) -> None:
    """Refuse hyperparameters that were asked for, and could have no effect in this run."""
    settings, variant = config.hyperparameters, make_variant(game, config.options)
    if config.network and (clashes := sorted((asked.keys() & SHAPE) - {"width"})):
        raise ValueError(f"{clashes[0]} shapes our own networks, so leave it out beside --network.")
    if asked.get("patience") and not (settings.features or config.network):
        raise ValueError("Our network on the observation has no patience. Leave it out, or give features=true.")
    if asked.get("hand_points") and (len(set(variant.sides)) != 2 or not variant.options.get("target")):
        raise ValueError("hand_points is for a match to a target between two sides.")
    if settings.prioritise and len(config.opponents) < 2:
        raise ValueError("prioritise chooses among the opponents that you name, so name two or more.")
    if config.opponents and settings.all_seats == 1:
        raise ValueError("With all_seats=1 the learner would never meet its opponents. Give a share below 1.")


def _numbers(given: Given) -> dict[str, Any]:
    return checked_fields(Config, {name: given[name] for name in (*BUDGET, "imitate") if name in given})


def _updated(config: Config, game: Game, given: Given) -> Config:
    if "steps" in given and "minutes" in given:
        raise ValueError("Give steps or minutes, not both.")
    changes: dict[str, Any] = {"steps": None, "minutes": None} if given.keys() & {"steps", "minutes"} else {}
    changes |= _numbers(given) | ({"init": _text_of(given["init"])} if "init" in given else {})
    if isinstance(network := given.get("network"), str):
        changes["network"] = network.strip()
    elif network is not None:
        changes["network"] = f"<{getattr(network, '__name__', type(network).__name__)}>"
    if isinstance(opponents := given.get("opponents"), Mapping):
        changes |= checked_fields(Config, {"weights": list(opponents.values())})
    settings = checked_fields(Hyperparameters, given.get("hyperparameters", {}))
    changes |= {
        "encoding": encoding_of(game),
        "options": make_variant(game, {**config.options, **given.get("options", {})}).options,
        "seed": resolve_seed(given.get("seed", config.seed)),
        "recipe": choose_recipe(game, given) if "recipe" in given else config.recipe,
        "opponents": list(map(_text_of, opponents)) if opponents else config.opponents,
        "hyperparameters": Hyperparameters(**asdict(config.hyperparameters) | settings),
    }
    return Config(**asdict(config) | changes)

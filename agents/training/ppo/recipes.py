"""The hyperparameters of training, and the three recipes that give them values. docs/recipes.md explains both."""

import itertools
from collections.abc import Mapping
from typing import Annotated, Any, get_args

import msgspec
import numpy as np
from msgspec.structs import asdict

from cardzoo.envs.core.variant import Variant
from cardzoo.envs.kit import Game
from cardzoo.envs.kit.family import lineage
from cardzoo.envs.util.names import unknown

_MOST_ROLLOUT_STEPS = 2**19
_WORDS = {int: "a whole number", float: "a number", bool: "True or False"}


def within(low: float, high: float) -> msgspec.Meta:
    return msgspec.Meta(ge=low, le=high, description=f"from {low} to {high}")


class Hyperparameters(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """Those with a default are the same in every recipe."""

    # Who plays.
    all_seats: Annotated[float, within(0, 1)]
    self_play: Annotated[float, within(0, 1)] = 0.25
    pool_size: Annotated[int, within(1, 32)]
    prioritise: Annotated[float, within(0, 10)] = 0.0
    # What the learner is paid.
    win_weight: Annotated[float, within(0, 100)] = 1.0
    points_weight: Annotated[float, within(0, 100)] = 0.0
    hand_points: Annotated[float, within(0, 10**6)] = 0.0
    single_hands: bool = False
    step_cost: Annotated[float, within(0, 1)] = 0.0
    # How it learns.
    num_envs: Annotated[int, within(2, 65536)]
    n_steps: Annotated[int, within(1, 4096)]
    batch_size: Annotated[int, within(2, _MOST_ROLLOUT_STEPS)]
    n_epochs: Annotated[int, within(1, 100)] = 1
    learning_rate: Annotated[float, within(1e-8, 1)]
    warmup_steps: Annotated[int, within(0, 10**12)] = 0
    muon: bool
    ent_coef: Annotated[float, within(0, 10)]
    ent_decay: Annotated[float, within(0, 1)]
    magnet_coef: Annotated[float, within(0, 100)]
    vf_coef: Annotated[float, within(0, 100)] = 0.5
    gamma: Annotated[float, within(0, 1)] = 1.0
    gae_lambda: Annotated[float, within(0, 1)]
    clip_range: Annotated[float, within(0.001, 10)] = 0.2
    # The networks.
    features: bool = True
    width: Annotated[int, within(4, 1024)]
    depth: Annotated[int, within(1, 6)]
    move_width: Annotated[int, within(4, 1024)]
    critic_width: Annotated[int, within(2, 1024)]
    bfloat16: bool = True
    # Rounds, and the saved policy.
    round_rollouts: Annotated[int, within(1, 10_000)]
    score_deals: Annotated[int, within(1, 100_000)]
    greedy: bool
    patience: Annotated[int, within(0, 10**6)] = 0

    def __post_init__(self) -> None:
        if (rollout := self.num_envs * self.n_steps) > _MOST_ROLLOUT_STEPS:
            raise ValueError(f"num_envs times n_steps is at most {_MOST_ROLLOUT_STEPS}, not {rollout}.")
        if not self.win_weight and not self.points_weight:
            raise ValueError("With win_weight and points_weight both 0 there is nothing to learn. Raise one.")


RECIPES = {
    # The learner holds every seat. This makes the strongest players.
    "self-play": Hyperparameters(
        all_seats=1.0,
        pool_size=1,
        num_envs=2048,
        n_steps=16,
        batch_size=4096,
        learning_rate=2e-3,
        muon=True,
        ent_coef=0.03,
        ent_decay=0.8,
        magnet_coef=0.0,
        gae_lambda=0.7,
        width=128,
        depth=1,
        move_width=128,
        critic_width=128,
        round_rollouts=32,
        score_deals=100,
        greedy=True,
    ),
    # Magnetic mirror descent, for games that call for bluffing. Under a weaker magnet Kuhn poker goes round in circles.
    "equilibrium": Hyperparameters(
        all_seats=1.0,
        pool_size=1,
        num_envs=1024,
        n_steps=8,
        batch_size=2048,
        learning_rate=1e-3,
        muon=False,
        ent_coef=0.1,
        ent_decay=1.0,
        magnet_coef=1.0,
        gae_lambda=0.9,
        width=64,
        depth=2,
        move_width=64,
        critic_width=32,
        round_rollouts=16,
        score_deals=250,
        greedy=False,
    ),
    # The learner holds one side, against the heuristic and its own earlier policies.
    "past-selves": Hyperparameters(
        all_seats=0.0,
        pool_size=8,
        num_envs=1024,
        n_steps=32,
        batch_size=2048,
        learning_rate=1e-3,
        muon=False,
        ent_coef=0.01,
        ent_decay=0.0,
        magnet_coef=0.0,
        gae_lambda=0.7,
        width=256,
        depth=2,
        move_width=128,
        critic_width=128,
        round_rollouts=32,
        score_deals=250,
        greedy=True,
    ),
}
# What each recipe changes in one of our games and its variants. In version 0 of 3UP 3DOWN, a free learner would stall.
IN_GAMES: dict[str, dict[str, dict[str, Any]]] = {
    "self-play": {
        "belote": {"win_weight": 0.6, "hand_points": 100.0, "single_hands": True},
        "crazy_eights": {"num_envs": 1024, "n_steps": 32},  # With shorter rollouts it is slow to start learning.
        "dominoes": {"hand_points": 40.0, "single_hands": True},
        "partnership_dominoes": {"hand_points": 40.0, "single_hands": True},
        "three_up_three_down": {"gae_lambda": 0.8},
        "three_up_three_down-v0": {"step_cost": 0.002, "patience": 500},
    },
    "equilibrium": {"three_up_three_down-v0": {"step_cost": 0.002}},
    "past-selves": {
        "belote": {"win_weight": 0.0, "points_weight": 0.006, "single_hands": True, "learning_rate": 2.5e-3},
        "crazy_eights": {"learning_rate": 4e-3, "gae_lambda": 0.4, "width": 160, "score_deals": 1000},
        "dominoes": {"win_weight": 0.0, "points_weight": 0.04, "single_hands": True},
        "pec": {"width": 64},
        "three_up_three_down": {"gae_lambda": 0.8, "width": 192},
        "three_up_three_down-v0": {"step_cost": 0.005, "patience": 500},
    },
}
# Search and users' bots are far slower than the learner, so each of their moves is made to count for more.
AGAINST_SLOW_OPPONENTS = {"num_envs": 128, "n_steps": 32, "batch_size": 512, "n_epochs": 3, "score_deals": 25}
# A user's network is far slower than ours, so the same holds for its own moves.
FOR_A_USERS_NETWORK = {"num_envs": 256, "n_steps": 16, "batch_size": 256, "round_rollouts": 16, "learning_rate": 1e-3}
FOR_A_USERS_NETWORK |= {"score_deals": 50}

# A copied policy is disturbed as little as may be: its rate is cut to this share, after a warm-up of at most so long.
_FINE_TUNING, _WARMUP_STEPS = 0.2, 2**18
# With reward=points. In any other game a point is worth 0.02.
_POINTS_WEIGHTS = {"belote": 0.006, "dominoes": 0.04}


def choose_recipe(game: Game, given: Mapping[str, Any]) -> str:
    """`given` holds the arguments of `train`. Other games than ours may call for bluffing, and so for mixed play."""
    if "recipe" not in given:
        return "self-play" if "opponents" in given or _tuned_as(game) else "equilibrium"
    if (name := str(given["recipe"]).strip().lower().replace("_", "-")) not in RECIPES:
        raise unknown("recipe", given["recipe"], RECIPES)
    return name


def settings_of(recipe: str, variant: Variant, given: Mapping[str, Any], slow_opponents: bool) -> dict[str, Any]:
    """A recipe's values for a run. They never depend on the hyperparameters that the user sets."""
    settings, tuned = asdict(RECIPES[recipe]), _tuned_as(variant.game)
    settings["features"] = variant.game.features.declared and "network" not in given
    if tuned:
        settings |= IN_GAMES[recipe].get(tuned.name, {}) | IN_GAMES[recipe].get(tuned.id, {})
    if "target" in given.get("options", {}) or "target" not in variant.options:
        settings["single_hands"] = False
    if len(set(variant.sides)) != 2:
        settings["hand_points"] = 0.0
    if variant.options["reward"] == "points":
        weight = _POINTS_WEIGHTS.get(tuned.name if tuned else "", 0.02)
        settings |= {"win_weight": 0.0, "hand_points": 0.0, "points_weight": weight}
    if "opponents" in given:
        settings |= {"all_seats": 0.0} | (AGAINST_SLOW_OPPONENTS if slow_opponents else {})
    if "network" in given:
        settings |= FOR_A_USERS_NETWORK
    if "init" in given and not given.get("imitate"):
        settings["learning_rate"] = round(settings["learning_rate"] * _FINE_TUNING, 9)
        settings["warmup_steps"] = min(_WARMUP_STEPS, given.get("steps", 10**12) // 4)
    return settings


def _tuned_as(game: Game) -> Game | None:
    """The game of ours that this game is, or is a variant of. The small games do not count as variants."""
    for each in itertools.takewhile(lambda each: not each.small, lineage(game)):
        if each.built_in and each.name == lineage(game)[-1].name:
            return each
    return None


def checked_fields(struct: type[msgspec.Struct], given: Mapping[str, Any]) -> dict[str, Any]:
    """Values for some fields of a struct. An error gives the whole range, where msgspec's names only one end."""
    kinds, values = struct.__annotations__, {}
    for name, value in given.items():
        if name not in kinds:
            raise unknown("hyperparameter", name, kinds)
        try:
            values[name] = msgspec.convert(msgspec.to_builtins(value, enc_hook=np.generic.item), kinds[name])
        except (msgspec.ValidationError, TypeError):
            raise ValueError(f"{name} must be {_in_words(kinds[name])}, not {value!r:.60}.") from None
    return values


def _in_words(kind: Any) -> str:
    parts = " ".join(map(_in_words, get_args(kind))).strip()
    return parts or getattr(kind, "description", None) or _WORDS.get(kind, "")

"""The hyperparameters of training, and their defaults for each game."""

from collections.abc import Mapping
from typing import Annotated, Any, get_args

import msgspec
import numpy as np

from cardzoo.envs.kit import Game
from cardzoo.envs.util.names import unknown

_MOST_ROLLOUT_STEPS = 2**19
_WORDS = {int: "a whole number", float: "a number", bool: "True or False"}


def within(low: float, high: float) -> msgspec.Meta:
    return msgspec.Meta(ge=low, le=high, description=f"from {low} to {high}")


class Hyperparameters(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """docs/training.md explains each. A stored run gets the default of one that it lacks, so that must do nothing."""

    num_envs: Annotated[int, within(2, 65536)] = 1024
    n_steps: Annotated[int, within(1, 4096)] = 32
    batch_size: Annotated[int, within(2, _MOST_ROLLOUT_STEPS)] = 2048
    n_epochs: Annotated[int, within(1, 100)] = 1
    learning_rate: Annotated[float, within(1e-8, 1)] = 1e-3
    ent_coef: Annotated[float, within(0, 10)] = 0.01
    vf_coef: Annotated[float, within(0, 100)] = 0.5
    gamma: Annotated[float, within(0, 1)] = 1.0
    gae_lambda: Annotated[float, within(0, 1)] = 0.7
    clip_range: Annotated[float, within(0.001, 10)] = 0.2
    width: Annotated[int, within(4, 1024)] = 256
    depth: Annotated[int, within(1, 6)] = 2
    share_weights: bool = True
    win_weight: Annotated[float, within(0, 100)] = 1.0
    points_weight: Annotated[float, within(0, 100)] = 0.0
    step_cost: Annotated[float, within(0, 1)] = 0.0
    single_hands: bool = True
    self_play: Annotated[float, within(0, 1)] = 0.25
    pool_size: Annotated[int, within(1, 32)] = 8
    round_rollouts: Annotated[int, within(1, 10_000)] = 32
    score_deals: Annotated[int, within(1, 100_000)] = 250
    greedy: bool = True
    bfloat16: bool = True
    all_seats: Annotated[float, within(0, 1)] = 0.0
    magnet_coef: Annotated[float, within(0, 100)] = 0.0
    ent_decay: Annotated[float, within(0, 1)] = 0.0
    prioritise: Annotated[float, within(0, 10)] = 0.0
    warmup_steps: Annotated[int, within(0, 10**12)] = 0
    features: bool = False
    move_width: Annotated[int, within(4, 1024)] = 128
    critic_width: Annotated[int, within(0, 1024)] = 0
    hand_points: Annotated[float, within(0, 10**6)] = 0.0
    muon: bool = False
    patience: Annotated[int, within(0, 10**6)] = 0

    def __post_init__(self) -> None:
        if (rollout := self.num_envs * self.n_steps) > _MOST_ROLLOUT_STEPS:
            raise ValueError(f"num_envs times n_steps is at most {_MOST_ROLLOUT_STEPS}, not {rollout}.")
        if self.patience and not self.features:
            raise ValueError("patience needs features=true.")
        if not self.win_weight and not self.points_weight:
            raise ValueError("With win_weight and points_weight both 0 there is nothing to learn. Raise one.")


_TUNED: dict[str, dict[str, Any]] = {
    "belote-v0": {"win_weight": 0.0, "points_weight": 0.006, "learning_rate": 2.5e-3},
    "crazy_eights-v0": {"learning_rate": 4e-3, "gae_lambda": 0.4, "width": 160, "score_deals": 1000},
    "dominoes-v0": {"win_weight": 0.0, "points_weight": 0.04},
    "pec-v0": {"width": 64},
    "three_up_three_down-v0": {"gae_lambda": 0.8, "width": 192, "step_cost": 0.005},
}
# With `features`. These made `ppo-v1`.
_ON_FEATURES = {"features": True, "all_seats": 1.0, "width": 128, "depth": 1, "critic_width": 128, "muon": True}
_ON_FEATURES |= {"learning_rate": 2e-3, "ent_coef": 0.03, "ent_decay": 0.8, "score_deals": 100, "batch_size": 4096}
_ON_FEATURES |= {"pool_size": 1}
_TUNED_ON_FEATURES: dict[str, dict[str, Any]] = {
    "belote-v0": {"win_weight": 0.6, "hand_points": 100.0},
    "dominoes-v0": {"hand_points": 40.0},
    "three_up_three_down-v0": {"gae_lambda": 0.8, "step_cost": 0.002, "patience": 500},
}
# With `all_seats`. Under a weaker magnet Kuhn poker goes round in circles.
_TOWARDS_EQUILIBRIUM = {"magnet_coef": 1.0, "ent_coef": 0.1, "ent_decay": 1.0, "greedy": False, "pool_size": 1}
# Another game may call for bluffing, which takes mixed play, and may have no heuristic worth meeting.
_ALL_SEATS_IN_OTHER_GAMES = {"all_seats": 1.0, "width": 64, "n_steps": 8, "round_rollouts": 16, "gae_lambda": 0.9}
_PAST_SELVES_IN_OTHER_GAMES = {"greedy": False, "ent_coef": 0.1, "self_play": 0.9, "n_steps": 8, "round_rollouts": 4}
# Search and users' bots are far slower than the learner, so each of their moves is made to count for more.
_AGAINST_SLOW_OPPONENTS = {"num_envs": 128, "batch_size": 512, "n_epochs": 3, "score_deals": 25}
# A user's network is far slower than ours, so the same holds for its own moves.
_FOR_A_USERS_NETWORK = {"num_envs": 256, "n_steps": 16, "batch_size": 256, "round_rollouts": 16, "learning_rate": 1e-3}
_FOR_A_USERS_NETWORK |= {"score_deals": 50}
# A short run needs more updates than large minibatches leave it. With too few it can end below random play.
_SHORT_RUN, _FOR_A_SHORT_RUN = 2_000_000, {"num_envs": 256, "batch_size": 512}
_USUAL_POINTS_WEIGHT = 0.02
_WARMUP_STEPS, _FINE_TUNING = 2**18, 0.2


def default_hyperparameters(game: Game, given: Mapping[str, Any], *, pays_points: bool, slow: bool) -> Hyperparameters:
    """`given` holds the arguments that `train` got. Some hyperparameters change the others' defaults."""
    asked, tuned = given.get("hyperparameters", {}), _TUNED.get(game.id)
    if asked.get("features"):
        tuned = _ON_FEATURES | _TUNED_ON_FEATURES.get((game.parent or game).id, {})
        tuned |= {"all_seats": 0.0} if "opponents" in given else {}
    elif tuned is None and "opponents" not in given:
        meets_past_selves = asked.keys() & {"self_play", "pool_size"} or asked.get("all_seats") == 0
        tuned = _PAST_SELVES_IN_OTHER_GAMES if meets_past_selves else _ALL_SEATS_IN_OTHER_GAMES
    tuned = dict(tuned or {})
    if (tuned | asked).get("all_seats") and not asked.get("features"):
        tuned |= _TOWARDS_EQUILIBRIUM
    if game.id in _TUNED and given.get("steps", _SHORT_RUN) < _SHORT_RUN and not asked.get("features"):
        tuned |= _FOR_A_SHORT_RUN
    if slow:
        tuned |= _AGAINST_SLOW_OPPONENTS
    if "network" in given:
        tuned |= _FOR_A_USERS_NETWORK
    if "init" in given and not given.get("imitate"):
        rate = _FINE_TUNING * Hyperparameters(**tuned).learning_rate
        tuned |= {"learning_rate": rate, "warmup_steps": min(_WARMUP_STEPS, given.get("steps", 10**12) // 4)}
    if pays_points:
        tuned = {"points_weight": _USUAL_POINTS_WEIGHT, **tuned, "win_weight": 0.0, "hand_points": 0.0}
    return Hyperparameters(**tuned, single_hands="target" not in given.get("options", {}))


def checked_fields(struct: type[msgspec.Struct], given: Mapping[str, Any]) -> dict[str, Any]:
    """Values for some fields of a struct. An error gives the whole range, where msgspec's names only one end."""
    kinds, values = struct.__annotations__, {}
    for name, value in given.items():
        if name not in kinds:
            raise unknown("hyperparameter", name, kinds)
        try:
            values[name] = msgspec.convert(_plain(value), kinds[name])
        except msgspec.ValidationError:
            raise ValueError(f"{name} must be {_in_words(kinds[name])}, not {value!r:.60}.") from None
    return values


def _plain(value: Any) -> Any:
    return (
        list(map(_plain, value))
        if isinstance(value, list)
        else value.item()
        if isinstance(value, np.generic)
        else value
    )


def _in_words(kind: Any) -> str:
    parts = " ".join(map(_in_words, get_args(kind))).strip()
    return parts or getattr(kind, "description", None) or _WORDS.get(kind, "")

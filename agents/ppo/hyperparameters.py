"""The hyperparameters of training, and their defaults for each game."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from cardzoo.agents.spec import parse
from cardzoo.envs.kit import Flag, Integer, Option
from cardzoo.envs.util.names import unknown


@dataclass(frozen=True)
class Real(Option):
    low: float
    high: float

    @property
    def values(self) -> str:
        return f"a number from {self.low:g} to {self.high:g}"

    def clean(self, value: Any) -> float:
        is_number = isinstance(value, int | float | np.integer | np.floating) and not isinstance(value, bool)
        if is_number and self.low <= value <= self.high:
            return float(value)
        raise self.refusal(value)


_MOST_ROLLOUT_STEPS = 2**19

HYPERPARAMETERS: tuple[Option, ...] = (
    Integer("num_envs", 1024, "Games played at once.", 2, 65536),
    Integer("n_steps", 32, "Decisions in each game for one rollout.", 1, 4096),
    Integer("batch_size", 2048, "Decisions in one gradient step.", 2, _MOST_ROLLOUT_STEPS),
    Integer("n_epochs", 1, "Passes over each rollout.", 1, 100),
    Real("learning_rate", 1e-3, "The first rate. It falls in a straight line to zero.", 1e-8, 1),
    Real("ent_coef", 0.01, "The entropy bonus.", 0, 10),
    Real("vf_coef", 0.5, "The weight of the critic's loss.", 0, 100),
    Real("gamma", 1.0, "The discount.", 0, 1),
    Real("gae_lambda", 0.7, "How far advantages trust rewards over the critic.", 0, 1),
    Real("clip_range", 0.2, "PPO's limit on the change of a move's chance.", 0.001, 10),
    Integer("width", 256, "Units in each hidden layer.", 4, 1024),
    Integer("depth", 2, "Hidden layers.", 1, 6),
    Flag("share_weights", True, "Tie the weights of like suits and ranks, in Belote and Crazy Eights."),
    Real("win_weight", 1.0, "The reward for the win.", 0, 100),
    Real("points_weight", 0.0, "The reward for each point gained on the other sides.", 0, 100),
    Real("step_cost", 0.0, "The price of each decision. Where play can go round for ever, it stops stalling.", 0, 1),
    Flag("single_hands", True, "Train with `target=0`, unless the options give a target."),
    Real("self_play", 0.25, "The share of games against past selves. The heuristic plays the rest.", 0, 1),
    Integer("pool_size", 8, "How many past selves are kept, one from each round.", 1, 32),
    Integer("round_rollouts", 32, "Rollouts in a round, which ends in a checkpoint.", 1, 10_000),
    Integer("score_deals", 250, "Deals against each baseline after a round.", 1, 100_000),
    Flag("greedy", True, "Whether the saved policy plays its likeliest move."),
    Flag("bfloat16", True, "Multiply in bfloat16 if the processor has instructions for it."),
)

TUNED: dict[str, dict[str, Any]] = {
    "belote": {"win_weight": 0.0, "points_weight": 0.006, "learning_rate": 2.5e-3},
    "crazy_eights": {"learning_rate": 4e-3, "gae_lambda": 0.4, "width": 160, "score_deals": 1000},
    "dominoes": {"win_weight": 0.0, "points_weight": 0.04},
    "pec": {"width": 64},
    "three_up_three_down": {"gae_lambda": 0.8, "width": 192, "step_cost": 0.005},
}
# Another game may call for bluffing, which takes mixed play, and may have no heuristic worth meeting.
_SELF_PLAY_IN_OTHER_GAMES = {"greedy": False, "ent_coef": 0.1, "self_play": 0.9, "n_steps": 8, "round_rollouts": 4}
_USUAL_POINTS_WEIGHT = 0.02
# Search and users' bots are far slower than the learner, so each of their moves is made to count for more.
_AGAINST_SLOW_OPPONENTS = {"num_envs": 128, "batch_size": 512, "n_epochs": 3, "score_deals": 25}


def choose_hyperparameters(
    game: str, given: Mapping[str, Any], *, pays_points: bool = False, opponents: Sequence[str] = ()
) -> dict[str, Any]:
    """Every hyperparameter's checked value: the given one, or else the game's, or else the general default."""
    valid = {option.name: option for option in HYPERPARAMETERS}
    for name in given:
        if name not in valid:
            raise unknown("hyperparameter", name, valid)
    tuned = TUNED.get(game, {} if opponents else _SELF_PLAY_IN_OTHER_GAMES)
    if any(name.startswith("<") or not parse(name).is_quick for name in opponents):
        tuned = tuned | _AGAINST_SLOW_OPPONENTS
    if pays_points:
        tuned = {"points_weight": _USUAL_POINTS_WEIGHT, **tuned, "win_weight": 0.0}
    chosen = {name: option.clean({**tuned, **given}.get(name, option.default)) for name, option in valid.items()}
    rollout = chosen["num_envs"] * chosen["n_steps"]
    if rollout > _MOST_ROLLOUT_STEPS:
        raise ValueError(f"num_envs times n_steps is at most {_MOST_ROLLOUT_STEPS}, not {rollout}.")
    if not chosen["win_weight"] and not chosen["points_weight"]:
        raise ValueError("With win_weight and points_weight both 0 there is nothing to learn. Raise one.")
    return chosen

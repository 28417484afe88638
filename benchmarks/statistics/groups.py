"""Several training runs as one method, with intervals that cover the training seeds as well as the deals."""

import itertools
import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from cardzoo.benchmarks.statistics.checks import Ints
from cardzoo.benchmarks.statistics.fitting import Fit
from cardzoo.benchmarks.statistics.likelihood import CHI_SQUARE_95
from cardzoo.benchmarks.statistics.meetings import Meeting, Name, numbered, tally_of
from cardzoo.benchmarks.statistics.pairs import Estimate, student_half_width, student_quantile
from cardzoo.envs.core.drivers import Doubles

# Ratings that differ by less than this many Elo are a tie: the fit is no more exact.
_TIE = 1e-3
# Training goes badly more often than it goes unusually well, and a few runs cannot show by how much. So the mean's
# lower limit allows for a tail of bad runs as skewed as the exponential distribution.
_SKEWNESS = 2


@dataclass(frozen=True)
class GroupRating:
    """The mean and the interquartile mean of a method's ratings over training seeds, from the first entrant."""

    elo: Estimate
    iqm: Estimate


@dataclass(frozen=True)
class GroupLead:
    """One method's mean lead over another, and the chance that a run of it is the stronger of two."""

    elo: Estimate
    improvement: Estimate


def check_groups(entrants: Sequence[Name], groups: Mapping[str, Sequence[Name]]) -> None:
    group_of: dict[Name, str] = {}
    for group, runs in groups.items():
        for run in runs:
            if run not in entrants:
                raise ValueError(f"The group {group!r} holds {run!r}, which is no entrant.")
            if run in group_of:
                raise ValueError(f"{run!r} is in the group {group_of[run]!r} and in {group!r}. Put each run in one.")
            group_of[run] = group
        if len(runs) < 2:
            raise ValueError(
                f"The group {group!r} needs two or more runs to show how seeds differ, and has {list(runs)}. Leave a"
                " single entrant out of the groups."
            )


def rate_groups(
    entrants: Sequence[Name], meetings: Iterable[Meeting], sides: int, groups: Mapping[str, Sequence[Name]]
) -> tuple[dict[str, GroupRating], dict[tuple[str, str], GroupLead]]:
    """Each group's rating, and its lead over each later group. The other arguments are those of `lineup_ratings`."""
    check_groups(entrants, groups)
    if not groups:
        return {}, {}
    fit, numbers = Fit(tally_of(entrants, meetings, sides)), numbered(entrants)
    runs = {group: np.array([numbers[name] for name in names]) for group, names in groups.items()}
    return (
        {group: _rating(fit, own) for group, own in runs.items()},
        {(a, b): _lead(fit, runs[a], runs[b]) for a, b in itertools.combinations(runs, 2)},
    )


def _rating(fit: Fit, runs: Ints) -> GroupRating:
    ranked = runs[np.argsort(fit.elos[runs])]
    elos, cut = fit.elos[ranked], len(runs) // 4
    middle = ranked[cut : len(runs) - cut]
    mean, iqm = fit.estimates(np.array([_mean_of(fit, runs), _mean_of(fit, middle)]) - _mean_of(fit, np.array([0])))
    # Tukey and McLaughlin's interval for a trimmed mean, which is too narrow when a few middle runs lie close by luck.
    winsorised = np.clip(elos, elos[cut], elos[-1 - cut])
    error = math.sqrt(len(runs) * winsorised.var() / (len(middle) * (len(middle) - 1)))
    student = student_half_width(elos)
    trimmed = max(student_quantile(len(middle) - 1) * error, student)
    # Cornish and Fisher's term for the skewness of Student's statistic.
    for_bad_runs = _SKEWNESS * (2 * CHI_SQUARE_95 + 1) / 6 * float(elos.std(ddof=1)) / len(runs)
    return GroupRating(_widened(mean, student + for_bad_runs, student), _widened(iqm, trimmed, trimmed))


def _lead(fit: Fit, runs: Ints, others: Ints) -> GroupLead:
    both = np.concatenate([runs, others])
    from_their_mean = np.eye(len(fit.elos))[both] - _mean_of(fit, both)
    lead, *each = fit.estimates(np.vstack([_mean_of(fit, runs) - _mean_of(fit, others), from_their_mean]))
    by_seeds = student_half_width(fit.elos[runs], fit.elos[others])
    return GroupLead(_widened(lead, by_seeds, by_seeds), _improvement(each[: len(runs)], each[len(runs) :]))


def _improvement(runs: list[Estimate], others: list[Estimate]) -> Estimate:
    """Mann and Whitney's statistic: the part of all pairs of runs in which the first is ahead, with ties as half."""
    value, low, high = np.array([(run.value, run.low, run.high) for run in runs]).T[:, :, None]
    their_value, their_low, their_high = np.array([(run.value, run.low, run.high) for run in others]).T
    leads = value - their_value
    chance = float(np.mean(leads > _TIE) + np.mean(np.abs(leads) <= _TIE) / 2)
    # The deals leave the order of some pairs open.
    surely = np.mean(leads > np.hypot(value - low, their_high - their_value))
    possibly = np.mean(-leads < np.hypot(high - value, their_value - their_low))
    lowest, highest = _newcombe_limits(chance, len(runs), len(others))
    return Estimate(
        chance,
        max(chance - math.hypot(chance - lowest, chance - surely), 0.0),
        min(chance + math.hypot(highest - chance, possibly - chance), 1.0),
    )


def _newcombe_limits(chance: float, runs: int, others: int) -> tuple[float, float]:
    """The true chances that `chance` does not rule out. Like Wilson's interval, it stays open at 0 and at 1."""
    true = np.append(np.linspace(0, 1, 10_001), chance)
    shared_runs = ((runs + others) / 2 - 1) * ((1 - true) / (2 - true) + true / (1 + true))
    variance = true * (1 - true) * (1 + shared_runs) / (runs * others)
    kept = true[(true - chance) ** 2 <= CHI_SQUARE_95 * variance]
    return float(kept.min()), float(kept.max())


def _mean_of(fit: Fit, runs: Ints) -> Doubles:
    """The weights for the entrants that give the mean of `runs`."""
    return np.bincount(runs, minlength=len(fit.elos)) / len(runs)


def _widened(by_deals: Estimate, below: float, above: float) -> Estimate:
    """Adds the seeds' error to that of the deals. They are independent, so they add in squares."""
    value, low, high = by_deals.value, by_deals.low, by_deals.high
    return Estimate(value, value - math.hypot(value - low, below), value + math.hypot(high - value, above))

"""Empirical likelihood for the mean of a bounded outcome.

Both the intervals and the sequential test ask one question: which distribution of outcomes explains the counts best,
given that its mean is higher than the mean observed? The answer reweights each outcome by 1 / (slack + gap), where
`gap` is how far the outcome falls short of the best possible one. A large slack leaves the counts as they are, and a
small one moves weight to the top. The best outcome always takes part, seen or not, so a run of identical results
never passes for certainty.

Outcomes lie along axis 0 of every array; further axes are separate problems that are solved together.
"""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from cardzoo.envs.core.drivers import Doubles

# The count that stands for an outcome which is possible but was not seen.
UNSEEN = 1e-9
CHI_SQUARE_95 = 3.841458820694124

# Pure Pearson covers over 97% with 30 deals of strong luck. Twice this share dips under 93% for all-or-nothing deals.
_DEVIANCE_SHARE = 0.1
_LOG_SLACK_RANGE = (-60.0, 20.0)
_BISECTIONS = 36


def _reweight(gaps: Doubles, counts: Doubles, too_far: Callable[[Doubles], NDArray[np.bool_]]) -> Doubles:
    """The probabilities, on the way from the observed ones to the top outcome, at which `too_far` turns true."""
    lowest, highest = _LOG_SLACK_RANGE
    step = (highest - lowest) / 2
    log_slack = np.full(np.broadcast_shapes(gaps.shape, counts.shape)[1:], lowest + step)
    for _ in range(_BISECTIONS):
        weights = counts / (np.exp(log_slack) + gaps)
        weights /= weights.sum(axis=0)
        step /= 2
        log_slack += np.where(too_far(weights), step, -step)
    return weights


def most_favourable(gaps: Doubles, counts: Doubles) -> Doubles:
    """The outcomes' probabilities at the upper 95% limit of the mean. Counts are positive, and one gap is 0.

    A distribution is ruled out only when Pearson's test and the likelihood ratio test both reject it. With few upsets
    each alone is too quick in one direction: Pearson's towards the end of the scale, the likelihood ratio away from it.
    """
    total = counts.sum(axis=0)
    observed = counts / total

    def rejected(probabilities: Doubles) -> NDArray[np.bool_]:
        ratio = observed / probabilities
        pearson = (counts * ratio).sum(axis=0) - total
        deviance = 2 * (counts * np.log(ratio)).sum(axis=0)
        return np.minimum(pearson + _DEVIANCE_SHARE * (deviance - pearson), deviance) > CHI_SQUARE_95

    return _reweight(gaps, counts, rejected)


def score_limits(values: Doubles, counts: Doubles) -> Doubles:
    """The lower and upper 95% limits, as two rows, for each column of `counts` of the outcomes `values` in [0, 1]."""
    values = np.append(values, [0.0, 1.0])
    counts = np.vstack([counts, np.zeros((2, counts.shape[1]))]) + UNSEEN
    # The lower limit is the upper limit of the opponent's score.
    gaps = np.column_stack([values, 1 - values])
    return np.tensordot(values, most_favourable(gaps[:, :, None], counts[:, None, :]), axes=1)


def evidence_against(mean: float, values: Doubles, counts: Doubles) -> Doubles:
    """The log-likelihood lost by holding the mean at `mean`, for each column of `counts`.

    `values` is a vector of outcomes that includes 0 and 1, and all counts are positive.
    """
    observed = counts / counts.sum(axis=0)
    outcomes = values[:, None]
    upwards = (observed * outcomes).sum(axis=0) < mean
    gaps = np.where(upwards, 1 - outcomes, outcomes)
    mean_gap = np.where(upwards, 1 - mean, mean)
    held = _reweight(gaps, counts, lambda probabilities: (probabilities * gaps).sum(axis=0) < mean_gap)
    # The dual form is flat at the solution, so what the bisection leaves over does not show in the result.
    ratio_at_top = np.minimum((observed / held * (gaps == 0)).sum(axis=0), 1.0)
    return (counts * np.log(ratio_at_top + (1 - ratio_at_top) * gaps / mean_gap)).sum(axis=0)

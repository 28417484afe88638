"""Bradley-Terry fits, many at a time. Strengths are log-odds, with entrant 0 held at 0."""

import math

import numpy as np

from cardzoo.benchmarks.statistics.checks import Floats

ELO_PER_LOG_ODDS = 400 / math.log(10)

_TOLERANCE = 1e-4
_MAX_STEPS = 500
_MAX_HESSIAN_CELLS = 1_000_000


def expected_score(lead: Floats) -> Floats:
    """The score of an entrant that is `lead` log-odds ahead."""
    return 1 / (1 + np.exp(np.minimum(-lead, 700)))


class BradleyTerry:
    """Who met whom. Results are arrays of scores with a column for each pair, in the order of `pairs`."""

    def __init__(self, entrants: int, pairs: list[tuple[int, int]]) -> None:
        self.entrants = entrants
        self._first, self._second = np.array(pairs).T
        identity = np.eye(entrants)
        # Strengths times the transpose of this matrix give each pair's lead.
        self._signs = identity[self._first] - identity[self._second]
        self.most_opponents = int(np.abs(self._signs).sum(axis=0).max())

    def fit(self, scores: Floats, prior: float, start: Floats | None = None) -> Floats:
        """Strengths (fits, entrants) for scores (fits, pairs), each mixed with a tie of relative weight `prior`."""
        strengths = np.zeros((len(scores), self.entrants))
        if start is not None:
            strengths += start
        wins, losses = scores + prior / 2, (1 - scores) + prior / 2
        batch = max(1, _MAX_HESSIAN_CELLS // self.entrants**2)
        for first in range(0, len(scores), batch):
            rows = slice(first, first + batch)
            self._climb(strengths[rows], wins[rows], losses[rows])
        return strengths

    def sensitivity(self, strengths: Floats) -> Floats:
        """How fast each strength but the anchor's rises with each pair's score: an array (pairs, entrants - 1)."""
        lead = strengths[None] @ self._signs.T
        information = self._information(expected_score(lead) * expected_score(-lead))[0]
        return np.linalg.solve(information, self._signs.T[1:]).T

    def _climb(self, strengths: Floats, wins: Floats, losses: Floats) -> None:
        """Newton's method, in place, on the fits that have not yet settled."""
        active = np.arange(len(strengths))
        for _ in range(_MAX_STEPS):
            lead = strengths[active] @ self._signs.T
            ahead, behind = expected_score(lead), expected_score(-lead)
            gradient = (wins * behind - losses * ahead) @ self._signs[:, 1:]
            information = self._information((wins + losses) * ahead * behind)
            step = np.linalg.solve(information, gradient[:, :, None])[:, :, 0]
            # The curvature changes by at most a factor e per unit of lead, so a step cut to log(1 + size) always gains.
            size = np.maximum(np.abs(step @ self._signs.T[1:]).max(axis=1), 1e-12)
            strengths[active, 1:] += step * (np.log1p(size) / size)[:, None]
            moving = size > _TOLERANCE
            if not moving.any():
                return
            active, wins, losses = active[moving], wins[moving], losses[moving]
        raise ArithmeticError("the Bradley-Terry fit did not converge")

    def _information(self, curvature: Floats) -> Floats:
        matrix = np.zeros((len(curvature), self.entrants, self.entrants))
        matrix[:, self._first, self._second] = -curvature
        matrix[:, self._second, self._first] = -curvature
        diagonal = np.arange(self.entrants)
        matrix[:, diagonal, diagonal] = curvature @ np.abs(self._signs)
        return matrix[:, 1:, 1:]

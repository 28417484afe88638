"""Checks of the arrays that the statistics take."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from cardzoo.envs.core.drivers import Doubles

Ints = NDArray[np.int64]


def checked_games(games: ArrayLike, name: str, *, allow_empty: bool = False) -> Doubles:
    """`games` as finite floats with a row for each deal and a column for each seating."""
    try:
        array = np.asarray(games, dtype=np.float64)
    except (TypeError, ValueError) as error:
        raise ValueError(f"{name} must be numbers in an array of shape (deals, 2): {error}") from None
    if array.shape in ((0,), (0, 2)):
        if not allow_empty:
            raise ValueError(f"{name} are empty: play at least one deal")
        return array.reshape(0, 2)
    if array.ndim != 2 or array.shape[1] != 2:
        raise ValueError(f"{name} must have shape (deals, 2), a column for each seating, not {array.shape}")
    if not np.isfinite(array).all():
        raise ValueError(f"{name} must be finite numbers, not {array[~np.isfinite(array)][0]}")
    return array


def checked_shares(shares: ArrayLike, name: str = "shares", *, allow_empty: bool = False) -> Doubles:
    """Like `checked_games`, for shares of a win."""
    array = checked_games(shares, name, allow_empty=allow_empty)
    # A sum of shares, such as three thirds in single precision, can round to just over 1.
    outside = (array < 0) | (array > 1 + 1e-6)
    if outside.any():
        raise ValueError(f"{name} must lie between 0 (a loss) and 1 (a win), not {array[outside][0]}")
    return np.minimum(array, 1.0)


def deal_means(games: Doubles) -> Doubles:
    """The mean of each deal's two games."""
    return (games[:, 0] + games[:, 1]) / 2

"""Turning what a user or a bot offers as an action into its number, and explaining a refusal."""

import operator
from collections.abc import Iterable
from typing import Any

import numpy as np

from cardzoo.envs.kit import Game, Words
from cardzoo.envs.util.names import find_name

NO_ACTION = -1


class IllegalActionError(ValueError):
    """An action that the rules do not allow now, or that is no action at all. The game is as it was."""


def action_number(game: Game, action: Any) -> int:
    """The number of an action given by name or as any integer type. NO_ACTION, which is never legal, otherwise."""
    if isinstance(action, np.ndarray) and action.ndim == 0:
        action = action.item()
    if isinstance(action, str):
        found = find_name(action, game.actions)
        return NO_ACTION if found is None else found
    try:
        number = operator.index(action)
    except TypeError:
        return NO_ACTION
    return number if 0 <= number < len(game.actions) and not isinstance(action, bool) else NO_ACTION


def action_numbers(game: Game, actions: Any, rows: int) -> Words:
    """Likewise for one action to each row."""
    if type(actions) is np.ndarray and actions.dtype == np.int64 and actions.shape == (rows,):
        return np.ascontiguousarray(actions)
    if hasattr(actions, "__array__"):
        actions = np.asarray(actions)
    is_array = isinstance(actions, np.ndarray)
    shape = actions.shape if is_array else (len(actions),) if isinstance(actions, list | tuple) else ()
    if shape != (rows,):
        raise ValueError(
            f"Give one action for each of the {rows} rows, not a {type(actions).__name__} of shape {shape}."
        )
    if is_array and actions.dtype.kind in "iu":
        return np.ascontiguousarray(actions, np.int64)
    return np.array([action_number(game, action) for action in actions], np.int64)


def refusal(game: Game, who: str, action: Any, legal: Iterable[int]) -> IllegalActionError:
    number = action_number(game, action)
    if number == NO_ACTION:
        shown = action.item() if isinstance(action, np.generic) else action
        cause = f"{shown!r:.60}: an action is a name, or a whole number from 0 to {len(game.actions) - 1}"
    else:
        cause = f"{game.actions[number]!r} (action {number}) now"
    moves = ", ".join(f"{game.actions[move]!r} ({move})" for move in legal)
    return IllegalActionError(f"{who} cannot play {cause}. The legal moves are {moves}.")

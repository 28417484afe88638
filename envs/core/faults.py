"""Cheap checks on a user's game, which run by themselves. They are compiled away for the built-in games.

Compiled code can raise only a fixed message, so Python adds the position afterwards.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from cardzoo.envs.core.variant import Variant
from cardzoo.envs.kit import Floats, State, Words, inline_kernel
from cardzoo.envs.kit.intrinsics.casts import NOT_A_NUMBER
from cardzoo.envs.kit.intrinsics.primitives import action_count, is_built_in, state_at
from cardzoo.envs.kit.jit import driver
from cardzoo.envs.kit.sets import count_moves, is_among, nth_move
from cardzoo.envs.kit.state import FINISHED, PLAYING

# `driver` binds these for each game.
rules: Any = None
STATE: Any = None

MOST_POINTS = 2**31 - 1
_ROUNDING = 1e-6


class GameError(ValueError):
    """A game of a user's own has broken its contract. No player is to blame, and the game cannot go on."""


@inline_kernel
def check_position(rules: Any, s: State) -> None:
    if is_built_in(rules):
        return
    for seat in range(s.players):
        if s.scores[seat] == NOT_A_NUMBER:
            raise GameError("a score is NaN or infinite. Scores are whole numbers.")
        if abs(s.scores[seat]) > MOST_POINTS:
            raise GameError("a score overflows. Keep scores within 2,147,483,647 of zero.")
    if s.status == FINISHED and s.winners >> s.players:
        raise GameError("a winner is no seat. finish() takes a set of seats, such as bit(seat).")
    if s.status == PLAYING:
        if not 0 <= s.player < s.players:
            raise GameError("s.player is no seat.")
        moves = rules.legal(s)
        if not count_moves(moves):
            raise GameError("there is no legal move, and the game is not over. Call finish(), or allow a pass.")
        if nth_move(moves, count_moves(moves) - 1) >= action_count(rules):
            raise GameError("legal() allows a move that GAME.actions does not name.")


@inline_kernel
def check_move(rules: Any, s: State, action: int) -> None:
    """Moves from outside are checked before they get here, so an illegal one is the game's own."""
    if not is_built_in(rules) and not is_among(rules.legal(s), action):
        check_position(rules, s)
        raise GameError("heuristic() chose a move that legal() does not allow.")


@inline_kernel
def check_observation(rules: Any, observation: Floats) -> None:
    if not is_built_in(rules):
        faults = 0
        for value in observation:
            faults += not -_ROUNDING <= value <= 1 + _ROUNDING
        if faults:
            raise GameError("observe() wrote a value that is not from 0 to 1.")


@driver
def _check_rows(states: Words, actions: Words, observation: Floats, place: Words) -> None:
    """Raise at the first fault, leaving its row and seat in `place`. `actions` may be empty."""
    for row in range(len(states)):
        s = state_at(states, row, STATE)
        place[0], place[1] = row, s.player if 0 <= s.player < s.players else 0
        check_position(rules, s)
        if len(actions):
            if s.status == PLAYING:
                check_move(rules, s, actions[row])
            continue
        for seat in range(s.players):
            place[1], observation[:] = seat, 0
            rules.observe(s, seat, observation)
            check_observation(rules, observation)


def _find_fault(
    variant: Variant, states: Words, actions: Words | None = None, describe: Callable[[int], str] | None = None
) -> GameError | None:
    """The first fault in the states or in a move for each, with its position. `describe` tells how a row got there."""
    game, place = variant.game, np.zeros(2, np.int64)
    observation = np.zeros(game.observation.size, np.float32)
    try:
        _check_rows(game)(states, np.zeros(0, np.int64) if actions is None else actions, observation, place)
    except GameError as error:
        row, seat = place.tolist()
        parts = [f"In {game.id}, {error}", *_bad_entries(variant, observation)[:1]]
        if actions is not None and str(error).startswith("heuristic"):
            move = int(actions[row])
            parts.append(f"It chose {game.actions[move]!r}." if 0 <= move < len(game.actions) else f"It chose {move}.")
            if game.parent and not hasattr(game.rules, "heuristic"):
                parts.append(f"It was written for the rules of {game.parent.id}, so give {game.name} its own.")
        parts += [_position(variant, states[row], seat), *([describe(row)] if describe else [])]
        return GameError(" ".join(parts))
    return None


def locate(
    error: GameError,
    variant: Variant,
    states: Words,
    actions: Words | None = None,
    describe: Callable[[int], str] | None = None,
) -> GameError:
    """What compiled code raised while it worked on the states or on copies of them, with the game and the position."""
    if str(error).startswith("In "):
        return error
    if fault := _find_fault(variant, states, actions, describe):
        return fault
    if len(states) != 1:
        return GameError(f"In {variant.game.id}, {error} Run `cardzoo check` on the game to find the position.")
    root = _position(variant, states[0], int(variant.field(states, "player")[0]))
    return GameError(f"In {variant.game.id}, {error} It happened in play that went on from here. {root}")


@contextmanager
def located(variant: Variant, states: Words) -> Iterator[None]:
    try:
        yield
    except GameError as error:
        raise locate(error, variant, states) from None


def check_moves(decisions: Any, actions: Words) -> None:
    """Raise if a move that a user's game chose for one of the `Decisions` is illegal."""
    if not decisions.variant.game.built_in and (fault := _find_fault(decisions.variant, decisions.worlds, actions)):
        raise fault


def _position(variant: Variant, state: Words, seat: int) -> str:
    view = {key: value for key, value in variant.view(state, seat).items() if key not in ("game", "options", "seat")}
    return f"The position, as player_{seat} sees it: {view}."


def _bad_entries(variant: Variant, observation: Floats) -> list[str]:
    return [
        f"Entry {index} of the segment {name!r} is {value:g}."
        for name, part in variant.game.observation.items()
        for index, value in enumerate(observation[part].tolist())
        if not -_ROUNDING <= value <= 1 + _ROUNDING
    ]

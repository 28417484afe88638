"""The fields that every game's state has, and the helpers that read them."""

from typing import Any

import numpy as np

from cardzoo.envs.kit.intrinsics.primitives import State
from cardzoo.envs.kit.jit import inline_kernel
from cardzoo.envs.kit.spec import extended_record

MAX_PLAYERS = 6
"""The most seats that a table can have."""
PLAYING, FINISHED, TRUNCATED, FORFEITED = range(4)

_COMMON_FIELDS: dict[str, Any] = {
    "status": np.int64,
    "player": np.int64,  # The seat to move.
    "players": np.int64,
    "steps": np.int64,
    "max_steps": np.int64,
    # By seat: partners both hold their side's score. They are handed out in 32 bits, and wider here to show overflow.
    "scores": (np.int64, MAX_PLAYERS),
    "sides": np.int64,  # Seat k plays for side k % sides.
    "winners": np.int64,  # A set of seats.
    "pays_points": np.int64,
    "target": np.int64,  # The score that ends a match; 0 for a single hand.
    "dealer": np.int64,
    "seed": np.int64,  # Decides every shuffle still to come.
    "shuffles": np.int64,
    "deck_size": np.int64,
}
PLAYER_WORD = list(_COMMON_FIELDS).index("player")


def state_record(deck: int, **fields: Any) -> np.dtype[Any]:
    """A game's state: the common fields, its own as `name=type` or `name=(type, shape)`, and room for `deck` cards."""
    common = extended_record(np.dtype([]), _COMMON_FIELDS)
    return extended_record(common, {**fields, "deck": (np.int8, deck)})


@inline_kernel
def seat_after(s: State, seat: int, steps: int) -> int:
    """The seat that sits `steps` places on, for `steps` from 0 to the number of players."""
    seat += steps
    return seat - s.players if seat >= s.players else seat


@inline_kernel
def seats_from(s: State, viewer: int, seat: int) -> int:
    """How many places on from the viewer a seat is: its index in an observation."""
    return seat - viewer if seat >= viewer else seat - viewer + s.players


@inline_kernel
def finish(s: State, winners: int) -> None:
    """End the game. `winners` is a set of seats, partners included; every seat in a full tie."""
    s.status = FINISHED
    s.winners = winners

"""What play reveals in Dominoes, to everybody.

A hand's tiles have an *age*: 0 for the one held longest. A draw or a pass says something of the tiles then held, and
nothing of those drawn later. So `s.lacks[seat, tile]` counts how many of the seat's oldest tiles cannot be that one.
"""

from cardzoo.envs.games.dominoes.tiles import OUTRANKING
from cardzoo.envs.kit import State, count, inline_kernel
from cardzoo.envs.kit.intrinsics.rows import EVERY_SLOT, above, count_down, fill


@inline_kernel
def ruled_out(s: State, seat: int, age: int) -> int:
    """The tiles that the seat's tile of this age cannot be."""
    return above(s.lacks[seat], age)


@inline_kernel
def note_opening(s: State, tile: int) -> None:
    """A round starts, and nobody was dealt a tile that would have opened it before this one."""
    for seat in range(2):
        fill(s.lacks[seat], EVERY_SLOT, 0)
        fill(s.lacks[seat], OUTRANKING[tile], s.hand_size)


@inline_kernel
def note_nothing_playable(s: State, seat: int) -> None:
    fill(s.lacks[seat], s.fits[0] | s.fits[1], count(s.hands[seat]))


@inline_kernel
def note_played(s: State, seat: int, tile: int) -> None:
    """Take the tile for the oldest one that it could be. That rules out no hand that is still possible."""
    count_down(s.lacks[seat], ruled_out(s, seat, s.lacks[seat, tile]))

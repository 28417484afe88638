"""The rules of Partnership Dominoes.

Each of the 28 tiles shows two numbers from 0 to 6, as dots that are called pips. Four players form two teams, and
partners sit opposite each other. Everybody gets seven tiles, so none is left to draw.

The tile 6-6 is laid for whoever holds it, and the next player moves first. The tiles on the table form a chain with two
ends, a and b. On your turn, lay a tile that has the number at one of the ends. Its other number becomes the new end. If
no tile fits, you pass.

The first player to lay every tile wins the round for the team, which scores the pips in both opponents' hands. After
four passes in a row the team with fewer pips wins, and scores the opponents' pips. If the pips are equal, nobody
scores. The hands are shown for the count, and rounds are played until a team has reached the target and is ahead.
"""

from typing import Any

import numpy as np

from cardzoo.envs.games.bits import either, only_if, set_of
from cardzoo.envs.games.dominoes.rules import AT_END_B, ENDS, HAND_SIZE, tile_and_end
from cardzoo.envs.games.dominoes.tiles import TILES, WITH_NUMBER, other_number, pips
from cardzoo.envs.kit import Integer, Setup, State, bit, finish, has, inline_kernel, kernel, shuffle_deck, state_record

ACTIONS = (*(f"{tile} {end}" for end in ENDS for tile in TILES), "pass")
PASS = 56
DOUBLE_SIX = TILES.index("6-6")
TEAM_0, BOTH_TEAMS = 0b0101, 0b1111  # As sets of seats.

OPTIONS = (Integer("target", 100, "The score that wins the match; 0 plays one round.", 0, 10_000),)

STATE = state_record(
    deck=28,
    hands=(np.int64, 4),
    # All that follows is public.
    played=(np.int64, 4),  # By seat.
    voids=(np.int64, 4),  # By seat, the numbers on which it has passed.
    lacks=(np.int64, 4),  # By seat, the tiles with those numbers.
    number=(np.int64, 2),  # The open number at each end.
    passes=np.int64,
    laid=np.int64,
    laid_down=(np.int32, 4),  # The hands that were shown, to be counted, when the latest round ended.
    chain=(np.int8, 28),  # The move that laid each tile, in order.
)


def setup(options: dict[str, Any]) -> Setup:
    return Setup(deck=range(28), piles={"hands": HAND_SIZE}, stock=False, fields={"target": options["target"]})


@inline_kernel
def seat_on(seat: int, steps: int) -> int:
    return seat + steps & 3


@inline_kernel
def laying_moves(s: State, hand: int) -> int:
    return hand & WITH_NUMBER[s.number[0]] | (hand & WITH_NUMBER[s.number[1]]) << AT_END_B


@inline_kernel
def team_pips(s: State, seat: int) -> int:
    return pips(s.hands[seat] | s.hands[seat ^ 2])


@kernel
def reset(s: State) -> None:
    """Deal a round from the shuffled deck, and open it."""
    for seat in range(4):
        s.hands[seat] = set_of(s.deck, HAND_SIZE * seat, HAND_SIZE)
        s.played[seat] = s.voids[seat] = s.lacks[seat] = 0
        s.player = either(has(s.hands[seat], DOUBLE_SIX), seat, s.player)
    for slot in range(28):
        s.chain[slot] = 0
    s.number[0] = s.number[1] = 6
    s.laid = 0
    _lay(s, DOUBLE_SIX)
    s.player = seat_on(s.player, 1)


@inline_kernel
def legal(s: State) -> tuple[int]:
    moves = laying_moves(s, s.hands[s.player])
    return (moves | only_if(moves == 0, bit(PASS)),)


@inline_kernel
def apply(s: State, action: int) -> None:
    seat = s.player
    if action == PASS:
        s.voids[seat] |= bit(s.number[0]) | bit(s.number[1])
        s.lacks[seat] |= WITH_NUMBER[s.number[0]] | WITH_NUMBER[s.number[1]]
        s.passes += 1
    else:
        _lay(s, action)
    if (s.hands[seat] == 0) | (s.passes == 4):
        _end_round(s)
    else:
        s.player = seat_on(seat, 1)


@inline_kernel
def _lay(s: State, move: int) -> None:
    tile, end = tile_and_end(move)
    s.hands[s.player] &= ~bit(tile)
    s.played[s.player] |= bit(tile)
    s.number[end] = other_number(tile, s.number[end])
    s.chain[s.laid] = move
    s.laid += 1
    s.passes = 0


@kernel
def _end_round(s: State) -> None:
    team, excess = s.player & 1, team_pips(s, 0) - team_pips(s, 1)
    is_blocked = s.hands[s.player] != 0
    if is_blocked:
        team = int(excess > 0)
    winners = BOTH_TEAMS if is_blocked and not excess else TEAM_0 << team
    for seat in range(4):
        s.laid_down[seat] = s.hands[seat]
        s.scores[seat] += only_if(winners == TEAM_0 << (seat & 1), team_pips(s, seat ^ 1))
    if not s.target:
        finish(s, winners)
    elif max(s.scores[0], s.scores[1]) >= s.target and s.scores[0] != s.scores[1]:
        finish(s, TEAM_0 << int(s.scores[1] > s.scores[0]))
    else:
        for tile in range(28):
            s.deck[tile] = tile
        shuffle_deck(s)
        reset(s)

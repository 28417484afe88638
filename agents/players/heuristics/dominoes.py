"""Dominoes by rule of thumb: shed doubles and heavy tiles, keep a follow-up, and leave the other hand stuck."""

from cardzoo.envs.games.dominoes.knowledge import chance_of_none, fits_after, may_hold, prospect
from cardzoo.envs.games.dominoes.rules import DRAW, PASS, STEER, drawable, laying_moves, tile_and_end
from cardzoo.envs.games.dominoes.tiles import DOUBLES, PIPS, WITH_NUMBER
from cardzoo.envs.kit import State, bit, count, has, inline_kernel, kernel, lowest, without_lowest

# What each feature of a move is worth, in pips shed.
DOUBLE, NUMBER_KEPT, FOLLOW_UP, NO_FOLLOW_UP, NO_ANSWER = 4, 1, 2, -3, 100


@kernel
def heuristic(s: State, noise: int) -> int:
    if s.waiting:
        return STEER + _best_direction(s)
    moves = laying_moves(s, s.hands[s.player])
    if not moves:
        return DRAW if drawable(s) else PASS
    return _best_move(s, moves) if without_lowest(moves) else lowest(moves)


@inline_kernel
def _value_of_ends(s: State, hand: int, pool: int, fits: int) -> float:
    """Leave ends, which take the tiles `fits`, that the other hand is unlikely to answer and that you can follow."""
    follow_ups = count(hand & fits)
    stuck = chance_of_none(fits, pool, count(s.hands[1 - s.player]))
    return NO_ANSWER * stuck + (FOLLOW_UP * follow_ups if follow_ups else NO_FOLLOW_UP)


@inline_kernel
def _best_move(s: State, moves: int) -> int:
    pool = may_hold(s, s.player)
    best, best_value = 0, -1000.0
    while moves:
        move = lowest(moves)
        tile, _ = tile_and_end(move)
        rest = s.hands[s.player] & ~bit(tile)
        value = PIPS[tile] + DOUBLE * has(DOUBLES, tile) + _value_of_ends(s, rest, pool, fits_after(s, move))
        for number in range(7):  # Keep as many different numbers as you can.
            value += NUMBER_KEPT * (rest & WITH_NUMBER[number] != 0)
        if value > best_value:
            best, best_value = move, value
        moves = without_lowest(moves)
    return best


@inline_kernel
def _best_direction(s: State) -> int:
    directions, pool = s.directions, may_hold(s, s.player)
    best, best_value = 0, -1000.0
    while directions:
        _, _, fits = prospect(s, lowest(directions))
        value = _value_of_ends(s, s.hands[s.player], pool, fits)
        if value > best_value:
            best, best_value = lowest(directions), value
        directions = without_lowest(directions)
    return best

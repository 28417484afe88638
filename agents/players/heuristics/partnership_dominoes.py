"""Partnership Dominoes by rule of thumb: shed doubles and heavy tiles, block the opponents, and spare the partner."""

from cardzoo.envs.games.dominoes.rules import tile_and_end
from cardzoo.envs.games.dominoes.tiles import DOUBLES, PIPS, WITH_NUMBER, other_number
from cardzoo.envs.games.partnership_dominoes.knowledge import chance_to_lack, unseen_by
from cardzoo.envs.games.partnership_dominoes.rules import legal, seat_on
from cardzoo.envs.kit import State, bit, count, has, inline_kernel, kernel, lowest, without_lowest

# What each feature of a move is worth, in pips shed.
DOUBLE, NUMBER_KEPT, FOLLOW_UP = 12, 4, 4
IF_STUCK = (40, -20, 15)  # For the next seat, the partner and the last seat.


@kernel
def heuristic(s: State, noise: int) -> int:
    moves = legal(s)[0]
    best, best_value = lowest(moves), -1000.0
    moves *= without_lowest(moves) != 0  # A forced move, such as a pass, needs no thought.
    while moves:
        value = _value_of(s, lowest(moves))
        if value > best_value:
            best, best_value = lowest(moves), value
        moves = without_lowest(moves)
    return best


@inline_kernel
def _value_of(s: State, move: int) -> float:
    tile, end = tile_and_end(move)
    kept, unseen = s.hands[s.player] & ~bit(tile), unseen_by(s, s.player)
    fits = WITH_NUMBER[other_number(tile, s.number[end])] | WITH_NUMBER[s.number[1 - end]]
    value = 1.0 * PIPS[tile] + DOUBLE * has(DOUBLES, tile) + FOLLOW_UP * count(kept & fits)
    for number in range(7):
        value += NUMBER_KEPT * (kept & WITH_NUMBER[number] != 0)
    for index in range(3):
        value += IF_STUCK[index] * chance_to_lack(s, seat_on(s.player, index + 1), unseen, fits)
    return value

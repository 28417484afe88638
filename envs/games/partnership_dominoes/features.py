"""The features of Partnership Dominoes. A move is described by the ends that it leaves, whatever their numbers."""

from cardzoo.envs.games.dominoes.rules import tile_and_end
from cardzoo.envs.games.dominoes.tiles import DOUBLES, PIPS, WITH_NUMBER, other_number, pips
from cardzoo.envs.games.partnership_dominoes.knowledge import chance_to_lack, unseen_by
from cardzoo.envs.games.partnership_dominoes.rules import PASS, seat_on
from cardzoo.envs.kit import (
    FeatureLayout,
    Floats,
    Layout,
    State,
    Words,
    bit,
    count,
    has,
    kernel,
    put,
    put_steps,
)
from cardzoo.envs.kit.features import MATCH_SIZE, put_match

NUMBER_SIZE = 16

POSITION = Layout()
SIZES = POSITION.add("sizes", 4 * 6, "For each seat, whether it has at least 2, 3, ... 7 tiles.")
SEATS = POSITION.add("seats", 4 * 3, "For each seat: its expected pips, its voids, and its chance to be stuck now.")
HAND = POSITION.add("hand", 4, "The viewer's numbers, its longest one and its doubles; the passes in a row.")
MATCH = POSITION.add("match", MATCH_SIZE, "What each team needs to win the match.")

MOVE = Layout()
TILE = MOVE.add("tile", 4, "Its pips; whether it is a double, is the last tile, and leaves two equal ends.")
NUMBERS = MOVE.add(
    "numbers",
    3 * NUMBER_SIZE,
    "For the number that it opens, the one at the other end and the one that it covers: the viewer's tiles, the unseen "
    "ones, who has the double, and each other seat's chance to lack it and how often it has laid it.",
)
KEPT = MOVE.add("kept", 7, "The tiles that stay in hand: how many fit, their numbers, their doubles and their pips.")
REPLIES = MOVE.add("replies", 9, "For each other seat, its chance to be stuck, also weighted by how few tiles it has.")
BLOCK = MOVE.add("block", 3, "Whether no other seat can follow, whether nobody can, and then our lead in pips.")

HIDDEN = Layout()
HANDS = HIDDEN.add("hands", 3 * 6, "For each other seat: its pips, numbers, doubles, and its tiles for each end.")
SHARED = HIDDEN.add("shared", 3, "For each other seat, its tiles with the viewer's longest number.")

FEATURES = FeatureLayout(POSITION, MOVE, HIDDEN)


@kernel
def _numbers_in(tiles: int) -> tuple[int, int]:
    """How many different numbers the tiles have, and the one that most of them have."""
    numbers, longest = 0, 0
    for number in range(7):
        numbers += tiles & WITH_NUMBER[number] != 0
        if count(tiles & WITH_NUMBER[number]) > count(tiles & WITH_NUMBER[longest]):
            longest = number
    return numbers, longest


@kernel
def _expected_pips(s: State, other: int, unseen: int) -> float:
    pool = unseen & ~s.lacks[other]
    return pips(pool) * count(s.hands[other]) / max(count(pool), 1)


@kernel
def write_features(s: State, actions: Words, position: Floats, moves: Floats) -> None:
    hand, unseen = s.hands[s.player], unseen_by(s, s.player)
    fits, (numbers, longest) = WITH_NUMBER[s.number[0]] | WITH_NUMBER[s.number[1]], _numbers_in(hand)
    put(position, SEATS, (pips(hand) / 40, count(s.voids[s.player]) / 3, 1.0 * (hand & fits == 0)))
    for steps in range(4):
        other = seat_on(s.player, steps)
        put_steps(position, SIZES + 6 * steps, count(s.hands[other]) - 1, 6)
        if steps:
            put(position, SEATS + 3 * steps, (_expected_pips(s, other, unseen) / 40, count(s.voids[other]) / 3))
            position[SEATS + 3 * steps + 2] = chance_to_lack(s, other, unseen, fits)
    put(position, HAND, (numbers / 7, count(hand & WITH_NUMBER[longest]) / 4, count(hand & DOUBLES) / 2, s.passes / 3))
    put_match(position, MATCH, s, 40)
    for row in range(len(moves)):
        if actions[row] < PASS:  # A pass is forced, and stays all zeros.
            _describe_move(s, actions[row], unseen, moves[row])


@kernel
def _describe_move(s: State, action: int, unseen: int, out: Floats) -> None:
    tile, end = tile_and_end(action)
    kept, opened, other_end = s.hands[s.player] & ~bit(tile), other_number(tile, s.number[end]), s.number[1 - end]
    fits = WITH_NUMBER[opened] | WITH_NUMBER[other_end]
    put(out, TILE, (PIPS[tile] / 8, 1.0 * has(DOUBLES, tile), 1.0 * (kept == 0), 1.0 * (opened == other_end)))
    _describe_number(s, WITH_NUMBER[opened], kept, unseen, out[NUMBERS:])
    _describe_number(s, WITH_NUMBER[other_end], kept, unseen, out[NUMBERS + NUMBER_SIZE :])
    _describe_number(s, WITH_NUMBER[s.number[end]], kept, unseen, out[NUMBERS + 2 * NUMBER_SIZE :])
    put_steps(out, KEPT, count(kept & fits), 3)
    numbers, longest = _numbers_in(kept)
    put(
        out, KEPT + 3, (numbers / 4, count(kept & WITH_NUMBER[longest]) / 3, count(kept & DOUBLES) / 2, pips(kept) / 40)
    )
    for index in range(3):
        other = seat_on(s.player, index + 1)
        stuck, held = chance_to_lack(s, other, unseen, fits), count(s.hands[other])
        put(out, REPLIES + 3 * index, (1.0 * stuck, stuck / max(held, 1), 1.0 * stuck * (held <= count(kept))))
    if not unseen & fits:
        partners = _expected_pips(s, seat_on(s.player, 2), unseen)
        is_blocked, lead = kept & fits == 0, pips(unseen) - 2 * partners - pips(kept)
        put(out, BLOCK, (1.0, 1.0 * is_blocked, is_blocked * lead / 20))


@kernel
def _describe_number(s: State, tiles: int, kept: int, unseen: int, out: Floats) -> None:
    put_steps(out, 0, count(kept & tiles), 3)
    put_steps(out, 3, count(unseen & tiles), 4)
    put(out, 7, (count(unseen & tiles) / 5, 1.0 * (kept & tiles & DOUBLES != 0), 1.0 * (unseen & tiles & DOUBLES != 0)))
    for index in range(3):
        other = seat_on(s.player, index + 1)
        put(out, 10 + 2 * index, (1.0 * chance_to_lack(s, other, unseen, tiles), count(s.played[other] & tiles) / 2))


@kernel
def write_hidden_features(s: State, out: Floats) -> None:
    own = WITH_NUMBER[_numbers_in(s.hands[s.player])[1]]
    for index in range(3):
        hand = s.hands[seat_on(s.player, index + 1)]
        at_a, at_b = hand & WITH_NUMBER[s.number[0]], hand & WITH_NUMBER[s.number[1]]
        put(out, HANDS + 6 * index, (pips(hand) / 40, _numbers_in(hand)[0] / 7, count(hand & DOUBLES) / 2))
        put(out, HANDS + 6 * index + 3, (count(at_a) / 2, count(at_b) / 2, 1.0 * (at_a | at_b == 0)))
        out[SHARED + index] = count(hand & own) / 2

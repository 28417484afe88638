"""What a seat knows in Partnership Dominoes: its beliefs, the same as plain data, and the worlds that fit."""

from typing import Any

from cardzoo.envs.games.bits import append_cards, first, set_of
from cardzoo.envs.games.dominoes.knowledge import chance_of_none
from cardzoo.envs.games.dominoes.rules import AT_END_B, ENDS
from cardzoo.envs.games.dominoes.tiles import TILES
from cardzoo.envs.games.partnership_dominoes.rules import DOUBLE_SIX, seat_on
from cardzoo.envs.kit import State, Words, count, deal_hidden, has, inline_kernel, kernel, names_in, scratch
from cardzoo.envs.kit.state import FINISHED


@inline_kernel
def unseen_by(s: State, seat: int) -> int:
    return first(28) & ~(s.hands[seat] | s.played[0] | s.played[1] | s.played[2] | s.played[3])


@inline_kernel
def chance_to_lack(s: State, other: int, unseen: int, wanted: int) -> float:
    """An estimate of the chance that another seat holds none of the wanted tiles."""
    return chance_of_none(wanted, unseen & ~s.lacks[other], count(s.hands[other]))


@kernel
def shown_at_deal(s: State, seat: int, cards: Words) -> int:
    """The seat's hand, with the opening 6-6 after as many of its tiles as the opener sits places on."""
    size, place = append_cards(cards, 0, s.hands[seat]), 0
    while place < size and not has(s.played[seat_on(seat, place)], DOUBLE_SIX):
        place += 1
    for later in range(size, place, -1):
        cards[later] = cards[later - 1]
    cards[place] = DOUBLE_SIX
    return size + 1


@kernel
def shown(before: State, action: int, after: State, seat: int, cards: Words) -> int:
    """When a round ends, the other hands in the order of play, and then any new deal."""
    is_dealt, size = after.shuffles != before.shuffles, 0
    for steps in range(1, 4 if is_dealt or after.status == FINISHED else 0):
        size = append_cards(cards, size, int(after.laid_down[seat_on(seat, steps)]))
    return size + shown_at_deal(after, seat, cards[size:]) if is_dealt else size


def view(s: State, seat: int) -> dict[str, Any]:
    hands, played, laid_down = s.hands.tolist(), s.played.tolist(), s.laid_down.tolist()
    owners = {tile: owner for owner, tiles in enumerate(played) for tile in names_in(tiles, TILES)}
    moves = [(TILES[move % AT_END_B], ENDS[move // AT_END_B]) for move in s.chain.tolist()[: s.laid]]
    return {
        "hand": names_in(hands[seat], TILES),
        "hand_sizes": [hand.bit_count() for hand in hands],
        "ends": dict(zip(ENDS, s.number.tolist(), strict=True)),
        "chain": [{"tile": tile, "end": None if tile == "6-6" else end, "seat": owners[tile]} for tile, end in moves],
        "passes": s.passes,
        "voids": [[number for number in range(7) if voids >> number & 1] for voids in s.voids.tolist()],
        "laid_down": [names_in(hand, TILES) for hand in laid_down] if any(laid_down) else None,
    }


@kernel
def resample(s: State, seat: int, seed: int) -> None:
    for depth in range(28):  # The deck would tell who holds what.
        s.deck[depth] = 0
    if s.status == FINISHED:  # The hands lie open.
        return
    unseen, possible, tiles, places = unseen_by(s, seat), scratch(21), scratch(21), 0
    for steps in range(1, 4):
        for _ in range(count(s.hands[seat_on(seat, steps)])):
            possible[places] = unseen & ~s.lacks[seat_on(seat, steps)]
            places += 1
    deal_hidden(possible, places, seed, tiles)
    for steps in range(3, 0, -1):
        held = count(s.hands[seat_on(seat, steps)])
        places -= held
        s.hands[seat_on(seat, steps)] = set_of(tiles, places, held)

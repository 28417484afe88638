"""The features of Crazy Eights. No suit or rank is named, so what is learnt of one holds for the others."""

from cardzoo.envs.games.crazy_eights.cards import (
    EIGHT,
    EIGHTS,
    PENALTIES,
    cards_of_rank,
    cards_of_suit,
    penalty,
    rank_of,
    suit_of,
)
from cardzoo.envs.games.crazy_eights.rules import DRAW, NAME_SUIT, PASS, can_draw, playable, stock_size
from cardzoo.envs.games.crazy_eights.tracking import SUIT_TRAIT
from cardzoo.envs.kit import (
    MAX_PLAYERS,
    FeatureLayout,
    Floats,
    Layout,
    State,
    Words,
    bit,
    count,
    has,
    kernel,
    lowest,
    put,
    put_steps,
    seat_after,
    without_lowest,
)

OTHERS = MAX_PLAYERS - 1

POSITION = Layout()
HAND = POSITION.add("hand", 12, "The viewer's cards: how many, how many are eights, how many fit, and their penalty.")
SEATS = POSITION.add("seats", 5 * OTHERS, "For each other seat, how few cards it has, and on how many suits it drew.")
RACE = POSITION.add("race", 6, "How far the viewer is ahead of, or behind, the other seat with the fewest cards.")
STOCK = POSITION.add("stock", 7, "The stock's size, whether a card can be drawn, the passes, and the unseen eights.")
RULES = POSITION.add("options", 4, "The number of players, whether it is two, `voluntary_draw` and `reshuffle`.")

MOVE = Layout()
KIND = MOVE.add("kind", 8, "A plain card, an eight, a draw, a pass or a named suit; a change of suit; the points shed.")
SUIT = MOVE.add("suit", 8, "Of the suit that it leaves to follow: the viewer's cards and the unseen ones.")
RANK = MOVE.add("rank", 5, "The same for the rank that it leaves to follow.")
KEPT = MOVE.add("kept", 9, "The cards that stay in hand: their suits, ranks and loners, and what they can follow.")
REPLIES = MOVE.add("replies", 18, "For the next two seats and the last: its chance to be stuck, and its past draws.")

HIDDEN = Layout()
HANDS = HIDDEN.add("hands", 5 * OTHERS, "For each other seat: its eights, its suits, and its cards that fit.")
NEXT_CARDS = HIDDEN.add("stock", 6, "For the top three cards of the stock, whether it fits and whether it is an eight.")

FEATURES = FeatureLayout(POSITION, MOVE, HIDDEN)


@kernel
def write_features(s: State, actions: Words, position: Floats, moves: Floats) -> None:
    hand, fewest = s.hands[s.player], 52
    held, unseen = count(hand), s.cards & ~(s.pile | hand)
    put_steps(position, HAND, held - 1, 5)
    put_steps(position, HAND + 5, count(hand & EIGHTS), 2)
    put_steps(position, HAND + 7, count(playable(s, hand) & ~EIGHTS), 2)
    put(position, HAND + 9, (held / 8, 1 / max(held, 1), penalty(hand) / 100))
    for index in range(s.players - 1):
        other = seat_after(s, s.player, index + 1)
        cards, drew_on = count(s.hands[other]), count(s.drew_on[other])
        put(position, SEATS + 5 * index, (cards / 8, 1 / max(cards, 1), 1.0 * (cards < 2), 1.0 * (cards < 3)))
        position[SEATS + 5 * index + 4] = drew_on / 2
        fewest = min(fewest, cards)
    put_steps(position, RACE, fewest - held + 3, 5)
    position[RACE + 5] = 1 / max(fewest, 1)
    stock = stock_size(s)
    put(position, STOCK, (stock / 32, max(1 - stock / 8, 0.0), 1.0 * (stock < 2), 1.0 * can_draw(s)))
    put(position, STOCK + 4, (s.passes / s.players, count(unseen & EIGHTS) / 4, _share(unseen, EIGHTS) * 4))
    put(position, RULES, (s.players / MAX_PLAYERS, 1.0 * (s.players == 2), 1.0 * s.voluntary_draw, 1.0 * s.reshuffle))
    for row in range(len(moves)):
        _describe_move(s, actions[row], unseen, moves[row])


@kernel
def _share(cards: int, wanted: int) -> float:
    return count(cards & wanted) / max(count(cards), 1)


@kernel
def _describe_move(s: State, action: int, unseen: int, out: Floats) -> None:
    is_card, is_suit = action < DRAW, NAME_SUIT <= action < NAME_SUIT + 4
    top, kept = action if is_card else s.top, s.hands[s.player] & ~(bit(action) if is_card else 0)
    plain, is_eight = kept & ~EIGHTS, is_card & (rank_of(top) == EIGHT)
    longest = 0
    for each in range(1, 4):
        if count(plain & cards_of_suit(each)) > count(plain & cards_of_suit(longest)):
            longest = each
    # An eight is described by the suit that its player is likeliest to name.
    suit = longest if is_eight else suit_of(top) if is_card else action - NAME_SUIT if is_suit else s.suit
    put(out, KIND, (is_card & (not is_eight), is_eight, action == DRAW, action == PASS, is_suit, suit != s.suit))
    put(out, KIND + 6, (1.0 * (kept == 0), is_card * min(PENALTIES[top], 15) / 10))
    of_suit, of_rank = cards_of_suit(suit) & ~EIGHTS, cards_of_rank(rank_of(top)) & ~EIGHTS
    put_steps(out, SUIT, count(kept & of_suit), 3)
    shorter = count(plain & cards_of_suit(longest)) - count(kept & of_suit)
    put(out, SUIT + 3, (count(kept & of_suit) / 4, _share(plain, of_suit), shorter / 3))
    put(out, SUIT + 6, (count(unseen & of_suit) / 8, _share(unseen, of_suit) * 3))
    put_steps(out, RANK, count(kept & of_rank), 2)
    put_steps(out, RANK + 2, count(unseen & of_rank), 3)
    _describe_kept(plain, unseen & ~EIGHTS, of_suit | of_rank, out)
    out[KEPT + 8] = (kept & EIGHTS != 0) & (count(plain) < 2)
    for index in range(min(3, s.players - 1)):
        other = seat_after(s, s.player, index + 1 if index < 2 else s.players - 1)
        stuck, near = _lacks(s, other, unseen, suit, rank_of(top)), 1 / max(count(s.hands[other]), 1)
        drew = 1.0 * has(s.drew_on[other], suit)
        put(out, REPLIES + 6 * index, (stuck, stuck * near, drew, drew * near, stuck * (near == 1), drew * (near == 1)))


@kernel
def _describe_kept(plain: int, unseen: int, fits: int, out: Floats) -> None:
    suits, loners, follows, bridges, rest = 0, 0, 0, 0, plain
    for suit in range(4):
        suits += plain & cards_of_suit(suit) != 0
    while rest:
        card = lowest(rest)
        same_suit, same_rank = cards_of_suit(suit_of(card)), cards_of_rank(rank_of(card))
        follows |= same_suit | same_rank
        loners += count(plain & (same_suit | same_rank)) == 1
        bridges += count(plain & same_rank) > 1
        rest = without_lowest(rest)
    put_steps(out, KEPT, suits - 1, 3)
    put(out, KEPT + 3, (loners / 2, bridges / 4, _share(unseen, follows), _share(unseen & fits, follows)))
    out[KEPT + 7] = plain & fits != 0


@kernel
def _lacks(s: State, seat: int, unseen: int, suit: int, rank: int) -> float:
    """The chance that another seat cannot follow, if each of its cards is any that play has not ruled out."""
    chance, lacks = 1.0, s.lacks[seat]
    for age in range(min(count(s.hands[seat]), 12)):
        fits = 0 if age < lacks[SUIT_TRAIT + suit] else cards_of_suit(suit)
        fits |= (0 if age < lacks[rank] else cards_of_rank(rank)) | (0 if age < lacks[EIGHT] else EIGHTS)
        chance *= max(count(unseen & ~fits) - age, 0) / max(count(unseen) - age, 1)
    return chance


@kernel
def write_hidden_features(s: State, out: Floats) -> None:
    for index in range(s.players - 1):
        hand, suits = s.hands[seat_after(s, s.player, index + 1)], 0
        for suit in range(4):
            suits += hand & cards_of_suit(suit) & ~EIGHTS != 0
        put_steps(out, HANDS + 5 * index, count(hand & EIGHTS), 2)
        put(out, HANDS + 5 * index + 2, (suits / 4, 1.0 * (playable(s, hand) != 0), _share(hand, playable(s, hand))))
    for depth in range(min(3, stock_size(s))):
        card = bit(s.deck[s.drawn + depth])
        put(out, NEXT_CARDS + 2 * depth, (playable(s, card) != 0, card & EIGHTS != 0))

"""The features of 3UP 3DOWN. Of the other seats they show the next one, and how near any is to going out."""

from cardzoo.envs.games.three_up_three_down.cards import (
    CLEAR,
    KINDS,
    MOST_COPIES,
    NUMBERS,
    at_least,
    below,
    copies,
    highest_kind,
    lowest_kind,
    one,
    size,
)
from cardzoo.envs.games.three_up_three_down.knowledge import known_choices, unseen_by
from cardzoo.envs.games.three_up_three_down.rules import (
    CLEARING_SET,
    FLIP,
    FULL_HAND,
    PLAY,
    PLAY_CLEAR,
    cards_left,
    choices,
    lowest_playable,
    play_action,
    stock_size,
)
from cardzoo.envs.kit import FeatureLayout, Floats, Layout, State, Words, kernel, put, put_steps, seat_after

POSITION = Layout()
CHOICES = POSITION.add(
    "choices", 2 * KINDS, "The cards that the viewer plays from: by kind, whether any, and how many."
)
ANSWERS = POSITION.add("answers", 2 * KINDS, "The same for the next seat, as far as its cards are known.")
FACE_UP = POSITION.add("up", 2 * KINDS, "The viewer's face-up cards, and the next seat's.")
PILE = POSITION.add("pile", NUMBERS, "The pile's cards.")
TOP = POSITION.add("top", NUMBERS, "How high its top is.")
UNSEEN = POSITION.add("unseen", KINDS, "Each kind's share of the unseen cards.")
COUNTS = POSITION.add("counts", 28, "For both seats, the cards in hand, unknown, face up and face down.")
STOCK = POSITION.add("stock", 7, "The cards in the stock.")
PHASE = POSITION.add("phase", 10, "The kind of decision, the pile's size, the table's, and how long the game has been.")

MOVE = Layout()
KIND = MOVE.add("kind", KINDS + 2, "The kind of card; whether it is laid face up; a flip, a draw or a pick-up.")
NUMBER = MOVE.add("number", 9, "How many are played and kept, how high they are, and the lower plays passed over.")
LEFT = MOVE.add("left", 10, "The pile that it leaves or removes, the plays then owed, and the cards then drawn.")
KEPT = MOVE.add("kept", KINDS + 13, "The kinds that the viewer then plays from, and a summary of them.")
REPLY = MOVE.add("reply", 12, "The next seat's chances to fail, need a Clear, remove the pile, or beat all we keep.")

HIDDEN = Layout()
NEXT_HAND = HIDDEN.add("hand", 2 * KINDS, "The cards that the next seat plays from, and how high its best is.")

FEATURES = FeatureLayout(POSITION, MOVE, HIDDEN)


@kernel
def _put_bag(out: Floats, start: int, bag: int, kinds: int, most: int) -> None:
    for kind in range(kinds):
        out[start + kind] = min(copies(bag, kind), most) / most


@kernel
def _lacks(s: State, seat: int, low: int, high: int) -> float:
    """The chance that another seat has no card of the kinds from `low` to `high` to play from."""
    known, limits, unseen = known_choices(s, seat), s.limits[seat], unseen_by(s, s.player)
    if below(at_least(known, low), high + 1):
        return 0.0
    if not known | limits:  # It flips a card.
        limits = one(KINDS - 1)
    chance = 1.0
    for dealt in range(size(limits)):
        pool = below(unseen, lowest_kind(limits) + 1)
        others = size(pool) - size(below(at_least(pool, low), high + 1))
        chance *= max(others - dealt, 0) / max(size(pool) - dealt, 1)
        limits -= one(lowest_kind(limits))
    return chance


@kernel
def write_features(s: State, actions: Words, position: Floats, moves: Floats) -> None:
    following, unseen, fewest = seat_after(s, s.player, 1), unseen_by(s, s.player), 9
    for side in range(2):
        seat = following if side else s.player
        cards, held = known_choices(s, seat) if side else choices(s, seat), size(s.known[seat] + s.limits[seat])
        _put_bag(position, CHOICES + 2 * KINDS * side, cards, KINDS, 1)
        _put_bag(position, CHOICES + 2 * KINDS * side + KINDS, cards, KINDS, 4)
        _put_bag(position, FACE_UP + KINDS * side, s.up[seat], KINDS, 2)
        put_steps(position, COUNTS + 14 * side, held, 5)
        put_steps(position, COUNTS + 14 * side + 5, size(s.up[seat]), 3)
        put_steps(position, COUNTS + 14 * side + 8, s.down[seat], 3)
        put(position, COUNTS + 14 * side + 11, (min(held, 10) / 10, min(held, 30) / 15, size(s.limits[seat]) / 3))
    _put_bag(position, PILE, s.pile, NUMBERS, 2)
    put_steps(position, TOP, highest_kind(s.pile) + 1, NUMBERS)
    for kind in range(KINDS):
        position[UNSEEN + kind] = 4 * copies(unseen, kind) / max(size(unseen), 4)
    put_steps(position, STOCK, stock_size(s), 4)
    put(position, STOCK + 4, (min(stock_size(s), 10) / 10, min(stock_size(s), 24) / 24, stock_size(s) / 66))
    for steps in range(1, s.players):
        fewest = min(fewest, cards_left(s, seat_after(s, s.player, steps)))
    put(position, PHASE, (s.to_lay > 0, s.may_draw != 0, s.owed == 1, s.owed == 2))
    put(position, PHASE + 4, (size(s.pile) / 6, 1.0 * (s.pile == 0), 1 / fewest, 1.0 * (s.players > 2)))
    put(position, PHASE + 8, (min(s.steps, 200) / 200, min(max(s.steps - 200, 0), 400) / 400))
    for row in range(len(moves)):
        _describe_move(s, actions[row], moves[row])


@kernel
def _describe_move(s: State, action: int, out: Floats) -> None:
    cards = choices(s, s.player)
    if action >= FLIP:
        out[KIND + KINDS + 1] = 1
        _describe_kept(s, cards, out)
        return
    if action < PLAY:
        put(out, NUMBER + 3, (copies(cards, action) > 1, copies(cards, action) > 2))
        out[KIND + action] = out[KIND + KINDS] = 1
        out[NUMBER + 5], out[NUMBER + 8] = action / KINDS, copies(s.up[s.player], action)
        _describe_kept(s, cards - one(action), out)
        return
    kind = (action - PLAY) // MOST_COPIES if action < PLAY_CLEAR else CLEAR + action - PLAY_CLEAR
    played = action - play_action(kind, 1) + 1
    kept, pile = cards - played * one(kind), s.pile + played * one(kind)
    is_removed, owed = (kind >= CLEAR) | (copies(pile, kind) >= CLEARING_SET), max(s.owed - 1, kind - CLEAR, 0)
    passed_over = size(at_least(below(cards, kind), lowest_playable(s)))
    out[KIND + kind] = 1
    put_steps(out, NUMBER, played - 1, 3)
    put_steps(out, NUMBER + 3, copies(kept, kind), 2)
    put(out, NUMBER + 5, (kind / KINDS, 1.0 * (passed_over > 0), min(passed_over, 6) / 3))
    drawn = min(max(FULL_HAND - size(kept), 0), stock_size(s))
    put(out, LEFT, (is_removed, copies(pile, kind) == 2, owed > 0, owed > 1, kept == 0))
    put(out, LEFT + 5, (is_removed * size(pile) / 6, (not is_removed) * size(pile) / 6, drawn / 2))
    put(out, LEFT + 8, (played == cards_left(s, s.player), (kept == 0) & (owed > 0)))
    if not kept and not stock_size(s) and s.hands[s.player]:
        kept = s.up[s.player]
    _describe_kept(s, kept, out)
    _describe_reply(s, kept, 0 if is_removed else pile, owed, out)


@kernel
def _describe_kept(s: State, kept: int, out: Floats) -> None:
    _put_bag(out, KEPT, kept, KINDS, 1)
    numbers, kinds = below(kept, CLEAR), 0
    for kind in range(NUMBERS):
        kinds += copies(kept, kind) > 0
    put_steps(out, KEPT + KINDS, kinds, 4)
    put_steps(out, KEPT + KINDS + 4, size(at_least(kept, CLEAR)), 2)
    low, high = min(lowest_kind(numbers), NUMBERS), highest_kind(numbers) + 1
    put(out, KEPT + KINDS + 6, (kinds / 5, low / NUMBERS, high / NUMBERS, min(size(kept), 12) / 6))
    put(out, KEPT + KINDS + 10, (size(below(kept, 3)) / 4, size(at_least(numbers, 7)) / 3, size(kept) / 12))


@kernel
def _describe_reply(s: State, kept: int, pile: int, owed: int, out: Floats) -> None:
    following, top = seat_after(s, s.player, 1), max(highest_kind(pile), 0)
    if owed:  # The viewer is to reply itself.
        put(out, REPLY + 10, (at_least(kept, top) == 0, below(at_least(kept, top), CLEAR) == 0))
        return
    fails, no_number = _lacks(s, following, top, KINDS - 1), _lacks(s, following, top, NUMBERS - 1)
    matches = 1 - _lacks(s, following, top, top) if pile else 0.0
    best = max(highest_kind(below(kept, CLEAR)) + 1, top)
    beats = 1 - _lacks(s, following, best, NUMBERS - 1) if best < NUMBERS else 0.0
    picks_up = beats * (at_least(kept, CLEAR) == 0)
    put(out, REPLY, (fails, fails * size(pile) / 4, no_number - fails, matches, matches * (copies(pile, top) == 2)))
    put(out, REPLY + 5, (beats, picks_up, picks_up * size(pile) / 4, fails * size(below(pile, 5)) / 3))
    out[REPLY + 9] = _lacks(s, following, top, min(top + 2, NUMBERS - 1))


@kernel
def write_hidden_features(s: State, out: Floats) -> None:
    cards = choices(s, seat_after(s, s.player, 1))
    _put_bag(out, NEXT_HAND, cards, KINDS, 2)
    put_steps(out, NEXT_HAND + KINDS, highest_kind(cards) + 1, KINDS)

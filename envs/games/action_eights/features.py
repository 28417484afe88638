"""The features of Action Eights: those of Crazy Eights, with the seats in their order of play, and the actions."""

from cardzoo.envs.games import crazy_eights
from cardzoo.envs.games.action_eights.changes import QUEENS, TWOS, reverses, seat_in_order_of_play
from cardzoo.envs.games.crazy_eights.cards import ACES
from cardzoo.envs.games.crazy_eights.rules import DRAW, playable, stock_size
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
    seat_after,
)
from cardzoo.envs.kit.intrinsics.primitives import spare_state

POSITION = Layout(crazy_eights.GAME.features.position)
DEBT = POSITION.add("debt", 4, "Whether the viewer owes at least 2, 4, 6 and 8 cards.")
ACTORS = POSITION.add("actors", 6, "The viewer's twos, queens and aces, and then the unseen ones.")

MOVE = Layout(crazy_eights.GAME.features.move)
EFFECT = MOVE.add("effect", 7, "Whether it is a two, a queen, a reversal or a paid debt, and the actors that it keeps.")
NEXT = MOVE.add("next", 8, "How few cards the seat that then moves has, and a seat that is passed over or must pay.")

HIDDEN = Layout(crazy_eights.GAME.features.hidden)
HELD_TWOS = HIDDEN.add("twos", 5, "For each other seat, whether it holds a two.")

FEATURES = FeatureLayout(POSITION, MOVE, HIDDEN)


@kernel
def write_features(s: State, actions: Words, position: Floats, moves: Floats) -> None:
    table = spare_state(s)
    seat_in_order_of_play(table, s)
    crazy_eights.write_features(table, actions, position, moves)
    hand = s.hands[s.player]
    unseen = s.cards & ~(s.pile | hand)
    put_steps(position, DEBT, s.debt // 2, 4)
    put(position, ACTORS, (count(hand & TWOS) / 2, count(hand & QUEENS) / 2, count(hand & ACES) / 2))
    put(position, ACTORS + 3, (count(unseen & TWOS) / 4, count(unseen & QUEENS) / 4, count(unseen & ACES) / 4))
    for row in range(len(moves)):
        _describe_effect(table, actions[row], moves[row])


@kernel
def _describe_effect(s: State, action: int, out: Floats) -> None:
    is_two, skips, turns = has(TWOS, action), has(QUEENS, action), reverses(s, action)
    kept = s.hands[s.player] & ~bit(action)
    put(out, EFFECT, (is_two, skips, turns, (action == DRAW) & (s.debt > 0)))
    put(out, EFFECT + 4, (kept & TWOS != 0, kept & QUEENS != 0, kept & ACES != 0))
    mover = seat_after(s, s.player, s.players - 1 if turns else 1 + skips)
    cards, neighbours = count(s.hands[mover]), count(s.hands[seat_after(s, s.player, 1)])
    is_again, is_hit = mover == s.player, skips | turns | (is_two & (stock_size(s) + s.reshuffle > 0))
    put(out, NEXT, (1 / max(cards, 1), 1.0 * (cards < 2), 1.0 * (cards < 3), 1.0 * is_again))
    put(out, NEXT + 4, (is_hit / max(neighbours, 1), 1.0 * is_hit * (neighbours < 2), 1.0 * is_hit * (neighbours < 3)))
    if is_again:
        after = spare_state(s)
        after.top, after.suit = action, action // 13
        out[NEXT + 7] = playable(after, kept) != 0


@kernel
def write_hidden_features(s: State, out: Floats) -> None:
    table = spare_state(s)
    seat_in_order_of_play(table, s)
    crazy_eights.write_hidden_features(table, out)
    for index in range(s.players - 1):
        out[HELD_TWOS + index] = table.hands[seat_after(s, s.player, index + 1)] & TWOS != 0

"""A game as a tree with explicit chance. A node never changes, so copies of an OpenSpiel state share it."""

import math
import zlib
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from cardzoo.envs.core import drivers
from cardzoo.envs.core.drivers import Mask
from cardzoo.envs.core.engine import Engine
from cardzoo.envs.core.faults import GameError, locate
from cardzoo.envs.core.history import SeatLogs
from cardzoo.envs.core.origins import Past
from cardzoo.envs.core.tokens import LONGEST_ENTRY, MOST_SHOWN, Logs, first_logs, log_move
from cardzoo.envs.core.transitions import advance, copy_scores, reward_since
from cardzoo.envs.core.variant import Variant
from cardzoo.envs.core.worlds import one_world
from cardzoo.envs.kit import MAX_PLAYERS, Floats, Words, scratch, write_bits
from cardzoo.envs.kit.intrinsics.primitives import state_at
from cardzoo.envs.kit.jit import brief_driver
from cardzoo.envs.kit.state import PLAYING
from cardzoo.envs.open_spiel.stacking import Deck, run_stacked

# `driver` binds these for each game.
rules: Any = None
STATE: Any = None
TOKENS: Any = None
ACTION_COUNT = 0

DEAL = -1  # Stands for the first deal where an action is expected.
OVER, SHUFFLED = -1, -2  # What `_step` returns instead of the next seat.


class _Shared:
    def __deepcopy__(self, memo: dict[int, Any]) -> Self:
        return self


@dataclass(eq=False, slots=True)
class Position(_Shared):
    """A decision, or the end of the game."""

    variant: Variant
    state: Words  # One row.
    player: int  # Or OVER.
    legal: list[int]
    logs: Sequence[bytes]  # By seat, its tokens.
    roots: Sequence[int]  # By seat; see `origins.Opening`.
    rewards: list[float]  # Those of the latest move.
    returns: list[float]

    def child(self, action: int) -> "Node":
        if action not in self.legal:
            names = ", ".join(f"{move} ({self.variant.game.actions[move]})" for move in self.legal)
            raise ValueError(f"Action {action} is not legal here. The legal ones are: {names or 'none'}.")
        return _after(self, action, ())

    def log(self, seat: int) -> Logs:
        return np.frombuffer(self.logs[seat], np.int16)

    def information_state(self, seat: int) -> str:
        vocabulary = self.variant.game.vocabulary
        root = f" from {self.roots[seat] % 2**64:x}" if self.roots[seat] else ""
        return f"player_{seat}{root}: {', '.join([vocabulary[token] for token in self.log(seat).tolist()])}"

    def observe(self, seat: int, observation: Floats) -> None:
        mask = np.empty(len(self.variant.game.actions), np.int8)
        drivers.observe_one(self.variant.game)(self.state, seat, observation, mask)

    def engine(self, size: int, seed: int) -> Engine:
        """Rows that all stand here, with the histories that led here. The seed decides their bots' chance."""
        sizes = np.array([[len(self.log(seat)) for seat in range(self.variant.players)]])
        logs = np.zeros((*sizes.shape, sizes.max()), np.int16)
        for seat, length in enumerate(sizes[0]):
            logs[0, seat, :length] = self.log(seat)
        engine, sources = Engine(self.variant, size, seed), np.zeros(size, np.int64)
        engine.begin_at(self.state, Past(logs, sizes, np.array([self.roots]), sources, is_history=True))
        return engine

    def resampled(self, seat: int, seed: int) -> "Position":
        log = self.log(seat)
        seen = SeatLogs.of_one(log, 0, self.roots[seat])
        world = position_of(one_world(self.variant, self.state, np.array([seat]), seen, seed))
        return replace(world, rewards=self.rewards, returns=self.returns)


@dataclass(eq=False, slots=True)
class Shuffle(_Shared):
    """A chance node that deals the next card of a shuffle. An outcome is a card's number.

    The deck is dealt in *runs*. Most are one card. A small game lists longer ones as `DEALT_AS_SETS`. Their cards
    come lowest first, so that its tree holds each hand once and not in every order.
    """

    before: Position  # All that anybody has seen so far.
    action: int  # The move that shuffles, or DEAL.
    decks: tuple[Deck, ...]  # Its earlier shuffles.
    left: Deck  # In ascending order.
    to_come: tuple[int, ...]  # For each card still to deal, how many cards its run still needs.
    dealt: Deck = ()
    lowest: int = 0  # The least that the next card can be.

    def outcomes(self) -> list[tuple[int, float]]:
        cards, needed = [card for card in self.left if card >= self.lowest], self.to_come[0]
        if needed == 1:
            return [(card, copies / len(cards)) for card, copies in Counter(cards).items()]
        sets = math.comb(len(cards), needed)
        highers = zip(cards, range(len(cards) - 1, needed - 2, -1), strict=False)
        return [(card, math.comb(higher, needed - 1) / sets) for card, higher in highers]

    def child(self, card: int) -> "Node":
        needed = self.to_come[0]
        if card < self.lowest or card not in self.left[: len(self.left) - needed + 1]:
            raise ValueError(f"Chance outcome {card} is not possible here. See chance_outcomes().")
        place = self.left.index(card)
        dealt, left = (*self.dealt, card), self.left[:place] + self.left[place + 1 :]
        if len(self.to_come) == 1:
            return _after(self.before, self.action, (*self.decks, dealt + left))
        return Shuffle(self.before, self.action, self.decks, left, self.to_come[1:], dealt, card if needed > 1 else 0)


@dataclass(eq=False, slots=True)
class Start(_Shared):
    """The chance node that picks the first dealer. Its outcomes are numbered after the cards."""

    before: Position

    @classmethod
    def of(cls, variant: Variant) -> "Start":
        nothing = [0.0] * variant.players
        return cls(
            Position(variant, variant.blank, OVER, [], [b""] * len(nothing), [0] * len(nothing), nothing, nothing)
        )

    def outcomes(self) -> list[tuple[int, float]]:
        variant = self.before.variant
        return [(len(variant.game.cards) + seat, 1 / variant.players) for seat in range(variant.players)]

    def child(self, outcome: int) -> "Node":
        variant, state = self.before.variant, self.before.state.copy()
        if not 0 <= (dealer := outcome - len(variant.game.cards)) < variant.players:
            raise ValueError(f"Chance outcome {outcome} is not possible here. See chance_outcomes().")
        variant.field(state, "dealer")[0] = dealer
        deck = variant.setup.deck
        runs = getattr(variant.game.rules, "DEALT_AS_SETS", [1] * len(deck))
        return _shuffle(replace(self.before, state=state), DEAL, (), deck, runs)


Node = Position | Shuffle | Start


def position_of(world: Engine) -> Position:
    """Where a sampled world begins. What the other seats have seen starts there."""
    assert world.origins is not None
    variant = world.variant
    logs, sizes, roots = (each[0] for each in world.origins.opening(variant, world.rows))
    player = int(world.field("player")[0]) if len(world.playing()) else OVER
    legal = world.mask(world.rows, world.field("player").copy())[0].nonzero()[0].tolist()
    nothing = [0.0] * variant.players
    return Position(variant, world.states, player, legal, list(_cut(logs, sizes)), roots.tolist(), nothing, nothing)


def _shuffle(before: Position, action: int, decks: tuple[Deck, ...], cards: Sequence[int], runs: Sequence[int]) -> Node:
    to_come = tuple(needed for run in runs for needed in range(run, 0, -1))
    if not to_come:
        return _after(before, action, (*decks, tuple(cards)))
    return Shuffle(before, action, decks, tuple(sorted(map(int, cards))), to_come)


def _cut(logs: Logs, sizes: Words) -> Iterator[bytes]:
    return (logs[seat, :size].tobytes() for seat, size in enumerate(sizes.tolist()))


def _after(before: Position, action: int, decks: tuple[Deck, ...]) -> Node:
    """What follows a move or the first deal, given the decks that its shuffles have given so far."""
    node, game = _follow(before, action, decks, 0), before.variant.game
    if isinstance(node, Position) and not game.built_in:
        twin = _follow(before, action, decks, zlib.crc32(node.state.tobytes()))
        if not isinstance(twin, Position) or not np.array_equal(twin.state, node.state):
            raise ValueError(f"{game.id} reads s.seed, which no chance node stands for. Leave chance to shuffle_deck.")
    return node


def _follow(before: Position, action: int, decks: tuple[Deck, ...], seed: int) -> Node:
    variant, game, state, later = before.variant, before.variant.game, before.state.copy(), decks
    variant.field(state, "seed")[0] = seed
    if action == DEAL:
        variant.field(state, "deck")[0, : len(decks[0])] = decks[0]
        variant.field(state, "shuffles")[0], later = 1, decks[1:]
    if not later and (position := _position(before, action, state.copy(), is_made=False)):
        return position
    step = game.rules.reset if action == DEAL else lambda s: advance(game.rules, s, action)
    if (cards := run_stacked(game, state, step, later)) is not None:
        return _shuffle(before, action, decks, cards, [1] * len(cards))
    position = _position(before, action, state, is_made=True)
    assert position is not None
    return position


def _position(before: Position, action: int, state: Words, *, is_made: bool) -> Position | None:
    """Make the move in `state`, unless it has been made. None if it shuffles."""
    variant, seats = before.variant, before.variant.players
    logs, sizes = np.empty((seats, LONGEST_ENTRY), np.int16), np.empty(seats, np.int64)
    paid, mask = np.zeros(seats), np.zeros(len(variant.game.actions), np.int8)
    try:
        player = _step(variant.game)(before.state, action, state, is_made, logs, sizes, paid, mask)
    except GameError as error:
        raise locate(error, variant, state) from None
    if player == SHUFFLED:
        return None
    variant.field(state, "seed")[0] = 0
    if action == DEAL:
        logs, sizes = (each[0] for each in first_logs(variant, state))
    seen, rewards = [old + new for old, new in zip(before.logs, _cut(logs, sizes), strict=True)], paid.tolist()
    returns = [total + reward for total, reward in zip(before.returns, rewards, strict=True)]
    return Position(variant, state, player, mask.nonzero()[0].tolist(), seen, before.roots, rewards, returns)


@brief_driver
def _step(
    earlier: Words,
    action: int,
    later: Words,
    is_made: bool,
    logs: Logs,
    sizes: Words,
    rewards: NDArray[np.float64],
    mask: Mask,
) -> int:
    before, s = state_at(earlier, 0, STATE), state_at(later, 0, STATE)
    if not is_made:
        shuffles = s.shuffles
        if action == DEAL:
            rules.reset(s)
        else:
            advance(rules, s, action)
        if s.shuffles != shuffles:
            return SHUFFLED
    if action != DEAL:
        cards, scores = scratch(MOST_SHOWN), scratch(MAX_PLAYERS)
        copy_scores(before, scores)
        for seat in range(s.players):
            sizes[seat] = log_move(rules, TOKENS, before, action, s, seat, cards, logs[seat], 0)
            rewards[seat] = reward_since(s, seat, scores)
    if s.status != PLAYING:
        return OVER
    write_bits(mask, 0, rules.legal(s), ACTION_COUNT)
    return s.player

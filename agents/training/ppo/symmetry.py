"""Which inputs, hidden units and actions differ only in a suit or a rank that the rules treat alike.

Training shares weights between them, so what is learnt about hearts holds for spades at once. The saved policy is a
plain dense network all the same.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from cardzoo.agents.players.network.dense import Layer
from cardzoo.envs.kit import Game, Words

_SUITS = tuple("CDHS")


class Unit(NamedTuple):
    """Units of one family play the same part, each for its own suit, its own rank, or both."""

    family: str
    suit: str = ""
    rank: str = ""


@dataclass(frozen=True)
class Symmetry:
    segments: Mapping[str, str]  # The pattern that repeats through a segment of the observation.
    like_ranks: tuple[str, ...] = ()
    suit_share: float = 0.75  # Of each hidden layer.
    rank_share: float = 0.0

    def inputs(self, game: Game, segment: str, copy: int = 0) -> list[Unit]:
        """A segment's units. Each `copy` of a segment has families of its own."""
        cards = [(card[-1], card[:-1]) for card in game.cards]
        patterns = {
            "cards": cards,
            "suits": [(suit, "") for suit in _SUITS],
            "ranks": [("", rank) for suit, rank in cards if suit == _SUITS[0]],
            "plain": [("", "")],
        }
        pattern = [pair for part in self.segments.get(segment, "plain").split() for pair in patterns[part]]
        where = game.observation[segment]
        repeats = range((where.stop - where.start) // len(pattern))
        return [self._unit(f"{segment} {copy} {repeat}", *pair) for repeat in repeats for pair in pattern]

    def actions(self, game: Game) -> list[Unit]:
        def unit(action: str) -> Unit:
            if action in game.cards:
                return self._unit("card", action[-1], action[:-1])
            return Unit(action[:-1], action[-1]) if action.split()[-1] in _SUITS else Unit(action)

        return [unit(action) for action in game.actions]

    def hidden(self, width: int) -> list[Unit]:
        by_suit = range(int(width * self.suit_share) // len(_SUITS))
        by_rank = range(int(width * self.rank_share) // max(len(self.like_ranks), 1))
        units = [Unit(f"suit {family}", suit=suit) for family in by_suit for suit in _SUITS]
        units += [Unit(f"rank {family}", rank=rank) for family in by_rank for rank in self.like_ranks]
        return units + [Unit(f"plain {family}") for family in range(width - len(units))]

    def actor(self, game: Game, hidden: Sequence[int]) -> list[list[Unit]]:
        """The units of each of an actor's layers, from its inputs on."""
        seen = [unit for segment in game.observation for unit in self.inputs(game, segment)]
        return [seen, *map(self.hidden, hidden), self.actions(game)]

    def _unit(self, name: str, suit: str, rank: str) -> Unit:
        if rank in self.like_ranks:
            return Unit(f"{name} {bool(suit)} any", suit, rank)
        return Unit(f"{name} {bool(suit)} {rank}", suit)


SYMMETRIES = {
    "belote-v0": Symmetry(
        dict.fromkeys(["hand", "masters", "beating", "safe", "trick", "played", "may_hold"], "cards")
        | dict.fromkeys(["turned_suit", "trump", "led", "lengths", "strengths"], "suits")
    ),
    # Ranks do differ in their penalties, but those decide only the few games that end with everybody passing.
    "crazy_eights-v0": Symmetry(
        dict.fromkeys(["hand", "pile", "held"], "cards")
        | dict.fromkeys(["top_suit", "suit", "drew_on", "buried"], "suits")
        | {"top_rank": "ranks", "lacks": "ranks suits"},
        like_ranks=("A", "2", "3", "4", "5", "6", "7", "9", "10", "J", "Q", "K"),
        suit_share=0.44,
        rank_share=0.38,
    ),
}


def families_of(units: Sequence[Unit]) -> Words:
    return np.unique([unit.family for unit in units], return_inverse=True)[1]


def ties_between(inputs: Sequence[Unit], outputs: Sequence[Unit]) -> Words:
    """A number for each weight, as (outputs, inputs). Weights with the same number are to be equal."""
    kinds = families_of(outputs)[:, None] * len(inputs) + families_of(inputs)
    for trait in ("suit", "rank"):
        to, source = (np.array([getattr(unit, trait) for unit in units]) for units in (outputs, inputs))
        kinds = 2 * kinds + ((to[:, None] == source) & (source != ""))
    return np.unique(kinds, return_inverse=True)[1].reshape(kinds.shape)


def by_suit(units: Sequence[Unit]) -> tuple[Words, Words]:
    """The places of each suit's units, with like ones in one column, and the places of the others."""
    suits = np.array([unit.suit for unit in units])
    return np.array([np.flatnonzero(suits == suit) for suit in _SUITS]), np.flatnonzero(suits == "")


def shared_weights(weights: NDArray[Any], ties: Words) -> NDArray[np.float64]:
    """For each number in `ties`, the mean of its weights. Zeros do not count: those are of inputs that never varied."""
    return np.bincount(ties.ravel(), weights.ravel()) / np.maximum(np.bincount(ties.ravel(), weights.ravel() != 0), 1)


def is_symmetric(game: Game, layers: Sequence[Layer]) -> bool:
    """Whether the layers are those of a network that shared its weights."""
    if game.id not in SYMMETRIES:
        return False
    units = SYMMETRIES[game.id].actor(game, [len(biases) for _, biases in layers[:-1]])
    for (weights, _), pair in zip(layers, pairwise(units), strict=True):
        ties = ties_between(*pair).T
        if not np.allclose(weights, shared_weights(weights, ties)[ties] * (weights != 0), atol=1e-3):
            return False
    return True

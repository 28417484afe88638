"""The networks of runs that began in 0.1.0 or 0.2.0 with `share_weights`. Importing this imports torch.

They share weights between inputs, hidden units and actions that differ only in a suit or a rank that the rules treat
alike. No new run does so, since features give the same gain.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from cardzoo.agents.players.network.dense import Layer
from cardzoo.agents.training.ppo.games import TrainingGames
from cardzoo.agents.training.ppo.networks import LAST_SCALE, Stack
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

    def _unit(self, name: str, suit: str, rank: str) -> Unit:
        if rank in self.like_ranks:
            return Unit(f"{name} {bool(suit)} any", suit, rank)
        return Unit(f"{name} {bool(suit)} {rank}", suit)


_SYMMETRIES = {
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


class Tied(nn.Module):
    """A dense layer whose weights are copies of fewer parameters."""

    def __init__(self, inputs: Sequence[Unit], outputs: Sequence[Unit], scale: float) -> None:
        super().__init__()
        self._families = _families_of(outputs)
        kinds = self._families[:, None] * len(inputs) + _families_of(inputs)
        for trait in ("suit", "rank"):
            to, source = (np.array([getattr(unit, trait) for unit in units]) for units in (outputs, inputs))
            kinds = 2 * kinds + ((to[:, None] == source) & (source != ""))
        self._ties = np.unique(kinds, return_inverse=True)[1].reshape(kinds.shape)  # Equal for equal weights.
        copies = np.array([np.bincount(row)[row] for row in self._ties])  # Of each weight, among those into its output.
        self._scale = (copies**-0.75).astype(np.float32)
        distinct = (1 / copies).sum(axis=1).mean()
        self.weights = nn.Parameter(torch.randn(self._ties.max() + 1) * (2 / distinct) ** 0.5 * scale)
        self.biases = nn.Parameter(torch.zeros(self._families.max() + 1))

    def forward(self, inputs: Tensor) -> Tensor:
        ties, scale, families = (
            torch.as_tensor(each, device=inputs.device) for each in (self._ties, self._scale, self._families)
        )
        weights = self.weights.index_select(0, ties.flatten()).view(ties.shape) * scale
        return nn.functional.linear(inputs, weights.to(inputs.dtype), self.biases[families].to(inputs.dtype))

    def arrays(self) -> Layer:
        weights, biases = self.weights.numpy(force=True), self.biases.numpy(force=True)
        return (weights[self._ties] * self._scale).T.copy(), biases[self._families]

    def copy(self, layer: Layer) -> None:
        self.weights.detach().copy_(torch.tensor(_means(layer[0].T / self._scale, self._ties)))
        self.biases.detach().copy_(torch.tensor(_means(layer[1], self._families)))


def share_weights(actor: Stack, critic: Stack, games: TrainingGames) -> None:
    """Replace every layer of the actor and the critic by a tied one."""
    game, symmetry = games.variant.game, _SYMMETRIES[games.variant.game.id]
    of_actor, of_critic = ([symmetry.hidden(len(each.bias)) for each in stack.layers[:-1]] for stack in (actor, critic))
    seen = [unit for segment in game.observation for unit in symmetry.inputs(game, segment)]
    hands = [unit for seat in range(games.variant.players - 1) for unit in symmetry.inputs(game, "hand", seat)]
    of_actor = [seen, *of_actor, symmetry.actions(game)]
    of_critic = [of_actor[1] + hands, *of_critic, [Unit(f"value {side}") for side in range(games.sides)]]
    for stack, units in ((actor, of_actor), (critic, of_critic)):
        for index, (inputs, outputs) in enumerate(pairwise(units)):
            stack[2 * index] = Tied(inputs, outputs, LAST_SCALE if outputs is units[-1] else 1.0)


def _families_of(units: Sequence[Unit]) -> Words:
    return np.unique([unit.family for unit in units], return_inverse=True)[1]


def _means(weights: NDArray[Any], ties: Words) -> NDArray[np.float64]:
    """For each number in `ties`, the mean of its weights. Zeros do not count: those are of inputs that never varied."""
    return np.bincount(ties.ravel(), weights.ravel()) / np.maximum(np.bincount(ties.ravel(), weights.ravel() != 0), 1)

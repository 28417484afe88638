"""The networks that choose moves: on the observation, on features, or a user's. Importing this imports torch."""

import copy
from abc import abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import pairwise
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import pad

from cardzoo.agents.players.base import Bot
from cardzoo.agents.players.network.agent import NetworkAgent, PolicyAgent
from cardzoo.agents.players.network.archive import Arrays
from cardzoo.agents.players.network.dense import Layer
from cardzoo.agents.players.network.features import describe, features_fingerprint, features_of
from cardzoo.agents.players.network.network import Network, encoding_of
from cardzoo.agents.training.ppo.layers import Dense, Signal, Stack, Tied, suits_first
from cardzoo.agents.training.ppo.positions import Positions
from cardzoo.agents.training.ppo.symmetry import Symmetry, by_suit
from cardzoo.envs import Turns
from cardzoo.envs.core.turns import decisions_of
from cardzoo.envs.kit import Floats, Game

ILLEGAL_LOGIT = -1e4
MASKS, MOVES = "masks", "moves"
_MOVES_AT_ONCE = 128  # Moves are padded to a multiple of this: torch builds a bfloat16 kernel for each new shape.

# A row for each decision, by name. MOVES has a row for each move in MASKS instead.
Inputs = dict[str, Tensor]
AnyActor = TypeVar("AnyActor", bound="Actor")


class Actor(nn.Module):
    """Called on `Inputs`, it gives the masked logits, and a signal of `shared_size` units for the critic."""

    game: Game
    shared_size: int
    suffix = ".npz"

    @abstractmethod
    def read(self, positions: Positions) -> Arrays:
        """Its inputs. They hold nothing that the seat does not know."""

    @abstractmethod
    def snapshot(self) -> Arrays:
        """The weights as they are now."""

    @abstractmethod
    def player(self, snapshot: Arrays, greedy: bool = False) -> Bot: ...

    @abstractmethod
    def save(self, path: Path, snapshot: Arrays, greedy: bool, training: Any) -> None: ...

    def watch(self, positions: Positions) -> None:
        """It is shown a sample of what it trains on."""

    @property
    def device(self) -> torch.device:
        return next(self.parameters()).device


def frozen(actor: AnyActor) -> AnyActor:
    """A copy that training leaves as it is."""
    shared: dict[int, Any] = {id(actor.game): actor.game}
    return copy.deepcopy(actor, shared).eval().requires_grad_(False)


def as_tensors(arrays: Arrays, device: torch.device, precision: torch.dtype = torch.float32) -> Inputs:
    kinds = {name: precision if array.dtype.kind == "f" else None for name, array in arrays.items()}
    return {name: torch.from_numpy(array).to(device, kinds[name]) for name, array in arrays.items()}


class LayeredActor(Actor):
    """One that an `.npz` file can hold."""

    blank: Network

    def __init__(self, game: Game, inputs: int) -> None:
        super().__init__()
        self.game = game
        self.lowest, self.highest = np.ones(inputs, np.float32), np.zeros(inputs, np.float32)

    @abstractmethod
    def copy(self, network: Network) -> None:
        """Take over the weights of a network of the same shape."""

    def widen_ranges(self, inputs: Floats) -> None:
        self.lowest, self.highest = np.minimum(self.lowest, inputs.min(0)), np.maximum(self.highest, inputs.max(0))

    def _trust(self, first: Layer) -> None:
        """An input that a copied network reads has been trained, whether or not it varies here."""
        is_read = first[0].any(axis=1)
        self.lowest[is_read], self.highest[is_read] = 0, 1

    def _arrays(self, layers: list[Layer], move_layers: Sequence[Layer] = ()) -> Arrays:
        """In half precision, and blind to inputs that never varied in training.

        Their weights are still random, and would be noise wherever those inputs do vary: match scores, more seats.
        """
        (weights, biases), constant = layers[0], self.lowest == self.highest
        biases = biases + (self.lowest[constant, None] * weights[constant]).sum(axis=0)
        weights[constant] = 0
        arrays = replace(self.blank, layers=[(weights, biases), *layers[1:]], move_layers=move_layers).arrays
        if not all((np.abs(array) < np.finfo(np.float16).max).all() for array in arrays.values()):
            raise ValueError("Training has diverged. Start a new run with a lower learning_rate.")
        return {name: array.astype(np.float16) for name, array in arrays.items()}

    def player(self, snapshot: Arrays, greedy: bool = False) -> Bot:
        return on_device(PolicyAgent(self.blank.with_arrays(snapshot), greedy), self.game, self.device)

    def save(self, path: Path, snapshot: Arrays, greedy: bool, training: Any) -> None:
        replace(self.blank, greedy=greedy, training=training).with_arrays(snapshot).save(path)


class DenseActor(LayeredActor):
    """From the observation to a logit for each action. The critic reads its first layer."""

    action_order: Tensor

    def __init__(self, game: Game, hidden: Sequence[int], activation: str, symmetry: Symmetry | None) -> None:
        super().__init__(game, game.observation.size)
        sizes = [game.observation.size, *hidden, len(game.actions)]
        self.blank, self.shared_size = Network(game.id, encoding_of(game), (), activation), sizes[bool(hidden)]
        self.units = symmetry.actor(game, hidden) if symmetry else None
        if self.units:
            self._input_order, (suited, plain) = by_suit(self.units[0]), by_suit(self.units[-1])
            self.register_buffer("action_order", torch.tensor(np.r_[suited.ravel(), plain].argsort()))
        self.stack = Stack(map(Tied, pairwise(self.units)) if self.units else map(Dense, pairwise(sizes)), activation)

    def read(self, positions: Positions) -> Arrays:
        seen = positions.observation()
        if not self.units:
            return {"observation": seen, MASKS: positions.masks()}
        suited, plain = (seen.take(places, axis=1, mode="wrap") for places in self._input_order)
        return {"suited": suited, "plain": plain, MASKS: positions.masks()}

    def forward(self, inputs: Inputs) -> tuple[Tensor, Signal]:
        names = ("suited", "plain") if self.units else ("observation",)
        signals = self.stack.signals(*(suits_first(inputs[name]) for name in names))
        logits, *plain = signals[-1]
        if plain:
            logits = torch.cat([*logits, *plain], dim=1).float().index_select(1, self.action_order)
        return torch.where(inputs[MASKS], logits.float(), ILLEGAL_LOGIT), signals[min(1, len(signals) - 2)]

    def watch(self, positions: Positions) -> None:
        self.widen_ranges(positions.observation())

    def snapshot(self) -> Arrays:
        return self._arrays(self.stack.arrays())

    def copy(self, network: Network) -> None:
        self.stack.copy(network.layers)
        self._trust(network.layers[0])


class MoveScorer(LayeredActor):
    """One small network scores every legal move from its features, in the context of the position's.

    So what is learnt of one card holds for any other in its place. The critic reads the position's last hidden layer,
    and the moves', weighed by their probabilities.
    """

    def __init__(self, game: Game, hidden: Sequence[int], move_hidden: Sequence[int], patience: int = 0) -> None:
        features = features_of(game)
        super().__init__(game, features.POSITION.size)
        self.blank = Network(game.id, encoding_of(game), (), features=features_fingerprint(game), patience=patience)
        sizes = [features.POSITION.size, *hidden, move_hidden[0]]
        self.trunk = Stack(map(Dense, pairwise(sizes)), last_scale=0.5)
        self.entry = Dense((features.MOVE.size, move_hidden[0]))
        self.head = Stack(map(Dense, pairwise([*move_hidden, 1])))
        self.shared_size = sizes[-2] + move_hidden[-1]

    def read(self, positions: Positions) -> Arrays:
        return dict(zip(("position", MOVES, MASKS), describe(self.game, positions.states, positions.rows), strict=True))

    def forward(self, inputs: Inputs) -> tuple[Tensor, Signal]:
        masks = inputs[MASKS]
        places = masks.flatten().nonzero()[:, 0]
        idle = -len(places) % _MOVES_AT_ONCE
        owners = pad(places // masks.shape[1], (0, idle), value=len(masks) - 1)
        *_, (position,), (context,) = self.trunk.signals(inputs["position"])
        joined = self.entry(pad(inputs[MOVES], (0, 0, 0, idle)))[0] + _spread(context, owners)
        *_, (moves,), (scores,) = self.head.signals(joined.relu_())
        logits = torch.full((masks.numel(),), ILLEGAL_LOGIT, device=masks.device)
        logits = logits.index_put_((places,), scores[: len(places), 0].float()).view(masks.shape)
        shares = pad(logits.detach().softmax(dim=1).flatten().index_select(0, places).to(moves.dtype), (0, idle))
        return logits, (torch.cat([position, _total(moves * shares[:, None], owners, len(masks))], dim=1),)

    def watch(self, positions: Positions) -> None:
        self.widen_ranges(self.read(positions)["position"])

    def snapshot(self) -> Arrays:
        return self._arrays(self.trunk.arrays(), [self.entry.arrays(), *self.head.arrays()])

    def copy(self, network: Network) -> None:
        self.trunk.copy(network.layers)
        self.entry.copy(network.move_layers[0])
        self.head.copy(network.move_layers[1:])
        self._trust(network.layers[0])


def _totals(moves: Tensor, owners: Tensor, size: int) -> Tensor:
    """Each position's sum over its moves. `index_add`, which autograd would use, is far slower."""
    starts = torch.searchsorted(owners, torch.arange(size, device=owners.device))
    return nn.functional.embedding_bag(torch.arange(len(moves), device=owners.device), moves, starts, mode="sum")


class _Spread(torch.autograd.Function):
    """From a row for each position to one for each move."""

    @staticmethod
    def forward(ctx: Any, positions: Tensor, owners: Tensor) -> Tensor:
        ctx.owners, ctx.size = owners, len(positions)
        return positions.index_select(0, owners)

    @staticmethod
    def backward(ctx: Any, *gradients: Tensor) -> tuple[Tensor, None]:
        return _totals(gradients[0], ctx.owners, ctx.size), None


class _Total(torch.autograd.Function):
    """And back."""

    @staticmethod
    def forward(ctx: Any, moves: Tensor, owners: Tensor, size: int) -> Tensor:
        ctx.owners = owners
        return _totals(moves.detach(), owners, size)

    @staticmethod
    def backward(ctx: Any, *gradients: Tensor) -> tuple[Tensor, None, None]:
        return gradients[0].contiguous().index_select(0, ctx.owners), None, None


_spread: Callable[..., Tensor] = _Spread.apply
_total: Callable[..., Tensor] = _Total.apply


class TorchAgent(NetworkAgent):
    """Plays a frozen copy of an actor, on that actor's device."""

    def __init__(self, actor: Actor, greedy: bool, reads_history: bool = False, patience: int = 0) -> None:
        self.actor, self._greedy, self.reads_history, self._patience = actor.eval(), greedy, reads_history, patience

    def patience(self, game: Game) -> int:
        return self._patience

    def is_greedy(self, game: Game) -> bool:
        return self._greedy

    @torch.no_grad()
    def logits(self, turns: Turns) -> Floats:
        due = decisions_of(turns)
        positions = Positions(due.variant.game, due.worlds, np.arange(len(turns)), due.seats, turns.tokens)
        return self.actor(as_tensors(self.actor.read(positions), self.actor.device))[0].numpy(force=True)


def on_device(bot: Bot, game: Game, device: torch.device) -> Bot:
    """The bot, with its network on the device if it has one. The processor plays it quickest as it is."""
    if device.type == "cpu" or not isinstance(bot, PolicyAgent):
        return bot
    return TorchAgent(
        actor_of(bot.network_for(game), game).to(device), bot.is_greedy(game), patience=bot.patience(game)
    )


def actor_of(network: Network, game: Game) -> LayeredActor:
    hidden, move_hidden = network.hidden_sizes
    with torch.random.fork_rng(devices=[]):
        actor = (
            MoveScorer(game, hidden, move_hidden) if move_hidden else DenseActor(game, hidden, network.activation, None)
        )
    actor.copy(network)
    return actor

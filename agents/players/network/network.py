"""A network of dense layers, and its policy file."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from importlib.metadata import version
from pathlib import Path
from typing import Annotated, Any

import msgspec
import numpy as np

from cardzoo.agents.players.network import integers
from cardzoo.agents.players.network.archive import Arrays, read_archive, reading, write_archive
from cardzoo.agents.players.network.dense import ROWS_AT_ONCE, Layer, Packed, Room, make_room, pack
from cardzoo.agents.players.network.forward import apply_dense, moves_from, play_dense
from cardzoo.agents.players.network.move_scores import Scorer, score_moves, scorer_of
from cardzoo.envs.core.features import features_at
from cardzoo.envs.kit import FeatureLayout, Floats, Game, Words
from cardzoo.envs.kit.family import lineage, may_play

FORMAT = 3
Patience = Annotated[int, msgspec.Meta(ge=0, le=10**6)]


def encoding_of(game: Game) -> str:
    """A fingerprint of what a network's inputs and outputs stand for."""
    layout = [(segment.name, int(segment.size)) for segment in game.observation.segments]
    return hashlib.sha256(repr((layout, game.actions)).encode()).hexdigest()[:16]


def check_trained_for(game: Game, game_id: str, fits: bool, name: str) -> None:
    if not may_play(game, game_id):
        raise ValueError(f"{name} was trained for {game_id:.60}, so it cannot play {game.id}.")
    if not fits:
        raise ValueError(f"{name} was trained on another encoding of {game.id}'s inputs or actions. Retrain.")


def features_read(game: Game, fingerprint: str | None) -> FeatureLayout | None:
    """The features with that fingerprint: the game's own, or those of a parent to which it has only added."""
    own = game.features
    for known in (each.features for each in lineage(game)):
        starts = own.position.segments[: len(known.position)], own.move.segments[: len(known.move)]
        if known.fingerprint == fingerprint and starts == (known.position.segments, known.move.segments):
            return known
    return None


class PolicyHeader(msgspec.Struct, kw_only=True):
    """What a policy file of either kind says of itself."""

    game: str
    encoding: str
    greedy: bool
    training: Any = {}
    cardzoo: Any = msgspec.field(default_factory=lambda: version("cardzoo"))


class _Header(PolicyHeader, kw_only=True):
    activation: str
    features: str | None = None
    patience: Patience = 0
    in_integers: bool = False

    def __post_init__(self) -> None:
        if (self.patience or self.in_integers) and not self.features:
            raise ValueError("only a network on features can have a patience, or play in integers")
        if self.activation not in ("relu", "tanh"):
            raise ValueError("its activation must be relu or tanh")


_IN_HEADER = ("game", "encoding", "activation", "greedy", "training", "features", "patience", "in_integers")


@dataclass(frozen=True, eq=False)
class Network:
    """Dense layers from an observation to one logit for each action.

    With `features`, the layers read the position's instead, and give a context. That is added to the first of the
    `move_layers`, which lead from a move's features to its logit.
    """

    game: str  # With its version.
    encoding: str
    layers: Sequence[Layer]
    activation: str = "relu"
    greedy: bool = False
    training: Mapping[str, Any] = field(default_factory=dict)  # How it was made. Its play does not depend on this.
    # Three rows, with each input's mean, scale and limit: the first layer reads (input - mean) * scale, clipped.
    normalisation: Floats | None = None
    features: str | None = None  # Their fingerprint.
    move_layers: Sequence[Layer] = ()
    patience: int = 0  # See `temperatures`.
    in_integers: bool = False  # Whether it plays in 16-bit integers, which is quicker.

    @property
    def arrays(self) -> Arrays:
        scaling = {} if self.normalisation is None else {"normalisation": self.normalisation}
        return layer_arrays(self.layers) | layer_arrays(self.move_layers, "move_") | scaling

    @property
    def hidden_sizes(self) -> tuple[list[int], list[int]]:
        """Of the layers, and of those for moves."""
        return [len(biases) for _, biases in self.layers[:-1]], [len(biases) for _, biases in self.move_layers[:-1]]

    def with_arrays(self, arrays: Arrays) -> "Network":
        layers, scaling = layers_in(arrays), arrays.get("normalisation")
        if scaling is not None and (scaling.shape != (3, len(layers[0][0])) or scaling.dtype != np.float32):
            raise ValueError("its normalisation must be three rows of float32, with a column for each input")
        moves = layers_in(arrays, "move_") if self.features else []
        if moves and (len(moves) < 2 or (len(moves[0][1]), len(moves[-1][1])) != (len(layers[-1][1]), 1)):
            raise ValueError("the shapes of the layers for moves do not fit")
        if moves and (scaling is not None or self.activation != "relu"):
            raise ValueError("a network on features has ReLU, and no normalisation")
        if self.in_integers and not integers.fits_integers([*layers, *moves]):
            raise ValueError("its weights are too large for 16-bit integers")
        return replace(self, layers=layers, normalisation=scaling, move_layers=moves)

    def save(self, path: Path, kind: str = "policy") -> None:
        header = _Header(**{name: getattr(self, name) for name in _IN_HEADER})
        is_plain = self.normalisation is None and not self.features  # Then the first release can play it too.
        write_archive(path, kind, header, self.arrays, format_number=1 if is_plain else 2 + self.in_integers)

    @staticmethod
    def load(path: Path, kind: str = "policy") -> "Network":
        header, arrays = read_archive(path, kind, _Header, newest=FORMAT)
        with reading(path, kind):
            return Network(layers=(), **{name: getattr(header, name) for name in _IN_HEADER}).with_arrays(arrays)

    @property
    def sizes(self) -> tuple[int, int]:
        """Of the observation and the actions or, with `features`, of the position's and a move's."""
        return len(self.layers[0][0]), len(self.move_layers[0][0] if self.features else self.layers[-1][1])

    def sizes_for(self, game: Game) -> tuple[int, int] | None:
        """The `sizes` that the game needs, or None if it has other features."""
        if not self.features:
            return game.observation.size, len(game.actions)
        features = features_read(game, self.features)
        return None if features is None else (features.position.size, features.move.size)

    def check_game(self, game: Game, name: str) -> None:
        fits = (self.encoding, self.sizes) == (encoding_of(game), self.sizes_for(game))
        check_trained_for(game, self.game, fits, name)

    def outputs(self, game: Game, inputs: Floats) -> Floats:
        """The layers alone, on rows of any inputs: search's networks read more than an observation."""
        (numbers, sizes, _), out = self._packed, np.empty((len(inputs), len(self.layers[-1][1])), np.float32)
        apply_dense(game)(inputs, numbers, sizes, self.activation == "tanh", self._room(len(inputs)), out)
        return out

    @cached_property
    def _packed(self) -> tuple[Floats, Words, Floats]:
        scaling = np.zeros((3, 0)) if self.normalisation is None else self.normalisation
        return *pack(self.layers), np.array(scaling, np.float32, order="C")

    @cached_property
    def _packed_moves(self) -> Packed:
        return pack(self.move_layers)

    @cached_property
    def rounded(self) -> integers.Layers:
        return integers.rounded(self.layers, self.move_layers)

    def _room(self, rows: int) -> Room:
        return make_room(min(max(rows, 1), ROWS_AT_ONCE), self._packed[1])

    def scorer(self, game: Game) -> Scorer:
        return scorer_of(game, self._packed[:2], self._packed_moves)

    def choose(
        self, game: Game, states: Words, rows: Words, keys: Words, greedy: bool, logits: Floats | None = None
    ) -> Words:
        """The move of the seat on turn in each row, and its `logits` if wanted. The game must pass `check_game`."""
        if self.features and not self.in_integers:
            features = features_at(game, states, rows, forced=False)
            logits = np.zeros((len(rows), len(game.actions)), np.float32) if logits is None else logits
            logits[features.row, features.action] = score_moves(game, self.scorer(game), features)
            return moves_from(game, states[rows], keys, logits, greedy, self.patience)
        actions, logits = np.empty(len(rows), np.int64), np.empty((0, 0), np.float32) if logits is None else logits
        if self.in_integers:
            player, space = (self.rounded, bool(greedy), self.patience), integers.make_room(game, self.rounded)
            integers.play_integers(game)(states, rows, keys, player, space, actions, logits)
        else:
            room, tanh = self._room(len(rows)), self.activation == "tanh"
            play_dense(game)(states, rows, keys, *self._packed, tanh, greedy, room, actions, logits)
        return actions


def layer_arrays(layers: Sequence[Layer], prefix: str = "") -> Arrays:
    names = ("weights", "biases")
    return {f"{prefix}{names[k]}_{index}": layer[k] for index, layer in enumerate(layers) for k in range(2)}


def layers_in(arrays: Arrays, prefix: str = "") -> list[Layer]:
    """The layers that `layer_arrays` stored, checked so that the compiled loop can trust their shapes."""
    layers: list[Layer] = []
    while not layers or f"{prefix}weights_{len(layers)}" in arrays:
        weights, biases = arrays[f"{prefix}weights_{len(layers)}"], arrays[f"{prefix}biases_{len(layers)}"]
        fits = weights.ndim == 2 and weights.size and biases.shape == weights.shape[1:]
        if not fits or (layers and len(weights) != len(layers[-1][1])):
            raise ValueError(f"the shapes of layer {len(layers)} do not fit")
        if weights.dtype.kind != "f" or biases.dtype.kind != "f":
            raise ValueError(f"layer {len(layers)} is not made of floats")
        if float(max(np.abs(weights).max(), np.abs(biases).max())) > float(np.finfo(np.float32).max):
            raise ValueError(f"layer {len(layers)} has numbers too large for float32")
        layers.append((weights, biases))
    return layers

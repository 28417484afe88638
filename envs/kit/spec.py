"""What a game declares about itself. Spaces, checks and the tables in the docs derive from this."""

import hashlib
import sys
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from types import ModuleType
from typing import Any, NamedTuple

import numba
import numpy as np

from cardzoo.envs.kit.options import Option

MOST_STAGED = 2**14  # The largest observation that a driver puts on its stack.

REQUIRED_PARTS = ("setup", "reset", "legal", "apply", "observe", "reveal", "shown", "resample", "view")
_INHERITED_PARTS = (*REQUIRED_PARTS, "shown_at_deal", "write_features", "write_hidden_features")
_PYTHON_PARTS = ("setup", "view")
_SHIPPED_LAYOUTS: set[int] = set()  # Their ids. A segment that a variant added to one would change the parent too.


class Segment(NamedTuple):
    """A part of a `Layout`: its `name`, the index at which it starts (`start`), its `size`, and its `meaning`."""

    name: str
    start: int
    size: int
    meaning: str


class Layout(Mapping[str, slice]):
    """The named segments of an encoding, as in `observation[layout["hand"]]`.

    `segments` lists them, and `size` is their total. A variant's layout starts from its parent's: `Layout(parent)`.
    """

    def __init__(self, parent: "Layout | None" = None) -> None:
        self.segments: list[Segment] = list(parent.segments) if parent else []
        self.size: int = parent.size if parent else 0

    def add(self, name: str, size: int, meaning: str) -> int:
        """Append a segment and return where it starts."""
        if id(self) in _SHIPPED_LAYOUTS:
            raise ValueError("This layout is one of our games'. Add to a copy of it: Layout(parent).")
        self.segments.append(Segment(name, self.size, size, meaning))
        self.size += size
        return self.size - size

    def __getitem__(self, name: str) -> slice:
        return {part.name: slice(part.start, part.start + part.size) for part in self.segments}[name]

    def __iter__(self) -> Iterator[str]:
        return (part.name for part in self.segments)

    def __len__(self) -> int:
        return len(self.segments)


@dataclass(frozen=True, eq=False)
class FeatureLayout:
    """The named parts of a game's features. The game's `write_features` fills `position` and `move`."""

    position: Layout
    """What the seat to move knows of the position."""
    move: Layout
    """What it knows of one legal move."""
    hidden: Layout = field(default_factory=Layout)
    """What it cannot see, for the critic in training. If this has segments, `write_hidden_features` fills them."""
    declared: bool = True
    """False for the default: the observation, and a flag for the action's number."""

    @property
    def fingerprint(self) -> str:
        """A hash of the segments that a policy reads, which its file keeps."""
        layouts = [[(part.name, int(part.size)) for part in layout.segments] for layout in (self.position, self.move)]
        return hashlib.sha256(repr(layouts).encode()).hexdigest()[:16]


@dataclass(frozen=True)
class Setup:
    """What a set of options means for a new game.

    `deck` lists the card numbers in a fixed order. The game deals the shuffled deck in the order of `piles`, which
    says how many cards each seat gets of each: `{"hands": 5}` is five cards to seat 0, then five to seat 1, and so on.
    The rest is the stock, top card first, or is set aside if `stock` is false. `fields` are written into the state.
    """

    deck: Sequence[int]
    piles: Mapping[str, int]
    stock: bool = True
    fields: Mapping[str, Any] = field(default_factory=dict)

    def with_fields(self, **fields: Any) -> "Setup":
        """A copy that also writes these fields, for a variant whose `setup` calls its parent's."""
        return replace(self, fields={**self.fields, **fields})


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Game:
    """What a game declares about itself. Its module holds this as `GAME`, beside the functions with its rules.

    `module` is the `__name__` of that module. `name` and `version` make up the game's id, and `title` is for people.
    `players` has the table sizes that are allowed, and `default_players` the usual one. `teams` is the number of teams:
    seat k plays for team `k % teams`, and with None each seat plays alone. `options` are the game's own options.
    `cards` and `actions` name each card and each action, by its number. `state` comes from `state_record`.
    `observation` is the layout of an observation, and `hidden` that of what `env.state()` adds to seat 0's.
    `features` has the layouts of the features. Without it, they are the observation and the action's number.
    `parent` is the game of which this one is a variant. A `small` variant is meant to be solved exactly, so it
    refuses the policies that were made for its parent.
    """

    module: str
    name: str
    title: str
    version: int = 0
    players: range
    default_players: int
    teams: int | None = None
    options: tuple[Option, ...] = ()
    cards: tuple[str, ...]
    actions: tuple[str, ...]
    state: np.dtype[Any]
    observation: Layout
    hidden: Layout
    features: FeatureLayout = field(default_factory=lambda: FeatureLayout(Layout(), Layout(), declared=False))
    parent: "Game | None" = None
    small: bool = False

    def variant(self, module: str, name: str, *, fields: Mapping[str, Any] | None = None, **changes: Any) -> "Game":
        """A game that is this one, except for what its module defines. Pass `__name__` as `module`.

        `fields` are added to the state, and are written as for `state_record`. Any other keyword of `Game` replaces
        this game's value, as in `actions=(*GAME.actions, "knock")`.
        """
        if "state" in changes:
            raise ValueError("A variant keeps its parent's state. Add to it with fields={'name': np.int64}.")
        if tuple(changes.get("actions", self.actions))[: len(self.actions)] != self.actions:
            raise ValueError(
                f"A variant's actions must begin with all of {self.id}'s, whose kernels use their numbers."
            )
        title = self.title if name == self.name else name.replace("_", " ").capitalize()
        changes = {"title": title, "version": 0, "small": False, **changes}
        state = extended_record(self.state, fields) if fields else self.state
        # The module is still running, so whatever it defines from here on takes the place of these.
        for part in _INHERITED_PARTS:
            if hasattr(self.rules, part):
                vars(sys.modules[module]).setdefault(part, getattr(self.rules, part))
        return replace(self, module=module, name=name, state=state, parent=self, **changes)

    def __post_init__(self) -> None:
        if not self.features.declared:
            move = Layout()
            move.add("action", len(self.actions), "A flag for each action, of which the move's own is set.")
            object.__setattr__(self, "features", FeatureLayout(self.observation, move, declared=False))
        if self.built_in:
            layouts = self.observation, self.hidden, self.features.position, self.features.move, self.features.hidden
            _SHIPPED_LAYOUTS.update(map(id, layouts))

    @property
    def id(self) -> str:
        """The name with the version, such as `belote-v0`."""
        return f"{self.name}-v{self.version}"

    @property
    def rules(self) -> ModuleType:
        """The game's module."""
        return sys.modules[self.module]

    @property
    def built_in(self) -> bool:
        """Whether the game ships with cardzoo."""
        return self.module.startswith("cardzoo.envs.games.")

    @cached_property
    def tokens(self) -> Layout:
        """The named parts of the vocabulary."""
        layout = Layout()
        for name, meaning, words in _token_kinds(self):
            layout.add(name, len(words), meaning)
        return layout

    @cached_property
    def vocabulary(self) -> tuple[str, ...]:
        """Each token's name, by its number."""
        return tuple(word for _, _, words in _token_kinds(self) for word in words)

    def __repr__(self) -> str:
        return f"<Game {self.id}>"


def extended_record(record: np.dtype[Any], fields: Mapping[str, Any]) -> np.dtype[Any]:
    """A state with more fields at its end. The others keep their places, so compiled code for them still fits."""
    if clashes := [name for name in record.names or () if name in fields]:
        raise ValueError(f"The state already has {', '.join(clashes)}: use that field, or pick another name.")
    kinds = {name: record[name] for name in record.names or ()} | {name: np.dtype(fields[name]) for name in fields}
    if numba.config.DISABLE_JIT:  # Compiled code widens a small integer as it reads it, where NumPy would overflow.
        kinds = {name: np.dtype((np.int64, k.shape)) if k.base.kind in "iu" else k for name, k in kinds.items()}
    return np.dtype((np.record, np.dtype(list(kinds.items()), align=True)))


def _token_kinds(game: Game) -> Iterator[tuple[str, str, list[str]]]:
    places = range(game.players[-1])
    yield "padding", "Fills the left of a row that has too few events.", ["padding"]
    yield "cards", "A card that the viewer sees, by its number.", [f"see {card}" for card in game.cards]
    moves = [f"+{steps}: {action}" for steps in places for action in game.actions]
    yield "moves", "Each action as made by the viewer, then each as made by the next seat, and so on.", moves
    yield "dealer", "The first dealer, in places on from the viewer.", [f"dealer +{steps}" for steps in places]
    yield "score", "Begins a seat's score at the start, unless all are 0. The viewer's comes first.", ["score"]
    yield "digits", "0 to 9 and a minus sign, which spell a number.", [*"0123456789-"]
    if not hasattr(game.rules, "shown_at_deal"):
        entries = [f"{part.name}[{index}]" for part in game.observation.segments for index in range(part.size)]
        yield (
            "entries",
            "An entry of the first observation that is not 0. Unless 1, its millionths follow.",
            entries,
        )


class TokenStarts(NamedTuple):
    """Where each kind of token starts, for kernels."""

    cards: int
    moves: int
    actions: int  # From one mover's tokens to the next one's.
    dealer: int
    score: int
    digits: int
    entries: int


@cache
def token_starts(game: Game) -> TokenStarts:
    kinds = game.tokens
    cards, moves, dealer, score, digits = (
        kinds[name].start for name in ("cards", "moves", "dealer", "score", "digits")
    )
    return TokenStarts(cards, moves, len(game.actions), dealer, score, digits, kinds["digits"].stop)


def _compiled_rules(game: Game) -> ModuleType:
    """The game's module or, for one of our variants that changes no kernel, its parent's, which is compiled already."""
    parent = game.parent
    if parent is None or not game.built_in or (game.state, game.actions) != (parent.state, parent.actions):
        return game.rules
    kernels = (part for part in _INHERITED_PARTS if part not in _PYTHON_PARTS)
    is_same = all(getattr(game.rules, part, None) is getattr(parent.rules, part, None) for part in kernels)
    return _compiled_rules(parent) if is_same else game.rules


def driver_constants(game: Game) -> dict[str, Any]:
    """The globals that each copy of a driver gets from its game."""
    rules = _compiled_rules(game)
    return {
        "rules": rules,
        "dealing": rules if hasattr(rules, "shown_at_deal") else None,
        "concealing": rules if game.built_in and hasattr(rules, "conceal") else None,
        "featuring": rules if game.features.declared else None,
        "STATE": game.state,
        "STATE_BYTES": game.state.itemsize,
        "ACTION_COUNT": len(game.actions),
        "OBSERVATION_SIZE": game.observation.size,
        "STAGED_SIZE": min(game.observation.size, MOST_STAGED) + 32,  # With a cache line on either side.
        "TOKENS": token_starts(game),
    }

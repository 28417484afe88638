"""What a game declares about itself. Spaces, checks and the tables in the docs derive from this."""

import sys
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property
from types import ModuleType
from typing import Any, NamedTuple

import numpy as np

from cardzoo.envs.kit.options import Option

MOST_STAGED = 2**14  # The largest observation that a driver puts on its stack.


class Segment(NamedTuple):
    name: str
    start: int
    size: int
    meaning: str


class Layout(Mapping[str, slice]):
    """The named parts of an encoding: `observation[layout["hand"]]`."""

    def __init__(self) -> None:
        self.segments: list[Segment] = []
        self.size = 0

    def add(self, name: str, size: int, meaning: str) -> int:
        """Append a segment and return where it starts."""
        self.segments.append(Segment(name, self.size, size, meaning))
        self.size += size
        return self.size - size

    def __getitem__(self, name: str) -> slice:
        return {part.name: slice(part.start, part.start + part.size) for part in self.segments}[name]

    def __iter__(self) -> Iterator[str]:
        return (part.name for part in self.segments)

    def __len__(self) -> int:
        return len(self.segments)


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


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Game:
    """A game's spec. Its module holds it as `GAME`, beside the functions that docs/adding-a-game.md lists."""

    module: str  # The `__name__` of that module.
    name: str
    title: str
    version: int = 0
    players: range
    default_players: int
    teams: int | None = None  # Seat k plays for team k % teams. With None, each seat plays alone.
    options: tuple[Option, ...] = ()
    cards: tuple[str, ...]
    actions: tuple[str, ...]
    state: np.dtype[Any]
    observation: Layout
    hidden: Layout  # What `env.state()` adds to seat 0's observation.
    parent: "Game | None" = None  # The game whose compiled kernels this one runs, on a smaller deck.

    @property
    def id(self) -> str:
        return f"{self.name}-v{self.version}"

    @property
    def rules(self) -> ModuleType:
        return sys.modules[self.module]

    @property
    def built_in(self) -> bool:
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


def _token_kinds(game: Game) -> Iterator[tuple[str, str, list[str]]]:
    places = range(game.players[-1])
    yield "padding", "Fills the left of a row that has too few events.", ["padding"]
    yield "cards", "A card that the viewer sees, by its number.", [f"see {card}" for card in game.cards]
    moves = [f"+{steps}: {action}" for steps in places for action in game.actions]
    yield "moves", "Each action as made by the viewer, then each as made by the next seat, and so on.", moves
    yield "dealer", "The first dealer, in places on from the viewer.", [f"dealer +{steps}" for steps in places]
    yield "score", "Begins a seat's score at the start, unless all are 0. The viewer's comes first.", ["score"]
    yield "digits", "0 to 9 and a minus sign, which spell a number.", [*"0123456789-"]
    if not hasattr((game.parent or game).rules, "shown_at_deal"):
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


def driver_constants(game: Game) -> dict[str, Any]:
    """The globals that each copy of a driver gets from its game."""
    rules = (game.parent or game).rules
    return {
        "rules": rules,
        "dealing": rules if hasattr(rules, "shown_at_deal") else None,
        "concealing": rules if game.built_in and hasattr(rules, "conceal") else None,
        "STATE": game.state,
        "STATE_BYTES": game.state.itemsize,
        "ACTION_COUNT": len(game.actions),
        "OBSERVATION_SIZE": game.observation.size,
        "STAGED_SIZE": min(game.observation.size, MOST_STAGED) + 32,  # With a cache line on either side.
        "TOKENS": token_starts(game),
    }

"""A game with its options chosen and checked."""

import functools
from collections.abc import Mapping
from types import SimpleNamespace
from typing import Any

import numpy as np

from cardzoo.envs.kit import Choice, Game, Integer, Option, Setup, Words
from cardzoo.envs.kit.state import PLAYING
from cardzoo.envs.util.names import unknown

_WORD = np.dtype(np.int64)


def options_of(game: Game) -> tuple[Option, ...]:
    """The game's own options, and those that all games take."""
    return (
        Integer("players", game.default_players, "Seats at the table.", game.players[0], game.players[-1]),
        *game.options,
        Choice("reward", "win", "Pay for the win at the end, or for points as they are scored.", ("win", "points")),
        Integer("max_steps", 5000, "After this many moves the game stops with no winner.", 1, 1_000_000),
    )


def variant_of(spec: Game, options: Mapping[str, Any]) -> "Variant":
    valid = {option.name: option for option in options_of(spec)}
    for name in options:
        if name == "seed":
            raise ValueError("The seed is no option of a game. Give it to reset(seed=...), or to --seed.")
        if name not in valid:
            raise unknown(f"{spec.name} option", name, valid)
    return _variant(spec, tuple((name, kind.clean(options.get(name, kind.default))) for name, kind in valid.items()))


@functools.lru_cache(maxsize=256)
def _variant(game: Game, options: tuple[tuple[str, Any], ...]) -> "Variant":
    return Variant(game, dict(options))


class Variant:
    """All that is the same for every game played with one set of options. It never changes, so it is shared."""

    def __init__(self, game: Game, options: dict[str, Any]) -> None:
        self.game = game
        self._options = options
        self.players: int = options["players"]
        self.player_names = tuple(f"player_{seat}" for seat in range(self.players))
        self.sides = tuple(seat % (game.teams or self.players) for seat in range(self.players))
        self.setup: Setup = game.rules.setup(self.options)
        self._fields = dict(game.state.fields or {})
        self.blank = self._blank_state()

    def _blank_state(self) -> Words:
        blank = np.zeros((1, self.game.state.itemsize // 8), np.int64)
        fields = {
            "players": self.players,
            "sides": len(set(self.sides)),
            "max_steps": self._options["max_steps"],
            "pays_points": self._options["reward"] == "points",
            "deck_size": len(self.setup.deck),
            **self.setup.fields,
        }
        for name, value in fields.items():
            self.field(blank, name)[0] = value
        self.field(blank, "deck")[0, : len(self.setup.deck)] = self.setup.deck
        return blank

    @property
    def options(self) -> dict[str, Any]:
        """Every option's value, JSON-ready."""
        return {name: list(value) if isinstance(value, tuple) else value for name, value in self._options.items()}

    def field(self, states: Words, name: str) -> Any:
        """One field of each of the states, in place."""
        kind, offset = self._fields[name][:2]
        if kind is _WORD:  # Most are, and this is faster still. A view through the whole record is slow.
            return states[:, offset // 8]
        return np.ndarray(len(states), kind, states, offset, states.strides[:1])

    def view(self, state: Words, seat: int) -> dict[str, Any]:
        """A seat's knowledge of one state, as plain data."""
        record = self.game.state
        # Plain attributes read many times faster than a NumPy record's.
        s = SimpleNamespace(**dict(zip(record.names or (), state.view(record)[0].item(), strict=True)))
        return {
            "game": self.game.name,
            "options": self.options,
            "seat": seat,
            "to_move": s.player if s.status == PLAYING else None,
            "dealer": s.dealer,
            "scores": s.scores.tolist()[: self.players],
            "winners": [winner for winner in range(self.players) if s.winners >> winner & 1],
            **self.game.rules.view(s, seat),
        }

    def __reduce__(self) -> tuple[Any, ...]:
        return variant_of, (self.game, self._options)

    def __deepcopy__(self, memo: dict[int, Any]) -> "Variant":
        return self

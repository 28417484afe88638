"""The games by name, users' own among them."""

import copyreg
import importlib
import os
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path
from types import ModuleType
from typing import Any

import pettingzoo

from cardzoo.envs.core.variant import Variant, variant_of
from cardzoo.envs.kit import MAX_PLAYERS, Game, Integer
from cardzoo.envs.kit.spec import REQUIRED_PARTS
from cardzoo.envs.util.modules import is_same_code, load_module
from cardzoo.envs.util.names import unknown

_BUILT_IN = ("belote", "crazy_eights", "dominoes", "pec", "three_up_three_down")
# Found by name, but left out of the iteration of `GAMES`.
_UNLISTED = ("small_dominoes", "tiny_dominoes", "tiny_eights", "action_eights", "belote_melds", "partnership_dominoes")
# Moves and cards are logged in a byte each, and the deck holds signed ones.
_MAX_ACTIONS, _MAX_CARDS = 256, 128


class _Games(Mapping[str, Game]):
    """The games by name, which means the newest version, or by id. A module is imported when its game is asked for."""

    def __init__(self) -> None:
        self.modules: dict[str, str] = {}  # By id.
        self.versions: dict[str, list[int]] = {}  # By name.
        self.listeners: list[Callable[[str, str], None]] = []

    def add(self, name: str, version: int, module: str) -> None:
        self.modules[game_id := f"{name}-v{version}"] = module
        self.versions[name] = sorted([*self.versions.get(name, []), version])
        for listener in self.listeners:
            listener(game_id, f"cardzoo/{game_id}")

    def __getitem__(self, name: str) -> Game:
        game_id = f"{name}-v{self.versions[name][-1]}" if name in self.versions else name
        return importlib.import_module(self.modules[game_id]).GAME

    def __iter__(self) -> Iterator[str]:
        return (name for name in self.versions if name not in _UNLISTED)

    def __len__(self) -> int:
        return len(list(iter(self)))

    def __repr__(self) -> str:
        return repr(dict(self))


_games = _Games()
GAMES: Mapping[str, Game] = _games
"""The games, by name or by id. A name means the newest version. Iteration leaves out our small games and variants."""
for _name in (*_BUILT_IN, *_UNLISTED):
    _games.add(_name, 0, f"cardzoo.envs.games.{_name}")
_games.add("three_up_three_down", 1, "cardzoo.envs.games.three_up_three_down_v1")


def all_games() -> list[Game]:
    """Every version of every game, those that `GAMES` does not list included."""
    return [GAMES[game_id] for game_id in _games.modules]


def for_each_game(listener: Callable[[str, str], None]) -> None:
    """Call the listener with each game's id and its id in other registries, now and whenever a game is added."""
    _games.listeners.append(listener)
    for game_id in _games.modules:
        listener(game_id, f"cardzoo/{game_id}")


def _tell_pettingzoo(game_id: str, long_id: str) -> None:
    pettingzoo.register("aec", long_id, "cardzoo.envs:make", kwargs={"game": game_id})


if hasattr(pettingzoo, "register"):  # The releases that AgileRL allows have no registry.
    for_each_game(_tell_pettingzoo)


def find_game(name: str | Game, stored: Iterable[str] = ()) -> Game:
    """The registered game that a user means. A bare name is the newest version.

    On resuming, `stored` has the ids of the run's games, and a bare name is the version among those.
    """
    if isinstance(name, Game):
        return name
    key, version = _split(name)
    ids = [f"{key}-v{each}" for each in _games.versions[key] if version in (None, each)]
    return GAMES[next((game_id for game_id in map(str, stored) if game_id in ids), ids[-1])]


def stored_game(game_id: object) -> Game:
    """The registered game that a file names. A bare name is the first version, as it was when the file was written.

    Anybody may have written the file, so this never imports or runs what it names.
    """
    key, version = _split(game_id)
    return GAMES[f"{key}-v{_games.versions[key][0] if version is None else version}"]


def _split(name: object) -> tuple[str, int | None]:
    """A registered name, and the registered version that follows it, if any does."""
    typed = str(name).strip().lower().removeprefix("cardzoo/")
    versioned = re.fullmatch(r"(.*)-v(\d{1,9})", typed)
    key = re.sub(r"[\s-]+", "_", versioned[1] if versioned else typed)
    if key not in _games.versions:
        raise unknown("game", name, _games.versions)
    if versioned and int(versioned[2]) not in _games.versions[key]:
        known = " and ".join(f"{key}-v{version}" for version in _games.versions[key])
        raise ValueError(f"This cardzoo has {known}, not {typed}. Register it, or try a newer release.")
    return key, int(versioned[2]) if versioned else None


def make_variant(game: str | Game, options: Mapping[str, Any]) -> Variant:
    return variant_of(find_game(game), options)


def register(source: str | os.PathLike[str] | ModuleType | Game) -> Game:
    """Add a game of your own, given its module, the module's name or the path of its file."""
    source = source.rules if isinstance(source, Game) else source
    module = source if isinstance(source, ModuleType) else load_module(os.fspath(source))
    if missing := [part for part in ("GAME", *REQUIRED_PARTS) if not hasattr(module, part)]:
        raise ValueError(f"{module.__file__} is not a game: it lacks {', '.join(missing)}.")
    game: Game = module.GAME
    if game.features.declared != hasattr(module, "write_features"):
        raise ValueError("A game with features needs both `features=FeatureLayout(...)` in GAME and `write_features`.")
    if game.features.hidden.size and not hasattr(module, "write_hidden_features"):
        raise ValueError("GAME.features has hidden segments, so the game needs `write_hidden_features` to fill them.")
    if len(game.actions) > _MAX_ACTIONS or len(game.cards) > _MAX_CARDS:
        raise ValueError(f"A game has at most {_MAX_ACTIONS} actions and {_MAX_CARDS} different cards.")
    if not 2 <= game.players[0] <= game.players[-1] <= MAX_PLAYERS:
        raise ValueError(f"A game has from 2 to {MAX_PLAYERS} players.")
    if not re.fullmatch(r"[a-z][a-z0-9_]*", game.name):
        raise ValueError(f"A game's name has small letters, digits and underscores only, not {game.name!r}.")
    Integer("A game's version", 0, "", 0, 999_999_999).clean(game.version)
    if game.id not in GAMES:
        _games.add(game.name, game.version, game.module)
    elif not is_same_code(GAMES[game.id].rules, module):
        raise ValueError(f"Another game is already called {game.name!r}. Give yours a name or a version of its own.")
    return GAMES[game.id]


def source_of(game: Game) -> str:
    """What `register` needs to find the game in another process: a module's name, or a file's path."""
    return game.module if game.rules.__package__ else str(Path(str(game.rules.__file__)).resolve())


# A game pickles as the way to find it, which registers a user's game in the process that unpickles it.
copyreg.pickle(Game, lambda game: (register, (source_of(game),)))

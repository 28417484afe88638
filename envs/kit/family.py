"""What a game takes from its relatives: a variant's code from its parent, and the agents that were made for them."""

import functools
import importlib
import importlib.util
import itertools
import re
from collections.abc import Callable, Mapping
from types import ModuleType
from typing import Any

from cardzoo.envs.kit.spec import Game

_OF_A_MOVE = ("tell", "explain_scores", "move_control")  # Their first argument is a move, or its name.


def lineage(game: Game) -> list[Game]:
    """The game, its parent, that game's parent, and so on. What a game lacks comes from the first that has it."""
    return [game, *(lineage(game.parent) if game.parent else [])]


def _takes_agents_from(game: Game) -> list[Game]:
    """The lineage, as far as the first small game."""
    return [game, *(_takes_agents_from(game.parent) if game.parent and not game.small else [])]


def may_play(game: Game, made_for: str) -> bool:
    """Whether what was trained for the game with the id `made_for` may play `game`, if it fits the encoding.

    It plays every version of its own game, and the variants of that game except the small ones.
    """
    return re.sub(r"-v\d+$", "", made_for) in [each.name for each in _takes_agents_from(game)]


def shipped_names(game: Game) -> list[str]:
    """The names of our games whose shipped networks and tuned settings fit this game, the nearest first."""
    fitting = itertools.takewhile(lambda each: _encoding(each) == _encoding(game), _takes_agents_from(game))
    return list(dict.fromkeys(each.name for each in fitting if each.built_in))


def _encoding(game: Game) -> object:
    return [(segment.name, segment.size) for segment in game.observation.segments], game.actions


def submodule(game: Game, name: str) -> ModuleType | None:
    """A module of the game's package, such as `scene` or `words`, if it has one."""
    is_there = hasattr(game.rules, "__path__") and importlib.util.find_spec(f"{game.module}.{name}")
    return importlib.import_module(f"{game.module}.{name}") if is_there else None


def scene_part(game: Game, name: str, stand_in: Callable[..., Any] | None = None) -> Callable[..., Any] | None:
    """The nearest function of that name in the lineage: in a package's scene.py, or else in the game's module.

    A function that describes a move leaves the actions that were added after its own game to `stand_in`.
    """
    for owner in lineage(game):
        if own := getattr(submodule(owner, "scene") or owner.rules, name, None):
            is_partial = stand_in and name in _OF_A_MOVE and owner.actions != game.actions
            return functools.partial(_by_action, owner, own, stand_in) if is_partial else own
    return None


def _by_action(owner: Game, own: Any, stand_in: Any, move: Any, *arguments: Any) -> Any:
    return (own if getattr(move, "action", move) in owner.actions else stand_in)(move, *arguments)


def notes_in(game: Game, view: Mapping[str, Any]) -> list[str]:
    """The sentences in which a variant's view tells what its parent's text and picture do not know of."""
    return list(map(str, view.get("notes", ()))) if game.parent else []

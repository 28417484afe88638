"""The words of a game that brings none. Each of our games has a `words` module with the same three functions."""

import inspect
from collections.abc import Sequence
from typing import Any

from cardzoo.envs.core.language.wording import View, listed
from cardzoo.envs.core.variant import Variant

_TOLD_ELSEWHERE = ("game", "options", "seat", "to_move", "dealer", "scores", "winners")


def rules(variant: Variant) -> str:
    """How the game is played with these options. Here, the docstring of its module."""
    game, chosen = variant.game, variant.options
    options = [f"Option {option.name} is {chosen[option.name]}. {option.meaning}" for option in game.options]
    lists = [f"The cards are: {listed(game.cards)}.", f"The moves are: {listed(game.actions)}.", *options]
    return "\n\n".join(filter(None, [inspect.getdoc(game.rules), "\n".join(lists)]))


def position(view: View, names: Sequence[str]) -> list[str]:
    """What the seat knows, as lines. `names` are those of the seats."""
    labels = {key: "your hand" if key == "hand" else key.replace("_", " ") for key in view}
    return [f"{labels[key].capitalize()}: {_plain(view[key])}." for key in view if key not in _TOLD_ELSEWHERE]


def meaning(move: str, view: View, names: Sequence[str]) -> str:
    """What a legal move does, where its name does not say."""
    return ""


def _plain(value: Any, is_inside: bool = False) -> str:
    if isinstance(value, dict | list):
        is_dict = isinstance(value, dict)
        parts = [f"{key} {_plain(value[key], True)}" if is_dict else _plain(key, True) for key in value]
        return f"({listed(parts)})" if is_inside else listed(parts)
    if isinstance(value, bool):
        return "yes" if value else "no"
    return "none" if value is None else str(value)

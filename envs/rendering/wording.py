"""Options and entrants' names, as people read them."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from cardzoo.envs.util.text import printable

_LONGEST_NAME = 32


def options_in_words(options: Mapping[str, Any]) -> str:
    """It needs no game, so that it also serves for a folder whose game is not loaded."""
    return ", ".join(filter(None, (_option(name, value) for name, value in options.items())))


def _option(name: str, value: Any) -> str:
    match name, value:
        case "players", _:
            return f"{value} players"
        case "reward", _:
            return "played for points" if value == "points" else "played to win"
        case "max_steps", int():
            return f"at most {value:,} moves"
        case "target", _:
            return f"a match to {value}" if value else "a single hand"
        case "table", None:
            return "a table without edges"
        case _, None:  # The game chooses.
            return ""
        case _, bool():
            value = "yes" if value else "no"
        case _, list() | tuple():
            value = " by ".join(map(str, value))
    return f"{name.replace('_', ' ')}: {value}"


def seat_names(entrants: Sequence[str]) -> list[str]:
    """What to call each seat: its entrant's short name, with the seat's number where an entrant holds several."""
    names = short_names(entrants)
    return [name if name and names.count(name) == 1 else f"{name} #{seat}".strip() for seat, name in enumerate(names)]


def short_names(entrants: Sequence[str]) -> list[str]:
    """Long names lose what they have in common, and keep the part that differs. Different names stay different."""
    names = [printable(name) for name in entrants]
    long = list(dict.fromkeys(name for name in names if len(name) > _LONGEST_NAME))
    short = dict(zip(long, _without_common_ends(long), strict=True))
    half = _LONGEST_NAME // 2 - 2
    cut = {
        name: f"{rest[:half]}...{rest[-half:]}" if len(rest) > _LONGEST_NAME else rest for name, rest in short.items()
    }
    tries = ([each.get(name, name) for name in names] for each in (cut, short, {}))
    return next(each for each in tries if len(set(each)) == len(set(names)))


def _without_common_ends(names: list[str]) -> list[str]:
    """The names are cut only between the parts of a path or a spec."""
    if len(names) < 2:
        return names
    parts = [re.split(r"(?<=[/\\:,])", name) for name in names]
    most = min(map(len, parts)) - 1
    head = next((at for at in range(most) if len({each[at] for each in parts}) > 1), most)
    tail = next((at for at in range(most - head) if len({each[-1 - at] for each in parts}) > 1), most - head)
    return ["".join(each[head : len(each) - tail]).rstrip("/\\:,") for each in parts]

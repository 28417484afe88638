"""Belote with melds for agents that read."""

import inspect
import sys
from collections.abc import Sequence

from cardzoo.envs.core.language.wording import View
from cardzoo.envs.core.variant import Variant
from cardzoo.envs.games.belote import words as plain
from cardzoo.envs.games.belote.words import meaning

__all__ = ["meaning", "position", "rules"]


def rules(variant: Variant) -> str:
    history = "When melds are shown, you see each owner's card in the first trick, and then the cards of its melds."
    return f"{plain.rules(variant)}\n\n{inspect.getdoc(sys.modules[str(__package__)])}\n\n{history}"


def position(view: View, names: Sequence[str]) -> list[str]:
    return [*plain.position(view, names), *([shown_melds(view, names)] if view["melds"] else [])]


def shown_melds(view: View, names: Sequence[str]) -> str:
    owners = zip(names, view["melds"], strict=True)
    shown = "; ".join(f"{name} showed {' and '.join(map(' '.join, melds))}" for name, melds in owners if melds)
    return f"{shown}, for {sum(view['meld_points'])} points." if shown else "No meld scores."

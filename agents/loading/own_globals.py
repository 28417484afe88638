"""Keeping apart the notes that copies of a bot in one process would otherwise share through its modules and classes."""

import copy
from collections import deque
from collections.abc import Iterable
from types import ModuleType
from typing import Any


class OwnGlobals:
    """Inside `with`, each empty container in the modules and their classes gives way to one copy's own.

    What is still empty once the first bot has been created is there to be written to during play. What is full by then,
    such as tables and weights, stays shared.
    """

    def __init__(self, modules: Iterable[ModuleType]) -> None:
        holders: list[Any] = []
        for module in modules:
            classes = (each for each in vars(module).values() if isinstance(each, type))
            holders += [module, *(each for each in classes if each.__module__ == module.__name__)]
        own: dict[int, Any] = {}  # By the id of the shared container, which may have several names.
        self._aside = [
            (holder, name, own.setdefault(id(value), copy.copy(value)))
            for holder in dict.fromkeys(holders)
            for name, value in vars(holder).items()
            if isinstance(value, dict | list | set | deque) and not value and not name.endswith("_")
        ]

    def _swap(self, *_: object) -> None:
        for index, (holder, name, aside) in enumerate(self._aside):
            self._aside[index] = holder, name, vars(holder).get(name)
            setattr(holder, name, aside)

    __enter__ = __exit__ = _swap

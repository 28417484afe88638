"""The trainer's way to the features."""

from types import SimpleNamespace
from typing import Any

import numpy as np

from cardzoo.envs.core.drivers import Flags
from cardzoo.envs.core.features import features_at
from cardzoo.envs.core.features import hidden_features_at as reveal
from cardzoo.envs.kit import Floats, Game, Words

__all__ = ["describe", "features_fingerprint", "features_of", "reveal"]


def features_of(game: Game) -> Any:
    return SimpleNamespace(POSITION=game.features.position, MOVE=game.features.move, HIDDEN=game.features.hidden)


def features_fingerprint(game: Game) -> str:
    return game.features.fingerprint


def describe(game: Game, states: Words, rows: Words) -> tuple[Floats, Floats, Flags]:
    found, masks = features_at(game, states, rows), np.zeros((len(rows), len(game.actions)), np.bool_)
    masks[found.row, found.action] = True
    return found.position, found.moves, masks

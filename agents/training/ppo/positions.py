"""What a network in training is shown: the positions of a batch, or of some turns."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cardzoo.envs.core import drivers
from cardzoo.envs.kit import Floats, Game, Words


@dataclass(frozen=True)
class Positions:
    """Some rows of states, and the seat that looks at each."""

    game: Game
    states: Words
    rows: Words
    seats: Words
    tokens: Callable[[int], NDArray[Any]]

    def observation(self, seats: Words | None = None) -> Floats:
        observation = np.empty((len(self.rows), self.game.observation.size), np.float32)
        drivers.observe_rows(self.game)(self.states, self.rows, self.seats if seats is None else seats, observation)
        return observation

    def masks(self) -> NDArray[np.bool_]:
        masks = np.zeros((len(self.rows), len(self.game.actions)), np.int8)
        drivers.mask_rows(self.game)(self.states, self.rows, self.seats, masks)
        return masks.view(np.bool_)

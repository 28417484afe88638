"""The agent behind `ppo` and `path/policy.npz`."""

import os
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from cardzoo.agents.base import BuiltInAgent
from cardzoo.agents.nn.network import Network
from cardzoo.envs import Turns
from cardzoo.envs.core.turns import decisions_of
from cardzoo.envs.kit import Flag, Game, Words

SHIPPED = Path(__file__).parent / "weights" / "v0"


class _Override(Flag):
    """A flag that may be left at None."""

    def clean(self, value: Any) -> Any:
        return None if value is None else super().clean(value)


class PolicyAgent(BuiltInAgent):
    """Plays a trained network: the one in a file or, without one, the one that ships for the game at hand."""

    PARAMETERS = (_Override("greedy", None, "Play the likeliest move, or sample one. By default, as the file says."),)

    def __init__(self, path: str | os.PathLike[str] | Network | None = None, greedy: bool | None = None) -> None:
        # The file is read at once, so that the agent can be sent to a machine that lacks it.
        self._network = path if path is None or isinstance(path, Network) else Network.load(Path(path).expanduser())
        self._name = os.fspath(path) if isinstance(path, str | os.PathLike) else "The policy"
        self._greedy = greedy
        self._checked: dict[Game, Network] = {}

    def check_game(self, game: Game) -> None:
        self._network_for(game)

    def _network_for(self, game: Game) -> Network:
        if game not in self._checked:
            network = self._network or _shipped(game.name)
            network.check_game(game, self._name)
            self._checked[game] = network
        return self._checked[game]

    def act_batch(self, turns: Turns) -> Words:
        due = decisions_of(turns)
        return self.choose(due.variant.game, due.worlds, np.arange(len(turns)), due.keys)

    def choose(self, game: Game, states: Words, rows: Words, keys: Words) -> Words:
        network = self._network_for(game)
        return network.choose(game, states, rows, keys, network.greedy if self._greedy is None else self._greedy)


@cache
def _shipped(game: str) -> Network:
    path = SHIPPED / f"{game}.npz"
    if not path.is_file():
        raise ValueError(f"No policy ships for {game}. Make one with `cardzoo train`, and give its policy.npz.")
    return Network.load(path)

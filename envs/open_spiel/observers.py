"""What one seat knows of an OpenSpiel state, as a tensor and as text."""

import json
from typing import Any

import numpy as np

from cardzoo.envs.core.variant import Variant
from cardzoo.envs.kit import Game


def most_tokens(game: Game) -> int:
    """The most tokens that a seat can see in one game. It is 0 for a game whose module does not declare it."""
    return getattr(game.rules, "MOST_TOKENS", 0)


class Observer:
    """The observation, and the view as JSON."""

    def __init__(self, variant: Variant) -> None:
        self.tensor = np.zeros(variant.game.observation.size, np.float32)
        self.dict = {"observation": self.tensor}

    def set_from(self, state: Any, player: int) -> None:
        self.tensor[:] = 0
        if state.position.logs[player]:
            state.position.observe(player, self.tensor)

    def string_from(self, state: Any, player: int) -> str:
        position = state.position
        return json.dumps(position.variant.view(position.state[0], player) if position.logs[player] else {})


class RecallingObserver:
    """The information state. Its tensor has the seat, the observation, and a one-hot row for each token so far."""

    def __init__(self, variant: Variant) -> None:
        game = self._game = variant.game
        self.tensor, self.dict = None, {}
        if rows := most_tokens(game):
            ends = np.cumsum([variant.players, game.observation.size, rows * len(game.vocabulary)])
            self.tensor = np.zeros(ends[-1], np.float32)
            seat, observation, tokens = np.split(self.tensor, ends[:-1])
            self.dict = {"seat": seat, "observation": observation, "tokens": tokens.reshape(rows, -1)}

    def set_from(self, state: Any, player: int) -> None:
        if self.tensor is None:  # OpenSpiel would hand out an empty tensor, and its algorithms would train on that.
            raise ValueError(
                f"{self._game.id} has no information state tensor. Use observation_tensor() or "
                "information_state_string(). A small game of your own gets the tensor by declaring MOST_TOKENS."
            )
        log, tokens = state.position.log(player), self.dict["tokens"]
        if len(log) > len(tokens):
            raise ValueError(f"A seat of {self._game.id} has seen {len(log)} tokens. Raise the game's MOST_TOKENS.")
        self.tensor[:] = 0
        self.dict["seat"][player] = tokens[np.arange(len(log)), log] = 1
        if len(log):
            state.position.observe(player, self.dict["observation"])

    def string_from(self, state: Any, player: int) -> str:
        return state.position.information_state(player)

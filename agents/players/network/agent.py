"""Agents that play a network, and among them the one behind `ppo` and `path/policy.npz`."""

import itertools
import os
from abc import abstractmethod
from functools import cache
from pathlib import Path
from typing import Any, TypeGuard

import numpy as np
from numpy.typing import NDArray

from cardzoo.agents.arena.bots import BuiltInAgent
from cardzoo.agents.players.network.forward import moves_from, temperatures
from cardzoo.agents.players.network.network import Network
from cardzoo.envs import Turns
from cardzoo.envs.core.turns import decisions_of
from cardzoo.envs.kit import Flag, Floats, Game, Words
from cardzoo.envs.kit.family import shipped_names

SHIPPED = Path(__file__).parent / "weights"


class _Override(Flag):
    """A flag that may be left at None."""

    def clean(self, value: Any) -> Any:
        return None if value is None else super().clean(value)


class NetworkAgent(BuiltInAgent):
    """Plays the legal move with the highest logit, or samples one from their softmax."""

    PARAMETERS = (_Override("greedy", None, "Play the likeliest move, or sample one. By default, as the file says."),)

    @abstractmethod
    def logits(self, turns: Turns) -> Floats:
        """Games by actions. Only those of legal moves count, and only where there is a choice."""

    @abstractmethod
    def is_greedy(self, game: Game) -> bool: ...

    def patience(self, game: Game) -> int:
        return 0

    def act_batch(self, turns: Turns) -> Words:
        due = decisions_of(turns)
        game, logits = due.variant.game, self._legal_logits(turns)
        return moves_from(game, due.worlds, due.keys, logits, self.is_greedy(game), self.patience(game))

    def probabilities(self, turns: Turns) -> NDArray[np.float64]:
        due, logits, masks = decisions_of(turns), self._legal_logits(turns).astype(np.float64), turns.action_mask
        game = due.variant.game
        heat = temperatures(game, due.worlds, self.is_greedy(game), self.patience(game))[:, None]
        below_best = logits - logits.max(axis=1, keepdims=True, initial=np.finfo(np.float32).min)
        odds = np.where(
            heat > 0, np.exp(below_best / np.where(heat, heat, 1)), np.eye(masks.shape[1])[logits.argmax(1)]
        )
        return odds * masks / np.maximum(odds.sum(axis=1, keepdims=True), 1)

    def _legal_logits(self, turns: Turns) -> Floats:
        logits = np.where(turns.action_mask, self.logits(turns), np.float32(-np.inf))
        if not np.isfinite(logits.max(axis=1)[turns.action_mask.any(axis=1)]).all():
            raise ValueError("The network's logits are not finite, so it has no move. Did its training diverge?")
        return logits


class PolicyAgent(NetworkAgent):
    """Plays a network: the one in a file or, without one, the one that ships for the game at hand."""

    VERSION = 0

    def __init__(self, path: str | os.PathLike[str] | Network | None = None, greedy: bool | None = None) -> None:
        # The file is read at once, so that the agent can be sent to a machine that lacks it.
        self._network = path if path is None or isinstance(path, Network) else Network.load(Path(path).expanduser())
        self._name = os.fspath(path) if isinstance(path, str | os.PathLike) else "The policy"
        self._greedy = greedy
        self._checked: dict[Game, Network] = {}

    def check_game(self, game: Game) -> None:
        self.network_for(game)

    def made_for(self, game: Game) -> str:
        return self.network_for(game).game

    def network_for(self, game: Game) -> Network:
        if game not in self._checked:
            network = self._network or _shipped(game, self.VERSION)
            network.check_game(game, self._name)
            self._checked[game] = network
        return self._checked[game]

    def is_greedy(self, game: Game) -> bool:
        return self.network_for(game).greedy if self._greedy is None else self._greedy

    def patience(self, game: Game) -> int:
        return self.network_for(game).patience

    def logits(self, turns: Turns) -> Floats:
        due, logits = decisions_of(turns), np.zeros((len(turns), len(turns.action_names)), np.float32)
        game = due.variant.game
        self.network_for(game).choose(game, due.worlds, np.arange(len(turns)), due.keys, True, logits)
        return logits

    def act_batch(self, turns: Turns) -> Words:
        due = decisions_of(turns)
        return self.choose(due.variant.game, due.worlds, np.arange(len(turns)), due.keys)

    def choose(self, game: Game, states: Words, rows: Words, keys: Words) -> Words:
        """`act_batch` in one compiled call, which reads nothing of the states that the mover does not know."""
        return self.network_for(game).choose(game, states, rows, keys, self.is_greedy(game))


class PolicyAgentV1(PolicyAgent):
    VERSION = 1


class PolicyAgentV2(PolicyAgent):
    VERSION = 2


@cache
def _shipped(game: Game, version: int) -> Network:
    """A version that has no file for a game plays it as the one before did."""
    for name, number in itertools.product(shipped_names(game), range(version, -1, -1)):
        if (path := SHIPPED / f"v{number}" / f"{name}.npz").is_file():
            return Network.load(path)
    raise ValueError(
        f"No policy ships for {game.name} in ppo-v{version}. Make one with `cardzoo train`, and give its policy.npz."
    )


def plays_true_states(bot: object) -> TypeGuard[PolicyAgent]:
    """Whether `choose` may stand in for `act_batch`, so that no card need be redrawn. Not so for a user's subclass."""
    return type(bot) in (PolicyAgent, PolicyAgentV1, PolicyAgentV2)

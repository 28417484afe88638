"""A user's `nn.Module` as the actor. Importing this imports torch."""

import inspect
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from cardzoo.agents.loading.spec import read_keywords
from cardzoo.agents.players.base import Bot
from cardzoo.agents.players.network.archive import Arrays
from cardzoo.agents.players.network.onnx_policy import OBSERVATION, TOKENS, save_onnx
from cardzoo.agents.training.ppo.actors import ILLEGAL_LOGIT, MASKS, Actor, Inputs, TorchAgent, frozen
from cardzoo.agents.training.ppo.config import read_network_spec
from cardzoo.agents.training.ppo.layers import Signal
from cardzoo.agents.training.ppo.positions import Positions
from cardzoo.agents.training.ppo.starting import TEACH_IT
from cardzoo.agents.training.ppo.tracing import traced
from cardzoo.envs.kit import Game, Integer
from cardzoo.envs.util.files import resolve
from cardzoo.envs.util.modules import home_of, lasting_scope, load_in
from cardzoo.envs.util.names import unknown

_LENGTH = Integer("The network's length", 64, "Tokens that the network reads.", 1, 4096)


def make_module(network: Any, game: Game) -> nn.Module:
    """From `my_net.py:Net:width=64`, or from anything that makes a module when it is called with the game."""
    label, keywords = getattr(network, "__name__", network), {}
    if isinstance(network, str):
        match = read_network_spec(network)
        network, keywords = _load(match["source"], match["name"]), dict(read_keywords(match["keywords"]))
    if isinstance(network, nn.Module) or not callable(network):
        raise ValueError(f"Give the network's class, which is called with the game, not {type(network).__name__}(...).")
    try:
        module = network(game, **keywords)
    except Exception as error:
        raise ValueError(f"Cannot make the network {label} from the game. {type(error).__name__}: {error}") from error
    if not isinstance(module, nn.Module) or not any(each.requires_grad for each in module.parameters()):
        raise ValueError(f"{label} must be a torch.nn.Module with weights to train.")
    return module


def _load(source: str, name: str) -> Any:
    source = str(resolve(source).resolve()) if source.endswith(".py") else source
    try:
        module = load_in(lasting_scope(source, home_of(source)), source)
    except (Exception, SystemExit) as error:
        raise ValueError(f"Cannot load the network {source}:{name}. {type(error).__name__}: {error}") from error
    if not hasattr(module, name):
        raise unknown(
            f"class in {source}:", name, [key for key, each in vars(module).items() if isinstance(each, type)]
        )
    return getattr(module, name)


class UserActor(Actor):
    """The names of the module's arguments say what it reads. The critic has the observation, and none of its layers."""

    suffix = ".onnx"

    def __init__(self, module: nn.Module, examples: Positions) -> None:
        super().__init__()
        self.module, self.game, self.shared_size = module, examples.game, examples.game.observation.size
        parameters = inspect.signature(module.forward).parameters.values()
        self.reads = [
            each.name for each in parameters if each.name in (OBSERVATION, TOKENS) or each.default is each.empty
        ]
        if not self.reads or not set(self.reads) <= {OBSERVATION, TOKENS}:
            raise ValueError(
                f"The network's forward takes {self.reads}. Name its arguments {OBSERVATION}, {TOKENS} or both."
            )
        self.length = _LENGTH.clean(getattr(module, "length", _LENGTH.default)) if TOKENS in self.reads else 0
        inputs = self.read(examples)
        self._examples = {name: torch.tensor(inputs[name]) for name in self.reads}
        self._check_logits()
        traced(module, self._examples)  # Now, and not after the first round.

    def _check_logits(self) -> None:
        try:
            logits = self.module.eval()(**self._examples)
        except Exception as error:
            shapes = {name: tuple(each.shape) for name, each in self._examples.items()}
            raise ValueError(f"The network fails on {shapes}. {type(error).__name__}: {error}") from error
        wanted = (len(self._examples[self.reads[0]]), len(self.game.actions))
        if (found := tuple(logits.shape) if isinstance(logits, Tensor) else type(logits).__name__) != wanted:
            raise ValueError(f"The network must return logits alone, as games by actions: {wanted} here, not {found}.")

    def read(self, positions: Positions) -> Arrays:
        tokens = {TOKENS: positions.tokens(self.length).astype(np.int64)} if self.length else {}
        return {OBSERVATION: positions.observation(), MASKS: positions.masks(), **tokens}

    def forward(self, inputs: Inputs) -> tuple[Tensor, Signal]:
        logits = self.module(**{name: inputs[name] for name in self.reads})
        return torch.where(inputs[MASKS], logits.float(), ILLEGAL_LOGIT), (inputs[OBSERVATION],)

    def snapshot(self) -> Arrays:
        arrays = {name: each.float().numpy(force=True).copy() for name, each in self.module.state_dict().items()}
        if not all(np.isfinite(arrays[name]).all() for name, _ in self.module.named_parameters()):
            raise ValueError("Training has diverged. Start a new run with a lower learning_rate.")
        return {name: array for name, array in arrays.items() if np.isfinite(array).all()}  # As a mask of -inf is not.

    def load(self, weights: Arrays) -> None:
        for name, own in self.module.state_dict().items():
            if name in weights and weights[name].shape == own.shape:
                own.copy_(torch.tensor(weights[name]))

    def start_from(self, weights: Arrays, name: str) -> None:
        for key, own in self.module.named_parameters():
            if key not in weights or weights[key].shape != own.shape:
                raise ValueError(f"{name} is another network than this: it has no such {key}. {TEACH_IT}")
        self.load(weights)

    def player(self, snapshot: Arrays, greedy: bool = False) -> Bot:
        return TorchAgent(self._with(snapshot), greedy, reads_history=bool(self.length))

    def save(self, path: Path, snapshot: Arrays, greedy: bool, training: Any) -> None:
        save_onnx(path, traced(self._with(snapshot).module, self._examples), self.game, greedy, training)

    def _with(self, snapshot: Arrays) -> "UserActor":
        twin = frozen(self)
        twin.load(snapshot)
        return twin

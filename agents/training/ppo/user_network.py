"""A user's `nn.Module` as the actor. Importing this imports torch."""

import inspect
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from cardzoo.agents.arena.loop import Arena
from cardzoo.agents.loading.spec import read_keywords
from cardzoo.agents.players.base import RandomAgent
from cardzoo.agents.players.network.agent import NetworkAgent
from cardzoo.agents.players.network.archive import Arrays
from cardzoo.agents.players.network.onnx_policy import TOKENS, OnnxAgent, save_onnx
from cardzoo.agents.training.ppo.config import TEACH_IT, read_network_spec
from cardzoo.agents.training.ppo.games import MASKS, OBSERVATION, Positions
from cardzoo.agents.training.ppo.networks import DIVERGED, ILLEGAL_LOGIT, Actor, Inputs, as_tensors
from cardzoo.agents.training.ppo.tracing import traced
from cardzoo.envs import Turns
from cardzoo.envs.core.engine import Engine
from cardzoo.envs.core.turns import decisions_of
from cardzoo.envs.kit import Floats, Game, Integer
from cardzoo.envs.registry import make_variant
from cardzoo.envs.util.files import resolve
from cardzoo.envs.util.modules import home_of, lasting_scope, load_in
from cardzoo.envs.util.names import unknown

_LENGTH = Integer("The network's length", 64, "Tokens that the network reads.", 1, 4096)
_EXAMPLES = 16


class UserActor(Actor):
    """The names of the module's arguments say what it reads. The critic has the observation, and none of its layers."""

    suffix = ".onnx"

    def __init__(self, network: Any, game: Game, patience: int) -> None:
        super().__init__()
        module = _make_module(network, game)
        self.module, self.game, self.shared_size, self.patience = module, game, game.observation.size, patience
        parameters = inspect.signature(module.forward).parameters.values()
        self.reads = [
            each.name for each in parameters if each.name in (OBSERVATION, TOKENS) or each.default is each.empty
        ]
        if not self.reads or not set(self.reads) <= {OBSERVATION, TOKENS}:
            raise ValueError(
                f"The network's forward takes {self.reads}. Name its arguments {OBSERVATION}, {TOKENS} or both."
            )
        self.length = _LENGTH.clean(getattr(module, "length", _LENGTH.default)) if TOKENS in self.reads else 0
        inputs = self.read(_examples(game))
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

    def forward(self, inputs: Inputs) -> tuple[Tensor, Tensor]:
        logits = self.module(**{name: inputs[name] for name in self.reads})
        return torch.where(inputs[MASKS], logits.float(), ILLEGAL_LOGIT), inputs[OBSERVATION]

    def watch(self, sample: Inputs) -> None:
        pass

    def start_from(self, policy: NetworkAgent, name: str) -> None:
        weights = policy.weights() if isinstance(policy, OnnxAgent) else {}
        for key, own in self.module.named_parameters():
            if key not in weights or weights[key].shape != own.shape:
                raise ValueError(f"{name} is another network than this: it has no such {key}. {TEACH_IT}")
        self.load(weights)

    def snapshot(self) -> Arrays:
        arrays = {name: each.float().numpy(force=True).copy() for name, each in self.module.state_dict().items()}
        if not all(np.isfinite(arrays[name]).all() for name, _ in self.module.named_parameters()):
            raise ValueError(DIVERGED)
        return {name: array for name, array in arrays.items() if np.isfinite(array).all()}  # As a mask of -inf is not.

    def player(self, snapshot: Arrays, greedy: bool = False) -> NetworkAgent:
        return _Player(self.frozen().load(snapshot).eval(), greedy)

    def save(self, path: Path, snapshot: Arrays, greedy: bool, training: Any) -> None:
        graph = traced(self.frozen().load(snapshot).module, self._examples)
        save_onnx(path, graph, self.game, greedy, training, self.patience)

    def load(self, weights: Arrays) -> "UserActor":
        for name, own in self.module.state_dict().items():
            if name in weights and weights[name].shape == own.shape:
                own.copy_(torch.tensor(weights[name]))
        return self


class _Player(NetworkAgent):
    """Plays a frozen copy of the actor, on that actor's device."""

    def __init__(self, actor: UserActor, greedy: bool) -> None:
        self._actor, self._greedy, self.reads_history = actor, greedy, bool(actor.length)

    def patience(self, game: Game) -> int:
        return self._actor.patience

    def is_greedy(self, game: Game) -> bool:
        return self._greedy

    @torch.no_grad()
    def logits(self, turns: Turns) -> Floats:
        due, actor = decisions_of(turns), self._actor
        positions = Positions(due.variant.game, due.worlds, np.arange(len(turns)), due.seats, turns.tokens)
        return actor(as_tensors(actor.read(positions), actor.device))[0].numpy(force=True)


def _make_module(network: Any, game: Game) -> nn.Module:
    """From `my_net.py:Net:width=64`, or from anything that makes a module when it is called with the game."""
    label, keywords = getattr(network, "__name__", network), {}
    if isinstance(network, str):
        match = read_network_spec(network)
        network, keywords = _imported(match["source"], match["name"]), dict(read_keywords(match["keywords"]))
    if isinstance(network, nn.Module) or not callable(network):
        raise ValueError(f"Give the network's class, which is called with the game, not {type(network).__name__}(...).")
    try:
        module = network(game, **keywords)
    except Exception as error:
        raise ValueError(f"Cannot make the network {label} from the game. {type(error).__name__}: {error}") from error
    if not isinstance(module, nn.Module) or not any(each.requires_grad for each in module.parameters()):
        raise ValueError(f"{label} must be a torch.nn.Module with weights to train.")
    return module


def _imported(source: str, name: str) -> Any:
    source = str(resolve(source).resolve()) if source.endswith(".py") else source
    try:
        module = load_in(lasting_scope(source, home_of(source)), source)
    except (Exception, SystemExit) as error:
        raise ValueError(f"Cannot load the network {source}:{name}. {type(error).__name__}: {error}") from error
    if not hasattr(module, name):
        classes = [key for key, each in vars(module).items() if isinstance(each, type)]
        raise unknown(f"class in {source}:", name, classes)
    return getattr(module, name)


def _examples(game: Game) -> Positions:
    """Positions at which to try a user's network: some first ones, and some last."""
    engine = Engine(make_variant(game, {}), _EXAMPLES, seed=0)
    engine.deal(engine.rows, engine.rows)
    Arena(engine, [RandomAgent()], 0, inline=True).play(engine.rows[::2].copy())
    rows, seats = engine.rows, engine.field("player").copy()
    return Positions(game, engine.states, rows, seats, lambda length: engine.tokens(rows, seats, length))

"""A user's `nn.Module` as the actor. Importing this imports torch."""

from pathlib import Path
from typing import Any, Self

import numpy as np
import torch
from torch import Tensor, nn

from cardzoo.agents.loading.spec import read_keywords
from cardzoo.agents.players.network.agent import NetworkAgent
from cardzoo.agents.players.network.archive import Arrays
from cardzoo.agents.players.network.onnx_policy import (
    FOR_EACH_MOVE,
    OBSERVATION,
    POSITION,
    ROW,
    TOKENS,
    OnnxAgent,
    save_onnx,
)
from cardzoo.agents.training.export.modules import graph_of_module, inputs_read_by, tokens_read_by, unwrapped
from cardzoo.agents.training.ppo.config import TEACH_IT, read_network_spec
from cardzoo.agents.training.ppo.games import MASKS, Positions
from cardzoo.agents.training.ppo.networks import DIVERGED, ILLEGAL_LOGIT, Actor, Inputs, as_tensors
from cardzoo.envs import Turns
from cardzoo.envs.core.turns import decisions_of
from cardzoo.envs.kit import Floats, Game
from cardzoo.envs.util.files import resolve
from cardzoo.envs.util.modules import home_of, lasting_scope, load_in
from cardzoo.envs.util.names import unknown


class UserActor(Actor):
    """The names of the module's arguments say what it reads.

    The critic has none of its layers. It reads the position's features if the module reads features, and otherwise the
    observation.
    """

    suffix = ".onnx"

    def __init__(self, network: Any, game: Game, patience: int) -> None:
        super().__init__()
        self.module, self.game, self.patience = unwrapped(_make_module(network, game)), game, patience
        self.arguments, self.length = inputs_read_by(self.module), tokens_read_by(self.module)
        self._scores_moves = not self.arguments.keys().isdisjoint(FOR_EACH_MOVE)
        self.reads_features = self._scores_moves or POSITION in self.arguments
        self.shared_size = (game.features.position if self.reads_features else game.observation).size
        graph_of_module(self.module, game)  # What cannot be saved is refused now, and not after the first round.
        self.eval()

    def train(self, mode: bool = True) -> Self:
        """PPO's ratio must compare like with like, so an update has no dropout and no batch statistics either."""
        super().train(False)
        for part in self.modules():
            if isinstance(part, nn.RNNBase):  # On a GPU, it gives gradients only in training mode.
                part.train(mode).dropout = 0.0
        return self

    def read(self, positions: Positions) -> Arrays:
        inputs: Arrays = positions.features() if self.reads_features else {MASKS: positions.masks()}
        if OBSERVATION in self.arguments or not self.reads_features:
            inputs[OBSERVATION] = positions.observation()
        if self.length:
            inputs[TOKENS] = positions.tokens(self.length).astype(np.int64)
        return inputs

    def forward(self, inputs: Inputs) -> tuple[Tensor, Tensor]:
        masks = inputs[MASKS]
        if self._scores_moves:
            row, action = masks.nonzero(as_tuple=True)
            scores = self._call(inputs | {ROW: row.contiguous()}).reshape(-1)
            logits = scores.new_full(masks.shape, ILLEGAL_LOGIT).index_put_((row, action), scores)
        else:
            logits = torch.where(masks, self._call(inputs), ILLEGAL_LOGIT)
        return logits, inputs[POSITION if self.reads_features else OBSERVATION]

    def _call(self, inputs: Inputs) -> Tensor:
        """Without gradients torch would take a fused path through attention, whose outputs differ at padding."""
        had_fast_path = torch.backends.mha.get_fastpath_enabled()
        torch.backends.mha.set_fastpath_enabled(False)
        try:
            return self.module(**{argument: inputs[name] for name, argument in self.arguments.items()}).float()
        finally:
            torch.backends.mha.set_fastpath_enabled(had_fast_path)

    @torch.no_grad()
    def watch(self, sample: Inputs) -> None:
        """Batch norm learns its statistics here, between one update and the next rollout."""
        if norms := [part.train() for part in self.modules() if getattr(part, "track_running_stats", False)]:
            self(sample)
            for part in norms:
                part.eval()

    def start_from(self, policy: NetworkAgent, name: str) -> None:
        weights = policy.weights() if isinstance(policy, OnnxAgent) else {}
        plain = {
            key: key.replace("_orig_mod.", "") for key in self.module.state_dict()
        }  # A file has no compiled parts.
        weights = {key: weights[plain[key]] for key in plain if plain[key] in weights}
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
        graph = graph_of_module(self.frozen().load(snapshot).module, self.game)
        save_onnx(path, graph, self.game, greedy, training, self.patience)

    def load(self, weights: Arrays) -> Self:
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

"""Any network as an ONNX file with our header, and the agent behind `path/policy.onnx`. It needs the `onnx` extra."""

import hashlib
import os
from collections.abc import Container
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from cardzoo.agents.players.network.agent import NetworkAgent
from cardzoo.agents.players.network.archive import MOST_BYTES, Arrays, header_text, read_header, reading
from cardzoo.agents.players.network.network import Network, Patience, PolicyHeader, check_trained_for, encoding_of
from cardzoo.envs import Turns
from cardzoo.envs.core.features import features_at
from cardzoo.envs.core.turns import decisions_of
from cardzoo.envs.kit import Floats, Game
from cardzoo.envs.kit.family import may_play
from cardzoo.envs.util.extras import import_extra
from cardzoo.envs.util.files import replacing

OBSERVATION, TOKENS, LOGITS = "observation", "tokens", "logits"  # The names in a graph.
POSITION, MOVES = "position", "moves"  # In one for a network on features, which has a row of logits for each move.
OPSET = 17
_IR_VERSION = 8  # The oldest for that operator set, so that older runtimes read the file.
_INPUT_TYPES = {
    OBSERVATION: "tensor(float)",
    TOKENS: "tensor(int64)",
    POSITION: "tensor(float)",
    MOVES: "tensor(float)",
}
_HEADER_KEY = "cardzoo"


class _Header(PolicyHeader, kw_only=True):
    vocabulary: str | None = None  # A fingerprint, if the network reads tokens.
    features: str | None = None  # And if it reads those.
    patience: Patience = 0


def _fingerprints(game: Game, inputs: Container[str]) -> tuple[str | None, str | None]:
    """Of the vocabulary and of the features, as far as a graph reads them."""
    vocabulary = hashlib.sha256(repr(game.vocabulary).encode()).hexdigest()[:16] if TOKENS in inputs else None
    return vocabulary, game.features.fingerprint if MOVES in inputs else None


def save_onnx(path: Path, graph: bytes, game: Game, greedy: bool, training: Any, patience: int = 0) -> None:
    """Save a serialised ONNX model as a policy for the game."""
    onnx = import_extra("onnx", "onnx")
    model = onnx.load_model_from_string(graph)
    header = _Header(game=game.id, encoding=encoding_of(game), greedy=greedy, training=training, patience=patience)
    header.vocabulary, header.features = _fingerprints(game, [each.name for each in model.graph.input])
    onnx.helper.set_model_props(model, {_HEADER_KEY: header_text("policy", header, format_number=1)})
    with replacing(path) as file:
        file.write(model.SerializeToString())


def graph_of(network: Network) -> bytes:
    """One of our own networks as a serialised ONNX model."""
    onnx = import_extra("onnx", "onnx")
    helper, arrays = onnx.helper, network.arrays
    nodes: list[Any] = []

    def chain(signal: str, steps: list[list[str]], last: str) -> None:
        signals = [signal, *(f"{last}_{index}" for index in range(1, len(steps))), last]
        nodes.extend(
            helper.make_node(kind, [signals[k], *rest], [signals[k + 1]]) for k, (kind, *rest) in enumerate(steps)
        )

    def dense(count: int, prefix: str = "") -> list[list[str]]:
        products = [["Gemm", f"{prefix}weights_{index}", f"{prefix}biases_{index}"] for index in range(count)]
        return [step for product in products for step in ([network.activation.title()], product)][1:]

    steps, width = dense(len(network.layers)), len(network.layers[0][0])
    if (normalisation := arrays.pop("normalisation", None)) is not None:
        mean, scale, limit = normalisation
        arrays |= {"mean": mean, "scale": scale, "lowest": -limit, "highest": limit}
        steps = [["Sub", "mean"], ["Mul", "scale"], ["Max", "lowest"], ["Min", "highest"], *steps]
    if network.features:
        entry, *rest = dense(len(network.move_layers), "move_")
        chain(POSITION, steps, "context")
        chain(MOVES, [entry, ["Add", "context"], *rest], LOGITS)
        shapes = {POSITION: [1, width], MOVES: ["legal", len(network.move_layers[0][0])], LOGITS: ["legal", 1]}
    else:
        chain(OBSERVATION, steps, LOGITS)
        shapes = {OBSERVATION: ["games", width], LOGITS: ["games", len(network.layers[-1][1])]}
    *inputs, output = (helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, shapes[name]) for name in shapes)
    constants = [onnx.numpy_helper.from_array(array.astype(np.float32), name) for name, array in arrays.items()]
    graph, operators = helper.make_graph(nodes, "policy", inputs, [output], constants), [helper.make_opsetid("", OPSET)]
    return helper.make_model(graph, opset_imports=operators, ir_version=_IR_VERSION).SerializeToString()


class OnnxAgent(NetworkAgent):
    """Plays an ONNX policy, on one thread of the processor."""

    def __init__(self, path: str | os.PathLike[str], greedy: bool | None = None) -> None:
        self._path = Path(path).expanduser()
        if not self._path.is_file():
            raise ValueError(f"There is no file {path}.")
        if self._path.stat().st_size > MOST_BYTES:
            raise ValueError(f"{path} is too large for a policy, which has at most {MOST_BYTES} bytes.")
        self._content = self._path.read_bytes()  # At once, so that the agent can be sent to a machine that lacks it.
        onnx = import_extra("onnx", "onnx")
        with reading(self._path, "policy"):
            model = onnx.load_model_from_string(self._content)
            if _names_other_files(model):
                raise ValueError("it keeps weights in other files")
            if not (texts := [each.value for each in model.metadata_props if each.key == _HEADER_KEY]):
                raise ValueError("it lacks the header that `cardzoo train` and `agents.export_policy` write")
        self.header = read_header(self._path, texts[0], "policy", _Header)
        self._greedy = self.header.greedy if greedy is None else greedy
        self._sizes = self._checked_sizes()
        self.reads_history = TOKENS in self._sizes
        self._checked: set[Game] = set()

    @cached_property
    def _session(self) -> Any:
        runtime = import_extra("onnxruntime", "onnx")
        options = runtime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        options.log_severity_level = 4  # Errors are raised as well.
        with reading(self._path, "policy"):
            return runtime.InferenceSession(self._content, options, providers=["CPUExecutionProvider"])

    def _checked_sizes(self) -> dict[str, int]:
        """The width of each input."""
        inputs, outputs = self._session.get_inputs(), self._session.get_outputs()
        with reading(self._path, "policy"):
            for each in inputs:
                if _INPUT_TYPES.get(each.name) != each.type or [type(size) for size in each.shape[1:]] != [int]:
                    raise ValueError(f"its inputs must be {OBSERVATION} or {TOKENS}, each with rows of a fixed size")
            if not inputs or LOGITS not in [each.name for each in outputs]:
                raise ValueError(f"it must have an input, and an output called {LOGITS}")
        return {each.name: each.shape[1] for each in inputs}

    def check_game(self, game: Game) -> None:
        if game not in self._checked:
            header, size = self.header, game.observation.size
            found = (header.encoding, self._sizes.get(OBSERVATION, size), header.vocabulary, header.features)
            fits = may_play(game, header.game) and found == (encoding_of(game), size, *_fingerprints(game, self._sizes))
            check_trained_for(game, header.game, fits, str(self._path))
            self._checked.add(game)

    def is_greedy(self, game: Game) -> bool:
        return self._greedy

    def patience(self, game: Game) -> int:
        return self.header.patience

    def logits(self, turns: Turns) -> Floats:
        """One game at a time, since the runtime rounds differently for each size of batch."""
        self.check_game(decisions_of(turns).variant.game)
        if MOVES in self._sizes:
            return self._logits_of_moves(turns)
        inputs: Arrays = {OBSERVATION: turns.observation} if OBSERVATION in self._sizes else {}
        if self.reads_history:
            inputs[TOKENS] = turns.tokens(self._sizes[TOKENS]).astype(np.int64)
        logits = np.zeros(turns.action_mask.shape, np.float32)
        with reading(self._path, "policy"):
            for row in np.flatnonzero(turns.action_mask.sum(axis=1) > 1):
                (found,) = self._session.run([LOGITS], {name: array[row, None] for name, array in inputs.items()})
                logits[row] = found.reshape(len(turns.action_names))
        return logits

    def _logits_of_moves(self, turns: Turns) -> Floats:
        due = decisions_of(turns)
        positions, moves, rows, _ = features_at(due.variant.game, due.worlds, np.arange(len(turns)), forced=False)
        masks, counts = turns.action_mask.view(np.bool_), np.bincount(rows)
        logits = np.zeros(masks.shape, np.float32)
        with reading(self._path, "policy"):
            for row, own in zip(np.flatnonzero(counts), np.split(moves, counts[counts > 0].cumsum()), strict=False):
                (found,) = self._session.run([LOGITS], {POSITION: positions[row, None], MOVES: own})
                logits[row, masks[row]] = found.reshape(len(own))
        return logits

    def weights(self) -> Arrays:
        """The graph's arrays, by name."""
        onnx = import_extra("onnx", "onnx")
        graph = onnx.load_model_from_string(self._content).graph
        arrays = {each.name: onnx.numpy_helper.to_array(each) for each in graph.initializer}
        copies = [node for node in graph.node if node.op_type == "Identity" and node.input[0] in arrays]
        return arrays | {node.output[0]: arrays[node.input[0]] for node in copies}  # Torch stores equal ones once.

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_session"}


def _names_other_files(message: Any) -> bool:
    """A stranger's file must not make the runtime read ours."""
    for field, value in message.ListFields():
        if field.name == "external_data":
            return True
        if field.message_type and any(map(_names_other_files, [value] if hasattr(value, "ListFields") else value)):
            return True
    return False

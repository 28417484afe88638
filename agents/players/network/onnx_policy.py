"""Any network as an ONNX file with our header, and the agent behind `path/policy.onnx`. It needs the `onnx` extra."""

import hashlib
import os
from collections.abc import Collection, Iterator
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from cardzoo.agents.players.network.agent import NetworkAgent
from cardzoo.agents.players.network.archive import MOST_BYTES, Arrays, header_text, read_header, reading
from cardzoo.agents.players.network.network import Patience, PolicyHeader, check_trained_for, encoding_of, features_read
from cardzoo.envs import Turns
from cardzoo.envs.core.turns import decisions_of
from cardzoo.envs.kit import Floats, Game
from cardzoo.envs.util.extras import import_extra
from cardzoo.envs.util.files import replacing

# The names of a graph's inputs, which are also those of a module's arguments, and of its output.
OBSERVATION, TOKENS, POSITION, MOVES, ROW = INPUTS = ("observation", "tokens", "position", "moves", "row")
LOGITS = "logits"
FOR_EACH_MOVE = (MOVES, ROW)  # A network that reads one of these gives a logit for each legal move.
HEADER_KEY = "cardzoo"
_FLOATS = {"tensor(float)": np.float32, "tensor(float16)": np.float16, "tensor(double)": np.float64}
_INTEGERS = {"tensor(int64)": np.int64, "tensor(int32)": np.int32}


class _Header(PolicyHeader, kw_only=True):
    vocabulary: str | None = None  # A fingerprint, if the network reads tokens.
    features: str | None = None  # And if it reads those.
    patience: Patience = 0


def _vocabulary_read(game: Game, inputs: Collection[str]) -> str | None:
    return hashlib.sha256(repr(game.vocabulary).encode()).hexdigest()[:16] if TOKENS in inputs else None


def save_onnx(path: Path, graph: bytes, game: Game, greedy: bool, training: Any, patience: int = 0) -> None:
    """Save a serialised ONNX model as a policy for the game."""
    if len(graph) > MOST_BYTES:
        raise ValueError(f"The network is too large for a policy, which has at most {MOST_BYTES} bytes.")
    onnx = import_extra("onnx", "onnx")
    model = onnx.load_model_from_string(graph)
    inputs = {each.name for each in model.graph.input}
    header = _Header(game=game.id, encoding=encoding_of(game), greedy=greedy, training=training, patience=patience)
    header.vocabulary = _vocabulary_read(game, inputs)
    header.features = game.features.fingerprint if inputs & {POSITION, MOVES} else None
    onnx.helper.set_model_props(model, {HEADER_KEY: header_text("policy", header)})
    with replacing(path) as file:
        file.write(model.SerializeToString())


def inputs_from(turns: Turns, names: Collection[str], length: int) -> Arrays:
    """What a network with inputs of these names is shown. `length` is that of its rows of tokens."""
    inputs: Arrays = {}
    if OBSERVATION in names:
        inputs[OBSERVATION] = turns.observation
    if TOKENS in names:
        inputs[TOKENS] = turns.tokens(length).astype(np.int64)
    if {POSITION, MOVES, ROW}.intersection(names):
        inputs |= turns.features()._asdict()
    return {name: inputs[name] for name in names}


class Graph:
    """A serialised ONNX model whose inputs and output are those of a policy. It runs on one thread of the processor."""

    def __init__(self, content: bytes) -> None:
        self.content = content
        self._types: dict[str, Any] = {}
        self.widths: dict[str, int | None] = {}  # Of each input's rows, where the graph fixes that.
        for each in self._session.get_inputs():
            if each.name not in INPUTS:
                raise ValueError(f"its input {each.name!r:.40} must have one of the names {', '.join(INPUTS)}")
            types: dict[str, Any] = _INTEGERS if each.name in (TOKENS, ROW) else _FLOATS
            if each.type not in types:
                raise ValueError(f"its input {each.name} has the type {each.type}, and needs {' or '.join(types)}")
            self._types[each.name] = types[each.type]
            self.widths[each.name] = next((size for size in each.shape[1:] if isinstance(size, int)), None)
        if not self.widths.get(TOKENS, True):
            raise ValueError("its input tokens must have rows of a fixed length")
        if not self.widths or LOGITS not in [each.name for each in self._session.get_outputs()]:
            raise ValueError(f"it must have an input, and an output called {LOGITS}")

    @cached_property
    def _session(self) -> Any:
        runtime = import_extra("onnxruntime", "onnx")
        options = runtime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        options.log_severity_level = 4  # Errors are raised as well.
        return runtime.InferenceSession(self.content, options, providers=["CPUExecutionProvider"])

    def logits(self, turns: Turns, inputs: Arrays) -> Floats:
        """Games by actions. It runs one game at a time, since the runtime rounds differently for each size of batch."""
        masks, by_move = turns.action_mask.view(np.bool_), any(name in self.widths for name in FOR_EACH_MOVE)
        logits, counts = np.zeros(masks.shape, np.float32), masks.sum(axis=1)
        inputs = {name: inputs[name].astype(kind, copy=False) for name, kind in self._types.items()}
        if ROW in inputs:
            inputs[ROW] = np.zeros_like(inputs[ROW])
        ends = counts.cumsum()
        for game in np.flatnonzero(counts > 1):
            moves = slice(ends[game] - counts[game], ends[game])
            own = {name: each[moves] if name in FOR_EACH_MOVE else each[game, None] for name, each in inputs.items()}
            (found,) = self._session.run([LOGITS], own)
            if found.size != (counts[game] if by_move else masks.shape[1]):
                wanted = f"each of {counts[game]} legal moves" if by_move else f"each of the {masks.shape[1]} actions"
                raise ValueError(f"it gives {found.size} logits for one game, and must give one for {wanted}")
            logits[game, masks[game] if by_move else slice(None)] = found.ravel()
        return logits

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_session"}


class OnnxAgent(NetworkAgent):
    """Plays an ONNX policy. The file is read at once, so that the agent can be sent to a machine that lacks it."""

    def __init__(self, path: str | os.PathLike[str], greedy: bool | None = None) -> None:
        self._path = Path(path).expanduser()
        model = read_model(self._path)
        if (text := header_in(model)) is None:
            raise ValueError(f"{path} is a plain ONNX file. Make a policy of it with `agents.export_policy`.")
        self.header = read_header(self._path, text, "policy", _Header)
        with reading(self._path, "policy"):
            if any(outside_files(model)):  # A stranger's file must not make the runtime read ours.
                raise ValueError("it keeps weights in other files")
            self.graph = Graph(model.SerializeToString())
        self._greedy = self.header.greedy if greedy is None else greedy
        self.reads_history = TOKENS in self.graph.widths
        self._widths: dict[Game, dict[str, int]] = {}

    def made_for(self, game: Game) -> str:
        return self.header.game

    def check_game(self, game: Game) -> None:
        if game not in self._widths:
            header, widths = self.header, self.graph.widths
            features = features_read(game, header.features)
            sizes = {OBSERVATION: game.observation.size}
            sizes |= {POSITION: features.position.size, MOVES: features.move.size} if features else {}
            fits = (header.encoding, header.vocabulary) == (encoding_of(game), _vocabulary_read(game, widths))
            for name in widths.keys() - {TOKENS, ROW}:
                fits &= name in sizes and widths[name] in (None, sizes[name])
            check_trained_for(game, header.game, fits, str(self._path))
            self._widths[game] = sizes

    def is_greedy(self, game: Game) -> bool:
        return self._greedy

    def patience(self, game: Game) -> int:
        return self.header.patience

    def logits(self, turns: Turns) -> Floats:
        self.check_game(game := decisions_of(turns).variant.game)
        inputs = inputs_from(turns, self.graph.widths, self.graph.widths.get(TOKENS) or 0)
        # A variant may have added features after those that the policy knows.
        inputs |= {name: inputs[name][:, :size] for name, size in self._widths[game].items() if name in inputs}
        with reading(self._path, "policy"):
            return self.graph.logits(turns, inputs)

    def weights(self) -> Arrays:
        """The graph's arrays, by name."""
        onnx = import_extra("onnx", "onnx")
        graph = onnx.load_model_from_string(self.graph.content).graph
        arrays = {each.name: onnx.numpy_helper.to_array(each) for each in graph.initializer}
        copies = [node for node in graph.node if node.op_type == "Identity" and node.input[0] in arrays]
        return arrays | {node.output[0]: arrays[node.input[0]] for node in copies}  # Torch stores equal ones once.


def read_model(path: Path) -> Any:
    """The model in an ONNX file, without any weights that it keeps in other files."""
    if not path.is_file():
        raise ValueError(f"There is no file {path}.")
    if path.stat().st_size > MOST_BYTES:
        raise ValueError(f"{path} is too large for a policy, which has at most {MOST_BYTES} bytes.")
    onnx, content = import_extra("onnx", "onnx"), path.read_bytes()
    with reading(path, "policy"):
        model = onnx.load_model_from_string(content)
        if not model.graph.output:
            raise ValueError("it holds no network")
    return model


def header_in(model: Any) -> str | None:
    return next((each.value for each in model.metadata_props if each.key == HEADER_KEY), None)


def outside_files(message: Any) -> Iterator[str]:
    """The other files in which a model, or a part of one, keeps weights."""
    for field, value in message.ListFields():
        if field.name == "external_data":
            yield from (entry.value for entry in value if entry.key == "location")
        elif field.message_type:
            for part in [value] if hasattr(value, "ListFields") else value:
                yield from outside_files(part)

"""ONNX models that need no torch: our own dense networks, and a user's plain file."""

from pathlib import Path
from typing import Any

import numpy as np

from cardzoo.agents.players.network.network import Network
from cardzoo.agents.players.network.onnx_policy import (
    LOGITS,
    MOVES,
    OBSERVATION,
    POSITION,
    TOKENS,
    Graph,
    inputs_from,
    outside_files,
)
from cardzoo.envs import Turns
from cardzoo.envs.core.engine import Engine
from cardzoo.envs.core.variant import variant_of
from cardzoo.envs.kit import Game
from cardzoo.envs.util.extras import import_extra

OPSET = 17
_IR_VERSION = 8  # The oldest for that operator set, so that older runtimes read the file.
_GAMES, _MOST_EXAMPLES = 96, 32


def example_turns(game: Game) -> Turns:
    """Real decisions at which to try a network: from the first move of a game on, and with a choice where any has."""
    engine, rng = Engine(variant_of(game, {}), _GAMES, seed=0), np.random.default_rng(0)
    engine.deal(engine.rows, engine.rows)
    for first in range(2, _GAMES, 2):
        rows = engine.rows[first:]
        masks = engine.mask(rows, engine.field("player")[rows])
        engine.play(rows, (masks * (1 + rng.random(masks.shape))).argmax(axis=1))
        if len(over := np.setdiff1d(engine.rows, engine.playing())):
            engine.deal(over, over + first * _GAMES)
    turns = engine.turns(engine.rows)
    rows = np.flatnonzero(turns.action_mask.sum(axis=1) > 1)
    return turns[rows[:: 1 + len(rows) // _MOST_EXAMPLES]] if len(rows) else turns


def graph_of_file(path: Path, model: Any, game: Game) -> bytes:
    """The model of a plain ONNX file, with all its weights, once it has given logits for real positions."""
    onnx, turns = import_extra("onnx", "onnx"), example_turns(game)
    import_extra("onnxruntime", "onnx")
    try:
        # Torch keeps the weights of net.onnx in net.onnx.data. No other file is copied into a policy, which is shared.
        if strays := set(outside_files(model)) - {f"{path.name}.data"}:
            raise ValueError(f"it keeps weights in {min(strays)!r:.60}. Save it as one file, or with {path.name}.data")
        onnx.load_external_data_for_model(model, str(path.parent))
        graph = Graph(model.SerializeToString())
        inputs = inputs_from(turns, graph.widths, graph.widths.get(TOKENS) or 0)
        for name, width in graph.widths.items():
            if width is not None and inputs[name].shape[1:] != (width,):
                raise ValueError(f"its input {name} has rows of {width}, and the game's have {inputs[name][0].size}")
        if not np.isfinite(graph.logits(turns, inputs)[turns.action_mask != 0]).all():
            raise ValueError("its logits are not finite")
    except Exception as error:  # The runtime has many kinds.
        raise ValueError(f"{path} cannot be a policy for {game.id}: {str(error).rstrip('.'):.500}.") from error
    return graph.content


def graph_of_network(network: Network, game: Game) -> bytes:
    """One of our own networks as a serialised ONNX model."""
    onnx = import_extra("onnx", "onnx")
    helper, arrays = onnx.helper, network.arrays
    nodes: list[Any] = []
    if network.features not in (None, game.features.fingerprint):
        raise ValueError(f"The policy reads the features of {network.game}. Export it for that game.")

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

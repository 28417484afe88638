"""A torch module, a plain ONNX file or plain arrays become a policy file."""

import numpy as np
import onnx
import pytest
import torch
from torch import nn

from cardzoo import agents, envs

GAME = envs.GAMES["crazy_eights"]
INPUTS, ACTIONS = GAME.observation.size, len(GAME.actions)
POSITION, MOVE = GAME.features.position.size, GAME.features.move.size


@pytest.fixture(scope="module")
def turns():
    """Other positions than those on which the export checks itself."""
    batch = envs.make_batch(GAME.id, 60, seed=1)
    batch.reset()
    for _ in range(14):
        batch.step(batch.sample())
    turns = batch.turns()
    return turns[turns.action_mask.sum(axis=1) > 1]


@pytest.fixture(autouse=True)
def same_weights():
    torch.manual_seed(0)


def perceptron(*middle):
    return nn.Sequential(nn.Linear(INPUTS, 8), *(middle or [nn.Tanh()]), nn.Linear(8, ACTIONS))


class OnTokens(nn.Module):
    length = 12

    def __init__(self, layer):
        super().__init__()
        self.embedding, self.layer, self.head = nn.Embedding(GAME.tokens.size, 8), layer, nn.Linear(8, ACTIONS)

    def forward(self, tokens):
        signal = self.embedding(tokens)
        if isinstance(self.layer, nn.MultiheadAttention):
            signal = self.layer(signal, signal, signal, need_weights=False)[0]
        elif isinstance(self.layer, nn.GRU):
            signal = self.layer(signal)[0]
        else:
            signal = self.layer(signal, src_key_padding_mask=tokens == 0)
        return self.head(signal[:, -1])


class OnFeatures(nn.Module):
    def __init__(self):
        super().__init__()
        self.position, self.move, self.head = nn.Linear(POSITION, 8), nn.Linear(MOVE, 8), nn.Linear(8, 1)

    def forward(self, position, moves, row):
        return self.head((self.position(position)[row] + self.move(moves)).relu()).squeeze(1)


class Pooling(OnFeatures):
    """Each move sees the sum of its game's moves. Its arguments are unusual too."""

    def forward(self, moves, scale=2.0, *, row, observation, position):
        signal = self.move(moves)
        totals = self.position(position).index_add(0, row, signal) + observation[:, :8]
        totals.index_add_(0, row, signal.relu(), alpha=0.5)
        return scale * self.head((signal + totals[row]).tanh())


class Decorated(OnFeatures):
    @torch.compile(backend="eager")
    def forward(self, position, moves, row):
        return super().forward(position, moves, row)


def encoder_layer():
    return nn.TransformerEncoderLayer(8, 2, 16, batch_first=True)


def logits_of(module, names, turns):
    """Of the legal moves."""
    arrays = {"observation": turns.observation, "input": turns.observation, **turns.features()._asdict()}
    arrays["tokens"] = turns.tokens(OnTokens.length).astype(np.int64)
    with torch.no_grad():
        logits = module.eval().float()(**{name: torch.tensor(arrays[name]) for name in names.split()}).numpy()
    return logits.ravel() if "moves" in names else logits[turns.action_mask != 0]


def played(path, turns):
    return agents.make(path).logits(turns)[turns.action_mask != 0]


MODULES = {
    "sequential": (perceptron, "input"),
    "dropout and batch norm": (lambda: perceptron(nn.BatchNorm1d(8), nn.GELU(), nn.Dropout(0.5)), "input"),
    "rms norm": (lambda: perceptron(nn.RMSNorm(8)), "input"),
    "weight norm": (lambda: perceptron(nn.utils.parametrizations.weight_norm(nn.Linear(8, 8))), "input"),
    "float16": (lambda: perceptron().half(), "input"),
    "encoder layer": (lambda: OnTokens(encoder_layer()), "tokens"),
    "frozen encoder": (lambda: OnTokens(nn.TransformerEncoder(encoder_layer(), 2)).requires_grad_(False), "tokens"),
    "attention": (lambda: OnTokens(nn.MultiheadAttention(8, 2, batch_first=True)).requires_grad_(False), "tokens"),
    "gru": (lambda: OnTokens(nn.GRU(8, 8, batch_first=True)), "tokens"),
    "features": (OnFeatures, "position moves row"),
    "pooling": (Pooling, "observation position moves row"),
    "data parallel": (lambda: nn.DataParallel(OnFeatures()), "position moves row"),
    "compiled": (lambda: torch.compile(OnFeatures(), backend="eager"), "position moves row"),
    "compiled part": (lambda: perceptron(torch.compile(nn.Linear(8, 8), backend="eager")), "input"),
    "compiled forward": (Decorated, "position moves row"),
}


@pytest.mark.filterwarnings("ignore:The PyTorch API of nested tensors")
@pytest.mark.parametrize("kind", MODULES)
def test_a_module_becomes_a_policy_with_its_logits_and_is_left_as_it_was(tmp_path, turns, kind):
    make, names = MODULES[kind]
    module = make()
    path = agents.export_policy(module, GAME.id, tmp_path / "mine.onnx")
    assert module.training and torch.backends.mha.get_fastpath_enabled()
    with torch.compiler.set_stance("force_eager"):
        assert np.allclose(played(path, turns), logits_of(module, names, turns), atol=1e-4)
    with pytest.raises(ValueError, match="cannot play pec-v0"):
        agents.make(path).check_game(envs.GAMES["pec"])


class Faulty(OnFeatures):
    def __init__(self, then):
        super().__init__()
        self.then = then

    def forward(self, position, moves, row):
        return self.then(super().forward(position, moves, row))


class Unnamed(nn.Linear):
    def forward(self, x):
        return super().forward(x)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: Unnamed(INPUTS, ACTIONS), "Name its arguments"),
        (lambda: nn.Linear(5, ACTIONS), r"fails on \{'observation'"),
        (lambda: nn.Linear(INPUTS, 5), "as games by actions"),
        (lambda: Faulty(lambda logits: (logits, logits)), "logits alone, one for each row of moves.*not tuple"),
        (lambda: Faulty(lambda logits: logits - logits.mean()), "treat each game by itself"),
        (lambda: Faulty(lambda logits: logits.reshape(len(logits))), r"moves.shape\[0\]"),
        (lambda: Faulty(lambda logits: logits / 0), "not finite"),
        (lambda: Faulty(torch.special.i0), "cannot be saved as ONNX"),
    ],
)
def test_a_module_that_would_play_otherwise_is_refused(tmp_path, make, message):
    with pytest.raises(ValueError, match=message):
        agents.export_policy(make(), GAME.id, tmp_path / "mine.onnx")
    assert not list(tmp_path.iterdir())


def test_an_npz_file_takes_a_stack_of_dense_layers_and_no_other_module(tmp_path, turns):
    module = nn.Sequential(nn.Linear(INPUTS, 8, bias=False), nn.Tanh(), nn.Linear(8, ACTIONS))
    path = agents.export_policy(module, GAME.id, tmp_path / "mine.npz")
    assert np.allclose(played(path, turns), logits_of(module, "input", turns), atol=1e-4)
    with pytest.raises(ValueError, match=r"not OnFeatures\. Give a name that ends in \.onnx"):
        agents.export_policy(OnFeatures(), GAME.id, path)


def plain_file(path, kind=onnx.TensorProto.FLOAT, name="observation", shape=(INPUTS, ACTIONS), **keywords):
    weights = np.random.default_rng(0).normal(size=shape).astype(np.float32)
    helper, floats = onnx.helper, onnx.TensorProto.FLOAT
    nodes = [
        helper.make_node("Cast", [name], ["cast"], to=floats),
        helper.make_node("MatMul", ["cast", "w"], ["logits"]),
    ]
    given, made = (
        helper.make_tensor_value_info(name, kind, [None, shape[0]]),
        helper.make_empty_tensor_value_info("logits"),
    )
    graph = helper.make_graph(nodes, "plain", [given], [made], [onnx.numpy_helper.from_array(weights, "w")])
    onnx.save(helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8), path, **keywords)
    return weights


@pytest.mark.parametrize("kind", ["FLOAT", "FLOAT16", "DOUBLE"])
def test_a_plain_onnx_file_becomes_a_policy_whatever_its_floats(tmp_path, turns, kind):
    weights = plain_file(path := tmp_path / "plain.onnx", getattr(onnx.TensorProto, kind))
    with pytest.raises(ValueError, match=r"plain ONNX file.*export_policy"):
        agents.make(path)
    agents.export_policy(path, GAME.id, path, greedy=True)
    assert np.allclose(played(path, turns), (turns.observation @ weights)[turns.action_mask != 0], atol=1e-2)
    assert agents.make(agents.export_policy(path, GAME.id, tmp_path / "again.onnx")).is_greedy(GAME)


def test_a_plain_file_takes_its_weights_from_the_file_that_torch_writes_beside_it(tmp_path, turns):
    outside = {"save_as_external_data": True, "location": "plain.onnx.data", "size_threshold": 0}
    weights = plain_file(tmp_path / "plain.onnx", name="moves", shape=(MOVE, 1), **outside)
    path = agents.export_policy(tmp_path / "plain.onnx", GAME.id, tmp_path / "mine.onnx")
    (tmp_path / "plain.onnx.data").unlink()
    assert np.allclose(played(path, turns), turns.features().moves @ weights[:, 0], atol=1e-4)


@pytest.mark.parametrize(
    ("keywords", "message"),
    [
        ({"kind": onnx.TensorProto.UINT8}, r"observation has the type tensor\(uint8\)"),
        ({"name": "x"}, "its input 'x' must have one of the names observation, tokens"),
        ({"shape": (5, ACTIONS)}, f"has rows of 5, and the game's have {INPUTS}"),
        ({"shape": (INPUTS, 5)}, f"gives 5 logits.*each of the {ACTIONS} actions"),
        ({"save_as_external_data": True, "location": "notes.txt"}, "keeps weights in 'notes.txt'"),
    ],
)
def test_a_plain_file_that_does_not_fit_is_refused_with_the_cause(tmp_path, keywords, message):
    plain_file(tmp_path / "plain.onnx", **keywords)
    with pytest.raises(ValueError, match=f"plain.onnx cannot be a policy for crazy_eights-v0: .*{message}"):
        agents.export_policy(tmp_path / "plain.onnx", GAME.id, tmp_path / "mine.onnx")


def arrays_for(*sizes, prefix=""):
    rng, arrays = np.random.default_rng(0), {}
    for index in range(len(sizes) - 1):
        arrays[f"{prefix}weights_{index}"] = rng.normal(size=sizes[index : index + 2])
        arrays[f"{prefix}biases_{index}"] = rng.normal(size=sizes[index + 1]).tolist()
    return arrays


@pytest.mark.parametrize("name", ["mine.npz", "mine.onnx"])
def test_plain_arrays_become_a_policy(tmp_path, turns, name):
    def layer(signal, index, prefix=""):
        return signal @ arrays[f"{prefix}weights_{index}"] + arrays[f"{prefix}biases_{index}"]

    arrays = arrays_for(INPUTS, 8, ACTIONS)
    path = agents.export_policy(arrays, GAME.id, tmp_path / name, activation="tanh")
    expected = layer(np.tanh(layer(turns.observation, 0)), 1)[turns.action_mask != 0]
    assert np.allclose(played(path, turns), expected, atol=1e-4)
    arrays, (position, moves, row, _) = (
        arrays_for(POSITION, 8) | arrays_for(MOVE, 8, 1, prefix="move_"),
        turns.features(),
    )
    expected = layer(np.maximum(layer(position, 0)[row] + layer(moves, 0, "move_"), 0), 1, "move_")
    assert np.allclose(played(agents.export_policy(arrays, GAME.id, path), turns), expected[:, 0], atol=1e-4)


@pytest.mark.parametrize(
    ("arrays", "message"),
    [
        (arrays_for(INPUTS, 8, ACTIONS), 'activation="relu" or'),
        (arrays_for(ACTIONS, INPUTS), r"shaped \(inputs, outputs\)"),
        ({"weights_0": np.zeros((INPUTS, ACTIONS))}, "'biases_0' is missing"),
        (arrays_for(INPUTS, ACTIONS) | {"weights_2": [0]}, "no layer has a place for 'weights_2'"),
        (arrays_for(INPUTS, ACTIONS) | {"biases_0": np.full(ACTIONS, np.nan)}, "biases_0 are finite"),
        (perceptron().state_dict(), "or give the module itself"),
    ],
)
def test_arrays_that_could_be_misread_are_refused(tmp_path, arrays, message):
    with pytest.raises(ValueError, match=message):
        agents.export_policy(arrays, GAME.id, tmp_path / "mine.npz")

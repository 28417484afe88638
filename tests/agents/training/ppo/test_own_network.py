"""`--network`: a user's module trains, and plays as ONNX."""

import json
import subprocess
import sys

import pytest
from torch import nn

import support
from cardzoo import agents
from cardzoo.agents.training.ppo.checkpoint import Checkpoint
from helpers.training import TINY

EXAMPLES = support.ROOT / "examples/networks.py"
WITHOUT_TORCH = "import sys; sys.modules['torch'] = None; from cardzoo.cli.main import main; main()"


def train(folder, rounds=1, network=f"{EXAMPLES}:Recurrent:length=4", **keywords):
    return agents.train(
        "dominoes", folder, steps=256 * rounds, seed=1, network=network, hyperparameters=TINY, **keywords
    )


def test_the_example_transformer_beats_random_without_torch(tmp_path):
    policy = agents.train("dominoes", tmp_path, steps=60_000, seed=1, network=f"{EXAMPLES}:Transformer").policy
    assert policy.name == "policy.onnx"
    command = ["tournament", "dominoes", "-a", str(policy), "-a", "random", "--seed", "1", "--json"]
    result = subprocess.run([sys.executable, "-P", "-c", WITHOUT_TORCH, *command], capture_output=True, check=True)
    assert json.loads(result.stdout)["games"][0]["pairs"][0]["low"] > 0.5


def test_a_recurrent_network_resumes_keeps_snapshots_and_is_started_from(tmp_path):
    first = train(tmp_path / "run", keep_every=256)
    with pytest.raises(ValueError, match="Name it again"):
        train(tmp_path / "run", rounds=2, network=None, resume=True)
    assert train(tmp_path / "run", rounds=2, resume=True).steps == 512
    assert sorted(path.name for path in (tmp_path / "run/snapshots").iterdir()) == ["256.onnx", "512.onnx"]
    train(tmp_path / "next", init=first.policy)
    old, new = (Checkpoint.load(tmp_path / name / "checkpoint.npz").pool[-1] for name in ("run", "next"))
    assert max(abs(old[name] - new[name]).max() for name in old) < 0.01
    with pytest.raises(ValueError, match="another network than this"):
        train(tmp_path / "other", network=f"{EXAMPLES}:Transformer", init=first.policy)


class Linear(nn.Module):
    def __init__(self, game):
        super().__init__()
        self.layer = nn.Linear(game.observation.size, len(game.actions))


class Unnamed(Linear):
    def forward(self, x):
        return self.layer(x)


class WithValue(Linear):
    def forward(self, observation):
        return self.layer(observation), observation.sum(dim=1)


class Branching(Linear):
    def forward(self, observation):
        return self.layer(observation) * (1 if observation[0, 0] else -1) + observation.mean(dim=0)[:1] * 100


@pytest.mark.parametrize(
    ("network", "message"),
    [
        (Unnamed, "Name its arguments observation, tokens or both"),
        (WithValue, "must return logits alone"),
        (Branching, "treat each row by itself"),
        (nn.Linear(2, 2), "Give the network's class"),
        ("networks.py", "as my_net.py:Net"),
        (f"{EXAMPLES}:Transfomer", "Transformer"),
        (f"{EXAMPLES}:Transformer:depth=2", "depth"),
    ],
)
def test_a_faulty_network_is_refused_before_the_folder_is_made(tmp_path, network, message):
    with pytest.raises(ValueError, match=message):
        train(tmp_path / "run", network=network)
    assert not (tmp_path / "run").exists()

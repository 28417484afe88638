"""`--network`: a user's module trains, and plays as ONNX."""

import json
import subprocess
import sys

import pytest
import torch
from torch import nn

import support
from cardzoo import agents, benchmarks, envs
from cardzoo.agents.training.ppo.checkpoint import Checkpoint, read_log
from cardzoo.agents.training.ppo.recipes import RECIPES
from helpers.training import TINY, make_trainer

EXAMPLES = support.ROOT / "examples/networks.py"
WITHOUT_TORCH = "import sys; sys.modules['torch'] = None; from cardzoo.cli.main import main; main()"


def train(folder, rounds=1, network=f"{EXAMPLES}:Recurrent:length=4", **keywords):
    keywords = {"hyperparameters": TINY, **keywords}
    return agents.train("dominoes", folder, steps=256 * rounds, seed=1, network=network, **keywords)


def moves_of(policy):
    batch = envs.make_batch("dominoes", 64, seed=2)
    batch.reset()
    for _ in range(6):
        batch.step(batch.sample())
    return agents.make(policy).act_batch(batch.turns()).tolist()


@pytest.mark.slow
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


def test_a_network_on_features_learns_quickly(tmp_path):
    policy = agents.train("dominoes", tmp_path, steps=30_000, seed=1, network=f"{EXAMPLES}:MoveScorer").policy
    assert benchmarks.tournament("dominoes", [policy, "random"], deals=50, seed=3).games[0].pairs[0].low > 0.7


@pytest.mark.parametrize("recipe", RECIPES)
@pytest.mark.parametrize("name", ["MoveScorer", "Flat"])
def test_any_network_goes_with_any_recipe(tmp_path, name, recipe):
    trained = train(tmp_path, rounds=2, network=f"{EXAMPLES}:{name}:width=8", recipe=recipe)
    assert (trained.recipe, "features" in trained.hyperparameters) == (recipe, False)
    assert len(set(moves_of(trained.policy))) > 5


class Attentive(nn.Module):
    """Torch's own attention, with its dropout, padding, and a mask of -inf."""

    length = 6

    def __init__(self, game):
        super().__init__()
        self.embed = nn.Embedding(len(game.vocabulary), 8)
        self.encoder = nn.TransformerEncoder(nn.TransformerEncoderLayer(8, 2, 16, batch_first=True), 1)
        self.attention = nn.MultiheadAttention(8, 2, dropout=0.5, batch_first=True)
        self.register_buffer("causal", nn.Transformer.generate_square_subsequent_mask(self.length))
        self.head = nn.Linear(8, len(game.actions))

    def forward(self, tokens):
        padding = torch.arange(self.length) >= 1 + tokens[:, -1:] % self.length
        sequence = self.encoder(self.embed(tokens), src_key_padding_mask=padding)
        return self.head(self.attention(sequence, sequence, sequence, attn_mask=self.causal)[0].mean(dim=1))


class Noisy(nn.Module):
    def __init__(self, game, first=nn.Identity):
        super().__init__()
        self.first, self.memory = first(), nn.GRU(16, 16, num_layers=2, dropout=0.5, batch_first=True)
        self.body = nn.Sequential(nn.Linear(game.observation.size, 16), nn.BatchNorm1d(16), nn.Dropout(0.5))
        self.head = nn.Linear(16, len(game.actions))

    def forward(self, observation):
        return self.head(self.memory(self.body(self.first(observation))[:, None])[0][:, 0]) * 10


def compiled(game):
    return torch.compile(Noisy(game))


def partly_compiled(game):
    return Noisy(game, lambda: torch.compile(nn.Linear(*[game.observation.size] * 2), backend="eager"))


@pytest.mark.parametrize("network", [Attentive, Noisy])
def test_an_update_sees_the_policy_that_made_the_moves(network):
    trainer = make_trainer("dominoes", {"learning_rate": 1e-8}, network=network)
    for _ in range(2):
        trainer.collect_rollouts()
        trainer.train()
        assert trainer.logger.name_to_value["train/approx_kl"] < 1e-7
        trainer.policy.actor.watch(next(trainer.rollout_buffer.get(64)).observations)


@pytest.mark.parametrize("network", [Attentive, compiled, partly_compiled])
def test_attention_and_compiled_modules_train_resume_and_play(tmp_path, network):
    train(tmp_path / "run", network=network)
    policy = train(tmp_path / "run", rounds=2, network=network, resume=True).policy
    assert read_log(tmp_path / "run")[-1]["steps"] == 512
    slow = TINY | {"learning_rate": 1e-8}
    if network is Attentive:
        assert moves_of(
            train(tmp_path / "next", network=network, init=policy, hyperparameters=slow).policy
        ) == moves_of(policy)
    else:
        assert len(set(moves_of(train(tmp_path / "next", network=network, init=policy).policy))) > 5
        assert Checkpoint.load(tmp_path / "run/checkpoint.npz").pool[-1]["body.1.running_mean"].all()


def test_a_run_does_not_go_on_with_a_network_that_has_been_edited(tmp_path):
    (path := tmp_path / "net.py").write_text(EXAMPLES.read_text())
    train(tmp_path / "run", network=f"{path}:MoveScorer")
    path.write_text(EXAMPLES.read_text().replace("ReLU", "Tanh"))
    with pytest.raises(ValueError, match="MoveScorer has changed"):
        train(tmp_path / "run", rounds=2, network=f"{path}:MoveScorer", resume=True)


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
        (Branching, "treat each game by itself"),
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

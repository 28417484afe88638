"""Which games a trained file may play: the other versions of its game, and the variants that keep its encoding."""

import json

import numpy as np
import onnx
import pytest

import support
from cardzoo import agents, envs

SAMPLES = support.ROOT / "tests/samples"


def turns_after(game, moves):
    batch = envs.make_batch(game, 6, seed=1)
    batch.reset()
    for _ in range(moves):
        batch.step(batch.sample())
    return batch.turns()


@pytest.mark.parametrize("spec", ["ppo-v0", "ppo-v1", "{}/ppo.onnx", "search-v0:rollouts=9", "search-v1:rollouts=9"])
def test_an_agent_plays_both_versions_of_3up_3down_alike_until_their_rules_differ(tmp_path, spec):
    if "onnx" in spec:
        agents.export_policy("ppo-v1", "three_up_three_down-v0", tmp_path / "ppo.onnx")
    bot, (old, new) = agents.make(spec.format(tmp_path)), (turns_after(f"three_up_three_down-v{k}", 12) for k in (0, 1))
    assert (old.action_mask.sum(axis=1) > 1).any()
    assert bot.act_batch(old).tolist() == bot.act_batch(new).tolist()


def renamed(sample, game, path):
    """A copy of a sample whose header names another game."""
    if sample.endswith(".onnx"):
        model = onnx.load(SAMPLES / sample)
        (entry,) = model.metadata_props
        entry.value = json.dumps(json.loads(entry.value) | {"game": game})
        onnx.save(model, path)
    else:
        with np.load(SAMPLES / sample) as file:
            header = json.loads(file["metadata"].item()) | {"game": game}
            np.savez(path, **{**file, "metadata": json.dumps(header)})
    return path


@pytest.mark.parametrize(
    ("spec", "sample"),
    [
        ("{}", "training-2/policy.npz"),
        ("{}", "policy-1.onnx"),
        ("search:beliefs={}", "beliefs-1.npz"),
        ("search:values={}", "values-1.npz"),
    ],
)
def test_the_game_that_a_file_names_is_never_imported(tmp_path, spec, sample):
    (code := tmp_path / "game.py").write_text("open(__file__ + '.ran', 'w')")
    path = tmp_path / sample.replace("/", "-")
    agents.make(spec.format(renamed(sample, "dominoes", path))).check_game(envs.GAMES["dominoes-v0"])
    with pytest.raises(ValueError, match="so it cannot play dominoes-v0"):
        agents.make(spec.format(renamed(sample, str(code), path))).check_game(envs.GAMES["dominoes"])
    assert not (tmp_path / "game.py.ran").exists()


VARIANT = """
from cardzoo.envs.games import dominoes
from cardzoo.envs.kit import FeatureLayout, Layout, kernel

POSITION, MOVE = Layout({0}.position), Layout({0}.move)
STEPS, ACTION = POSITION.add("steps", 1, "The moves so far."), MOVE.add("action", 1, "The action's number.")
GAME = dominoes.GAME.variant(__name__, {1!r}, features=FeatureLayout(POSITION, MOVE))

@kernel
def write_features(s, actions, position, moves):
    dominoes.write_features(s, actions, position, moves)
    position[STEPS] = s.steps
    for row in range(len(actions)):
        moves[row, ACTION] = actions[row]
"""


def variant(folder, name, start):
    (folder / f"{name}.py").write_text(VARIANT.format(start, name))
    return envs.register(folder / f"{name}.py")


@pytest.mark.slow
@pytest.mark.parametrize("spec", ["ppo-v1", f"{SAMPLES}/policy-1.onnx", "search-v1:rollouts=9"])
def test_a_policy_plays_a_variant_that_only_adds_features(tmp_path, spec):
    bot, turns = agents.make(spec), turns_after(variant(tmp_path, "richer", "dominoes.GAME.features").id, 5)
    assert (turns.features().position[:, -1] == 5).all()
    assert bot.act_batch(turns).tolist() == bot.act_batch(turns_after("dominoes", 5)).tolist()


@pytest.mark.parametrize("spec", ["ppo-v1", f"{SAMPLES}/policy-1.onnx"])
def test_a_policy_refuses_a_variant_that_replaces_its_features(tmp_path, spec):
    with pytest.raises(ValueError, match="another encoding of otherwise-v0"):
        agents.make(spec).check_game(variant(tmp_path, "otherwise", "FeatureLayout(Layout(), Layout())"))

import io
import json
import pickle
import zipfile
from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest

import support
from cardzoo import agents, benchmarks, envs
from cardzoo.agents.players.network.agent import SHIPPED
from cardzoo.agents.players.network.network import Network, encoding_of
from cardzoo.envs.core.turns import Turns, decisions_of

SAMPLE = support.ROOT / "tests/samples/policy-1.npz"
GAME = envs.GAMES["crazy_eights"]


def mid_game(size, game="crazy_eights"):
    batch = envs.make_batch(game, size, seed=1)
    batch.reset()
    for _ in range(14):
        batch.step(batch.sample())
    return batch


def save_network(path, layers, **details):
    Network(GAME.id, encoding_of(GAME), layers, **details).save(path)
    return path


@pytest.mark.parametrize("greedy", [False, True])
def test_a_move_does_not_depend_on_the_rest_of_the_batch(tmp_path, greedy):
    # Every action has the same weights, in another order: rounding alone tells the logits apart.
    rng = np.random.default_rng(0)
    first, column = np.repeat(rng.random((GAME.observation.size, 1), np.float32), 64, axis=1), rng.random(64)
    last = np.stack([rng.permutation(column) for _ in GAME.actions], axis=1).astype(np.float32)
    layers = [(first, np.zeros(64)), (last, np.zeros(len(GAME.actions)))]
    bot, batch = agents.make(save_network(tmp_path / "p.npz", layers), greedy=greedy), mid_game(257)
    together = bot.act_batch(batch.turns())
    assert np.any(together != batch.turns().action_mask.argmax(axis=1))
    assert [bot.act(turn) for turn in batch.turns()] == together.tolist()
    assert bot.act_batch(batch.turns(np.arange(256, 0, -3))).tolist() == together[256:0:-3].tolist()


@pytest.mark.parametrize("widths", [(1,), (16, 33), (100, 48, 500)])
@pytest.mark.parametrize("activation", ["relu", "tanh"])
def test_layers_of_any_width_give_the_logits_of_matrix_products(tmp_path, widths, activation):
    rng, sizes, turns = (
        np.random.default_rng(0),
        (GAME.observation.size, *widths, len(GAME.actions)),
        mid_game(300).turns(),
    )
    layers = [(rng.normal(0, 0.2, shape), rng.normal(0, 1, shape[1])) for shape in pairwise(sizes)]
    expected = signal = turns.observation
    for weights, biases in layers:
        expected = signal @ weights + biases
        signal = np.tanh(expected) if activation == "tanh" else np.maximum(expected, 0)
    logits = agents.make(save_network(tmp_path / "p.npz", layers, activation=activation)).logits(turns)
    has_choice = turns.action_mask.sum(axis=1) > 1
    assert 100 < has_choice.sum() < 300
    assert np.allclose(logits[has_choice], expected[has_choice], atol=1e-3)
    assert not logits[~has_choice].any()


def test_the_file_says_whether_moves_are_sampled_and_greedy_overrides_it(tmp_path):
    biases = np.zeros(len(GAME.actions))
    biases[GAME.actions.index("draw")] = np.log(3)
    layers = [(np.zeros((GAME.observation.size, len(biases))), biases)]
    batch = envs.make_batch("crazy_eights", 4000, seed=0)
    turns = batch.turns(batch.reset().action_mask.sum(axis=1) == 2)

    def share_of_draws(spec):
        return np.mean(agents.make(spec).act_batch(turns) == GAME.actions.index("draw"))

    sampling, greedy = save_network(tmp_path / "a.npz", layers), save_network(tmp_path / "b.npz", layers, greedy=True)
    assert share_of_draws(sampling) == share_of_draws(f"{greedy}:greedy=false") == pytest.approx(0.75, abs=0.04)
    assert share_of_draws(greedy) == share_of_draws(f"{sampling}:greedy=true") == 1


@pytest.mark.parametrize("greedy", [False, True])
def test_the_probabilities_are_the_frequencies_of_the_moves(greedy):
    bot, turns, draws = agents.make("ppo", greedy=greedy), mid_game(12).turns(), 4000
    probabilities, due = bot.probabilities(turns), decisions_of(turns)
    assert (probabilities.max(axis=1) == 1).all() == greedy
    assert not probabilities[turns.action_mask == 0].any()
    for row, expected in enumerate(probabilities):
        moves = bot.act_batch(Turns(replace(due.take(np.full(draws, row)), keys=np.arange(draws))))
        errors = np.abs(np.bincount(moves, minlength=len(expected)) / draws - expected)
        assert (errors <= 4 * np.sqrt(expected * (1 - expected) / draws) + (not greedy) / draws).all()


@pytest.mark.parametrize("greedy", [False, True])
def test_a_finished_game_has_no_probabilities(greedy):
    batch = envs.make_batch("crazy_eights", 2, seed=1, autoreset=False, max_steps=1)
    batch.reset()
    batch.step(batch.sample())
    batch.reset([0])
    assert agents.make("ppo", greedy=greedy).probabilities(batch.turns()).sum(axis=1) == pytest.approx([1, 0])


def test_a_policy_travels_without_its_file(tmp_path):
    (path := tmp_path / "copy.npz").write_bytes(SAMPLE.read_bytes())
    bot, turns = agents.make(path), mid_game(20).turns()
    path.unlink()
    assert pickle.loads(pickle.dumps(bot)).act_batch(turns).tolist() == bot.act_batch(turns).tolist()


def test_the_stored_sample_makes_the_moves_of_its_arrays():
    turns = mid_game(200).turns()
    with np.load(SAMPLE) as file:
        assert json.loads(file["metadata"].item())["format"] == 1
        hidden = np.maximum(turns.observation @ file["weights_0"] + file["biases_0"], 0)
        logits = np.where(turns.action_mask, hidden @ file["weights_1"] + file["biases_1"], -np.inf)
    assert agents.make(SAMPLE).act_batch(turns).tolist() == logits.argmax(axis=1).tolist()


def altered(folder, header=None, **changes):
    with np.load(SAMPLE) as file:
        arrays = dict(file)
    arrays["metadata"] = json.dumps(json.loads(arrays["metadata"].item()) | (header or {}))
    np.savez(folder / "bad.npz", **{name: array for name, array in (arrays | changes).items() if array is not None})
    return folder / "bad.npz"


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"header": {"format": 4}}, "has format 4.*Upgrade"),
        ({"header": {"format": "1"}}, "Expected `int`.*format"),
        ({"header": {"kind": "checkpoint"}}, "not a policy, but a checkpoint"),
        ({"header": {"activation": "gelu"}}, "relu or tanh"),
        ({"header": {"game": "belote-v0"}}, "trained for belote-v0, so it cannot play crazy_eights-v0"),
        ({"header": {"game": "theirs/game.py"}}, "trained for theirs/game.py, so it cannot play"),
        ({"header": {"encoding": "0"}}, "another encoding"),
        ({"weights_0": np.zeros((5, 8))}, "another encoding"),
        ({"weights_1": None}, "another encoding"),
        ({"weights_1": np.zeros((7, 58))}, "shapes of layer 1"),
        ({"biases_0": np.full(8, np.nan)}, "finite"),
        ({"biases_0": np.full(8, 1e300)}, "too large"),
        ({"normalisation": np.zeros((3, 5), np.float32)}, "a column for each input"),
        ({"biases_1": None}, "lacks 'biases_1'"),
        ({"metadata": None}, "lacks 'metadata'"),
        ({"metadata": "{"}, "damaged"),
        ({"weights_0": np.array([{}], object)}, "other than floats and text"),
    ],
)
def test_a_wrong_or_damaged_policy_gets_a_clear_error(tmp_path, changes, message):
    with pytest.raises(ValueError, match=f"bad.npz .*{message}"):
        agents.make(altered(tmp_path, **changes)).act(mid_game(1).turns()[0])


def test_a_file_that_is_cut_or_corrupted_is_refused(tmp_path):
    whole, path = SAMPLE.read_bytes(), tmp_path / "bad.npz"
    middle = len(whole) * 3 // 4
    for content in [b"", b"text", whole[:middle], whole[:middle] + bytes([whole[middle] ^ 1]) + whole[middle + 1 :]]:
        path.write_bytes(content)
        with pytest.raises(ValueError, match=r"bad\.npz is damaged"):
            agents.make(path)
    with pytest.raises(ValueError, match="There is no file"):
        agents.make(tmp_path / "missing.npz")


def test_an_array_that_claims_a_huge_size_is_not_allocated(tmp_path):
    claim = io.BytesIO()
    np.lib.format.write_array_header_1_0(claim, {"descr": "<f4", "fortran_order": False, "shape": (10**6, 10**6)})
    with zipfile.ZipFile(tmp_path / "bad.npz", "w") as archive:
        archive.writestr("weights_0.npy", claim.getvalue())
    with pytest.raises(ValueError, match="cut short"):
        agents.make(tmp_path / "bad.npz")


def test_a_game_without_a_shipped_policy_says_how_to_get_one():
    with pytest.raises(ValueError, match="cardzoo train"):
        agents.make("ppo").check_game(envs.register(support.ROOT / "examples/kuhn_poker.py"))


@pytest.mark.parametrize(
    ("game", "deals"),
    [("belote", 2000), ("crazy_eights", 20_000), ("dominoes", 2000), ("pec", 2000), ("three_up_three_down", 2000)],
)
def test_the_shipped_policy_is_small_and_beats_the_heuristic(game, deals):
    assert 0 < sum(path.stat().st_size for path in SHIPPED.glob(f"v*/{game}.npz")) < 2_000_000
    (pair,) = benchmarks.tournament(game, ["ppo", "heuristic"], deals=deals, seed=2718).games[0].pairs
    assert pair.score >= 0.48 if game == "pec" else pair.low > 0.5
    assert pair.truncated < 0.02 * pair.games, "A policy must not earn its score by stalling for ties."

import pytest

from cardzoo.benchmarks.speed import training


def test_both_rates_come_with_their_settings(monkeypatch):
    pytest.importorskip("rlcard")
    monkeypatch.setattr("sb3_contrib.MaskablePPO.train", lambda model: None)  # Ten epochs, twice, take too long.
    ours, usual = training.measure_training(num_envs=64, n_steps=8, round_rollouts=4, score_deals=4)
    assert (ours.steps, ours.settings["num_envs"]) == (2048, 64)
    assert (usual.steps, usual.settings["batch_size"], usual.settings["n_epochs"]) == (2048, 64, 10)
    assert min(ours.steps_per_second, usual.steps_per_second) > 0

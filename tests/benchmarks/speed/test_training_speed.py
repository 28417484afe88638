from types import SimpleNamespace

import pytest

from cardzoo.benchmarks.speed import training


def test_each_rate_is_the_timed_steps_over_their_processor_time(monkeypatch):
    pytest.importorskip("rlcard")
    now = SimpleNamespace(seconds=0)

    def update(model):
        now.seconds += 4

    monkeypatch.setattr("sb3_contrib.MaskablePPO.train", update)
    monkeypatch.setattr("cardzoo.agents.training.ppo.trainer.Trainer.train", update)
    monkeypatch.setattr("time.process_time", lambda: now.seconds)
    ours, usual = training.measure_training(num_envs=64, n_steps=8, round_rollouts=4, score_deals=4)
    assert (ours.steps, ours.steps_per_second, ours.settings["num_envs"]) == (2048, 2048 / 16, 64)
    assert (usual.steps, usual.steps_per_second, usual.settings["n_epochs"]) == (2048, 2048 / 4, 10)

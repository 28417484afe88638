"""The compiled passes, beside torch's on the same weights."""

import numpy as np
import pytest
import torch

from cardzoo import agents
from cardzoo.agents.players.network.network import Network
from cardzoo.agents.training.ppo import policy
from cardzoo.agents.training.ppo.muon import Muon
from helpers.training import ROUND, TINY, make_trainer

ODD_SIZES = {"width": 21, "move_width": 38, "critic_width": 90, "num_envs": 37, "n_steps": 3, "batch_size": 111}


def disturbed_trainer(game, settings):
    """With a rollout that other weights have made, so that some ratios are clipped."""
    trainer = make_trainer(game, ODD_SIZES | settings)
    generator = torch.Generator().manual_seed(0)
    for spread in (0.1, 0.15):
        trainer.collect_rollouts()
        for parameter in trainer.policy.parameters():
            parameter.detach().add_(spread * torch.randn(parameter.shape, generator=generator))
    return trainer


@pytest.mark.parametrize(
    ("game", "settings", "tolerance"),
    [
        ("belote", {"bfloat16": False}, 1e-3),
        ("crazy_eights", {"bfloat16": False, "depth": 3}, 1e-3),
        ("belote", {"bfloat16": False, "warmup_steps": 1000}, 1e-3),
        ("dominoes", {"bfloat16": True}, 0.15),
    ],
)
def test_an_update_has_the_gradients_and_figures_of_maskable_ppo(monkeypatch, game, settings, tolerance):
    monkeypatch.setattr(policy, "has_fast_bfloat16", lambda: True)  # The compiled passes can do without.
    trainer, found = disturbed_trainer(game, settings), []
    trainer.policy.optimizer.step = lambda: None
    for compiled in (trainer.policy.compiled, None):
        trainer.policy.compiled = compiled
        trainer.train()
        gradients = {name: each.grad for name, each in trainer.policy.named_parameters() if each.grad is not None}
        found.append((gradients, trainer._statistics()))
    (ours, our_figures), (torchs, torchs_figures) = found
    assert 0 < trainer.logger.name_to_value["train/clip_fraction"] < 1
    assert ours.keys() == torchs.keys()
    for name, expected in torchs.items():
        assert (ours[name] - expected).norm() <= tolerance * expected.norm() + 1e-6, name
    assert our_figures == pytest.approx(torchs_figures, rel=tolerance, abs=2e-5)


def test_acting_draws_the_moves_that_torch_draws():
    trainer = disturbed_trainer("three_up_three_down", {"bfloat16": False, "num_envs": 100})
    inputs, chance = trainer.policy.read(trainer.games.positions()), torch.linspace(0.001, 0.999, 100)
    trainer.policy.prepare_to_act()
    ours, trainer.policy.compiled = trainer.policy.act(inputs, chance), None
    for own, expected in zip(ours, trainer.policy.act(inputs, 1 - chance), strict=True):
        np.testing.assert_allclose(own, expected, atol=1e-4)


@pytest.mark.parametrize("shape", [(21, 90), (128, 64)])
def test_muon_takes_the_same_step_in_bfloat16(shape):
    gradient, steps = torch.randn(shape, generator=torch.Generator().manual_seed(0)), []
    for bfloat16 in (False, True):
        steps.append(weights := torch.nn.Parameter(torch.zeros(shape)))
        weights.grad = gradient.clone()
        Muon([weights], 1.0, bfloat16=bfloat16).step()
    sizes = torch.linalg.svdvals(steps[0].detach()) / (0.2 * max(shape) ** 0.5)
    assert 0.6 < sizes.min() <= sizes.max() < 1.3
    assert (steps[1] - steps[0]).norm() < 0.05 * steps[0].norm()


def test_with_two_workers_a_resumed_run_ends_as_an_unbroken_one_does(tmp_path):
    def weights(name, **keywords):
        run = {"steps": 2 * ROUND, "seed": 1, "hyperparameters": TINY, "resume": True}
        return Network.load(agents.train("dominoes", tmp_path / name, **run, **keywords).policy).layers[0][0]

    def stop(status):
        if status.steps > ROUND:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        weights("broken", workers=2, progress=stop)
    assert np.array_equal(weights("broken", workers=2), weights("whole", workers=2))
    assert not np.array_equal(weights("alone"), weights("whole", workers=2))

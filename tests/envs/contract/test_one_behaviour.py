"""The AEC environment, the batch, copies and replays are one game."""

import numpy as np
import pytest

import support
from cardzoo import envs
from cardzoo.benchmarks.conformance import consistency
from cardzoo.benchmarks.conformance.worlds import check_true_deal, check_worlds
from cardzoo.envs.registry import make_variant

every_variant = pytest.mark.parametrize("variant", support.VARIANTS, ids=support.variant_id)


@every_variant
def test_batch_rows_play_as_the_aec_environment_does(variant):
    assert consistency.check_batch(make_variant(*variant), seed=3) == 900


@every_variant
def test_copies_and_replays_go_on_as_the_original_does(variant):
    assert consistency.check_copies(make_variant(*variant), seed=8) > 1


@every_variant
def test_sampled_worlds_play_to_the_end(variant):
    assert any(check_worlds(make_variant(*variant), seed) for seed in range(4, 9))  # Some games end at once.


@every_variant
def test_the_true_deal_is_among_the_sampled_worlds(variant):
    assert check_true_deal(make_variant(*variant), seed=2) > 1


@pytest.mark.parametrize("game", support.GAMES)
def test_the_size_of_the_batch_changes_no_game(game):
    batches = [envs.make_batch(game, size, seed=5, autoreset=False) for size in (7, 4)]
    for batch in batches:
        batch.reset()
        for _ in range(300):
            batch.step(batch.sample())
    assert np.array_equal(batches[0].state()[:4], batches[1].state())
    assert [batches[0].record(row) for row in range(4)] == [batches[1].record(row) for row in range(4)]


@pytest.mark.parametrize("game", support.GAMES)
def test_shapes_are_the_same_in_every_variant(game):
    made = [envs.make(name, **options) for name, options in support.VARIANTS if name == game]
    assert all(env.observation_space("player_0") == made[0].observation_space("player_0") for env in made)
    assert all(env.state_space == made[0].state_space for env in made)

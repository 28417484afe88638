import numba
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import invariants
import support
from cardzoo import envs
from cardzoo.benchmarks.conformance.invariants import check_play
from cardzoo.envs.registry import make_variant


def test_bounds_are_checked():
    assert numba.config.BOUNDSCHECK


@pytest.mark.parametrize("variant", support.VARIANTS, ids=support.variant_id)
@settings(max_examples=5, derandomize=True, deadline=None, database=None)
@given(seed=st.integers(0, 2**64), care=st.sampled_from([0, 0.5, 0.9, 1]))
def test_invariants_hold_in_play(variant, seed, care):
    assert check_play(make_variant(*variant), seed, care, also=invariants.assert_sound) > 1


@pytest.mark.parametrize(
    ("game", "field"),
    [
        *((game, "hands") for game in ("belote", "crazy_eights", "dominoes", "three_up_three_down")),
        ("dominoes", "reach"),
        ("pec", "stock_size"),
    ],
)
def test_a_damaged_state_is_noticed(game, field):
    env = envs.make(game)
    env.reset(seed=0)
    list(support.play_randomly(env, 0, 8))
    invariants.assert_sound(env._started)
    env._started.field(field)[0, 0] += 1 if field == "reach" else -1
    with pytest.raises(AssertionError, match="cards or tiles are wrong"):
        invariants.assert_sound(env._started)

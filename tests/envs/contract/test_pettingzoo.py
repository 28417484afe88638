import pettingzoo
import pytest
from pettingzoo.test import api_test, seed_test
from pettingzoo.test.state_test import test_state as check_state
from pettingzoo.test.state_test import test_state_space as check_state_space

import support
from cardzoo import envs

# PettingZoo advises against dict observations, although that is how its own card games carry their masks.
pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


@pytest.mark.parametrize("variant", support.VARIANTS, ids=support.variant_id)
def test_api_and_seed(variant):
    game, options = variant
    api_test(envs.make(game, **options), num_cycles=300)
    seed_test(lambda: envs.make(game, **options), num_cycles=100)


@pytest.mark.parametrize("game", support.ALL_GAMES)
def test_state_lies_in_its_space(game):
    env = envs.make(game, on_illegal="forfeit")
    check_state_space(env)
    check_state(env, 20)


@pytest.mark.parametrize("game", support.ALL_GAMES)
def test_registered(game):
    env = pettingzoo.make("aec", f"cardzoo/{game}-v0", reward="points")
    env.reset(seed=1)
    assert env.record()["game"] == f"{game}-v0"
    assert env.record()["options"]["reward"] == "points"

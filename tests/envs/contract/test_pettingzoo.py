import pettingzoo
import pytest
from pettingzoo.test.state_test import test_state as check_state
from pettingzoo.test.state_test import test_state_space as check_state_space

import support
from cardzoo import envs
from cardzoo.benchmarks.conformance.consistency import check_pettingzoo
from cardzoo.envs.registry import make_variant

# PettingZoo advises against dict observations, although that is how its own card games carry their masks.
pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


@pytest.mark.parametrize("variant", support.VARIANTS, ids=support.variant_id)
def test_api_and_seed(variant):
    check_pettingzoo(make_variant(*variant), seed=0)


@pytest.mark.parametrize("game", support.ALL_GAMES)
def test_state_lies_in_its_space(game):
    env = envs.make(game, on_illegal="forfeit")
    check_state_space(env)
    check_state(env, 20)


@pytest.mark.parametrize("game", support.ALL_GAMES)
@pytest.mark.skipif(not hasattr(pettingzoo, "make"), reason="This PettingZoo has no registry.")
def test_registered(game):
    env = pettingzoo.make("aec", f"cardzoo/{game}-v0", reward="points")
    env.reset(seed=1)
    assert env.record()["game"] == f"{game}-v0"
    assert env.record()["options"]["reward"] == "points"

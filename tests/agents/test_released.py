"""A released agent plays the same moves for ever. Its digests came from its release, and are never made again."""

import json

import pytest

import support
from cardzoo import agents
from helpers.digests import digest_of_moves

GOLDEN = support.ROOT / "tests/golden/agents.json"
# How many games side by side, and how many moves in each.
SIZES = {"heuristic-v0": (64, 400), "ppo-v0": (16, 200), "search-v0": (2, 30), "search-v0:rollouts=10": (8, 100)}
SIZES |= {"ppo-v1": (16, 200), "search-v1": (2, 30), "search-v1:rollouts=10": (8, 100)}
DIGESTS = json.loads(GOLDEN.read_text())


@pytest.mark.parametrize(("spec", "game"), [(spec, game) for spec in SIZES for game in DIGESTS[spec]])
def test_a_released_agent_has_not_changed_by_a_move(spec, game):
    assert digest_of_moves(agents.make(spec), game, *SIZES[spec]) == DIGESTS[spec][game]

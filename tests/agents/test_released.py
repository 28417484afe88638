"""A released agent plays the same moves for ever. Its digests came from its release, and are never made again."""

import hashlib
import json

import pytest

import support
from cardzoo import agents, envs

GOLDEN = support.ROOT / "tests/golden/agents.json"
# How many games side by side, and how many moves in each.
SIZES = {"heuristic-v0": (64, 400), "ppo-v0": (16, 200), "search-v0": (2, 30), "search-v0:rollouts=10": (8, 100)}


def digest_of_moves(bot, game, games, moves):
    batch, digest = envs.make_batch(game, games, seed=20_260_101), hashlib.sha256()
    batch.reset()
    for _ in range(moves):
        actions = bot.act_batch(batch.turns())
        digest.update(bytes(actions.tolist()))
        batch.step(actions)
    return digest.hexdigest()[:16]


@pytest.mark.parametrize("game", support.GAMES)
@pytest.mark.parametrize("spec", SIZES)
def test_a_released_agent_has_not_changed_by_a_move(spec, game):
    assert digest_of_moves(agents.make(spec), game, *SIZES[spec]) == json.loads(GOLDEN.read_text())[spec][game]

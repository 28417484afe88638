"""Shows that stalling does not pay in 3UP 3DOWN: `python tools/stalling.py [GAMES]`.

It counts the truncated games between each two built-in agents that do not search, at each table size. Then it measures
what a bot gains by keeping cycles going, in each version of the game.
"""

import itertools
import sys

import numpy as np

from cardzoo import agents
from cardzoo.agents.arena.loop import OUTSIDE, Arena
from cardzoo.envs.core.engine import Engine
from cardzoo.envs.kit.state import TRUNCATED
from cardzoo.envs.registry import make_variant

GAME = "three_up_three_down"
AGENTS = ("random", "heuristic", "ppo-v0", "ppo-v1", "ppo-v2")
LONG_GAME = 150  # Moves. After so many, the bot that avoids cycles makes one move in eight at random.


def dealt(game, players, games):
    engine = Engine(make_variant(game, {"players": players}), games, seed=players)
    engine.deal(engine.rows, engine.rows)
    return engine


def count_truncated(pair, players, games):
    """The two agents sit alternately. Returns how many games were truncated, and the moves of the longest."""
    engine = dealt(GAME, players, games)
    Arena(engine, list(map(agents.make, pair)), (engine.rows[:, None] + np.arange(players)) % 2, inline=True).play()
    return np.count_nonzero(engine.field("status") == TRUNCATED), engine.field("steps").max()


def scores_of_first_move(game, games, avoids_cycles):
    """The score of the README's FirstMove in each game against ppo-v0. A truncated game is a tie."""
    engine, rng = dealt(game, 2, games), np.random.default_rng(0)
    arena = Arena(engine, [agents.make("ppo-v0")], [OUTSIDE, 0]).play()
    while len(rows := engine.playing()):
        varies = avoids_cycles & (engine.field("steps")[rows] > LONG_GAME) & (rng.random(len(rows)) < 1 / 8)
        masks = engine.mask(rows, np.zeros_like(rows))
        arena.play(rows, (masks * (1 + varies[:, None] * rng.random(masks.shape))).argmax(axis=1))
    return (arena.earned[:, 0] + 1) / 2


if __name__ == "__main__":
    games = int(sys.argv[1]) if sys.argv[1:] else 10_000
    for version in (0, 1):
        cycling, varying = (scores_of_first_move(f"{GAME}-v{version}", games, avoids) for avoids in (False, True))
        gains = cycling - varying
        error = 1.96 * gains.std() / np.sqrt(games)
        print(f"v{version}: FirstMove scores {cycling.mean():.4f}. Cycling gains it {gains.mean():.4f} ± {error:.4f}.")
    for players, pair in itertools.product(range(2, 7), itertools.combinations_with_replacement(AGENTS, 2)):
        truncated, longest = count_truncated(pair, players, games)
        print(f"{players} players, {' v '.join(pair)}: {truncated} of {games} truncated, longest {longest}", flush=True)

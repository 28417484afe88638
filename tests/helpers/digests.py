"""A short name for the moves that an agent makes."""

import hashlib

from cardzoo import envs
from cardzoo.envs.registry import stored_game


def digest_of_moves(bot, game, games, moves):
    batch, digest = envs.make_batch(stored_game(game).id, games, seed=20_260_101), hashlib.sha256()
    batch.reset()
    for _ in range(moves):
        actions = bot.act_batch(batch.turns())
        digest.update(bytes(actions.tolist()))
        batch.step(actions)
    return digest.hexdigest()[:16]

"""Agents: random, heuristic, search and PPO, and users' own bots."""

from cardzoo.agents.arena.answers import Noted, StopRun
from cardzoo.agents.arena.bots import Bot
from cardzoo.agents.loading import make
from cardzoo.agents.loading.playouts import playout
from cardzoo.agents.training.export import export_policy
from cardzoo.agents.training.learning import Learnt, learn
from cardzoo.agents.training.ppo.training import Training, train
from cardzoo.agents.training.single_seat import make_vec_env
from cardzoo.agents.training.single_seat.ids import register_id
from cardzoo.agents.training.text_env import TextEnv, TextVectorEnv, make_text_env
from cardzoo.envs.registry import for_each_game

__all__ = [
    "Bot",
    "Learnt",
    "Noted",
    "StopRun",
    "TextEnv",
    "TextVectorEnv",
    "Training",
    "export_policy",
    "learn",
    "make",
    "make_text_env",
    "make_vec_env",
    "playout",
    "train",
]

for_each_game(register_id)

"""Agents: random, heuristic, search and PPO, and users' own bots."""

from cardzoo.agents.base import Bot
from cardzoo.agents.external.answers import StopRun
from cardzoo.agents.learning import learn
from cardzoo.agents.playouts import playout
from cardzoo.agents.ppo.export import export_policy
from cardzoo.agents.ppo.training import Training, train
from cardzoo.agents.single_seat import make_vec_env
from cardzoo.agents.single_seat.ids import register_id
from cardzoo.agents.spec import make
from cardzoo.envs.registry import for_each_game

__all__ = ["Bot", "StopRun", "Training", "export_policy", "learn", "make", "make_vec_env", "playout", "train"]

for_each_game(register_id)

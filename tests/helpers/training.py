from pathlib import Path

from cardzoo.agents.training.ppo.config import make_config
from cardzoo.agents.training.ppo.trainer import Trainer
from cardzoo.envs.registry import find_game


def make_trainer(game, options=None, **hyperparameters):
    """A small trainer at the start of its first round. It writes no file until it is run."""
    hyperparameters = {"num_envs": 16, "n_steps": 8, "width": 16, "score_deals": 1, **hyperparameters}
    config = make_config(find_game(game), {"seed": 0, "options": options or {}, "hyperparameters": hyperparameters})
    trainer = Trainer(config, Path("unused"), [], None)
    trainer.begin_round(seed=0)
    return trainer

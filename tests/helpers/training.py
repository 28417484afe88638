import json

import numpy as np
import torch

from cardzoo.agents.training.ppo.config import new_config, starting_policy
from cardzoo.agents.training.ppo.trainer import Trainer
from cardzoo.envs.registry import find_game

TINY = {"num_envs": 16, "n_steps": 8, "batch_size": 64, "round_rollouts": 2, "score_deals": 4}
ROUND = 256  # Steps, with those settings.


def make_trainer(game, hyperparameters=(), device="cpu", **given):
    """A small trainer at the start of its first round. It writes no file."""
    given |= {"seed": 0, "hyperparameters": TINY | dict(hyperparameters)}
    config = new_config(game := find_game(game), given)
    init = config.init and starting_policy(config.spec(config.init), game)
    trainer = Trainer(config, {}, init, given.get("network"), torch.device(device))
    trainer.begin_round(seed=0)
    return trainer


def flags(hyperparameters):
    return [f"--set={name}={value}" for name, value in hyperparameters.items()]


def edit_checkpoint(folder, change):
    """`change` gets the header and the arrays."""
    with np.load(folder / "checkpoint.npz") as file:
        arrays = dict(file)
    header = json.loads(arrays.pop("metadata").item())
    change(header, arrays)
    np.savez(folder / "checkpoint.npz", metadata=json.dumps(header), **arrays)

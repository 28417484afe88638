"""Collect the heuristic's decisions from the batch, for imitation: `python examples/dataset.py decisions.npz`."""

import sys
from typing import Any

import numpy as np

from cardzoo import agents, envs


def collect(game: str, games: int, steps: int) -> dict[str, Any]:
    batch, teacher = envs.make_batch(game, games, seed=7), agents.make("heuristic")
    step = batch.reset()
    observations, masks, actions = [], [], []
    for _ in range(steps):
        chosen = teacher.act_batch(batch.turns())
        has_choice = step.action_mask.sum(axis=1) > 1  # A forced move teaches nothing.
        observations.append(step.observation[has_choice])
        masks.append(step.action_mask[has_choice])
        actions.append(chosen[has_choice])
        step = batch.step(chosen)
    return {
        "observation": np.concatenate(observations),
        "action_mask": np.concatenate(masks),
        "action": np.concatenate(actions),
    }


if __name__ == "__main__":
    path = sys.argv[1] if sys.argv[1:] else "decisions.npz"
    data = collect("belote", games=256, steps=100)
    np.savez_compressed(path, **data)
    print(f"Saved {len(data['action'])} decisions in {path}.")

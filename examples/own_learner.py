"""Experience for a learner of your own: every seat's decisions, each with that seat's return and the whole position.

Rewards often arrive on somebody else's move, so a decision's return is the sum of its own seat's rewards from there on.
"""

import numpy as np

from cardzoo import envs


def collect(batch, choose, discount=1.0):
    """Play one game in each row of a batch made with `autoreset=False`. `choose(step)` gives every row's action.

    `discount` applies from one decision of a seat to its next. In a truncated game the returns lack what was still
    to come, so add your critic's estimate where `truncated` is set, or leave those decisions out.
    """
    step, decisions, rewards = batch.reset(), [], []
    while len(rows := np.flatnonzero(~(step.terminated | step.truncated))):
        actions = np.asarray(choose(step))
        decisions.append(
            {
                "row": rows,
                "seat": step.player[rows],
                "observation": step.observation[rows],
                "action_mask": step.action_mask[rows],
                "state": batch.state()[rows],  # It shows the hidden cards: for the critic only.
                "action": actions[rows],
            }
        )
        step = batch.step(actions)
        rewards.append(step.rewards)

    to_come = np.zeros_like(step.rewards)  # By row and seat.
    for made, paid in zip(reversed(decisions), reversed(rewards), strict=True):
        to_come += paid
        made["return"] = to_come[made["row"], made["seat"]]
        made["truncated"] = step.truncated[made["row"]]
        to_come[made["row"], made["seat"]] *= discount
    return {name: np.concatenate([made[name] for made in decisions]) for name in decisions[0]}


if __name__ == "__main__":
    games = envs.make_batch("belote", 256, seed=1, autoreset=False, target=0, reward="points")
    experience = collect(games, lambda step: games.sample())  # Put your policy here.
    for name, column in experience.items():
        print(f"{name:12} {column.shape}")

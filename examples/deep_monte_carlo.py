"""Deep Monte Carlo in plain torch: learn what each move is worth, export a policy file, and enter it in a tournament.

One network plays all four seats of Belote. It is trained to predict, for the move that a seat made, the points by
which that seat's team went on to win or lose the hand. It needs the `train` and `onnx` extras.

    python examples/deep_monte_carlo.py [ROUNDS] [DEALS]
"""

import sys

import numpy as np
import torch
from torch import nn

from cardzoo import agents, benchmarks, envs

GAME = envs.GAMES["belote"]
GAMES, STEPS = 512, 192  # A round is this many steps of this many games.
BATCH_SIZE, LEARNING_RATE, EXPLORATION = 1024, 2e-3, 0.1  # The last two fall to zero over the run.
POINTS = 100  # Returns are divided by this.


class QNetwork(nn.Module):
    """The value of each legal move, from its features and from those of its position."""

    def __init__(self, width=64):
        super().__init__()
        inputs = GAME.features.position.size
        self.position = nn.Sequential(nn.Linear(inputs, 2 * width), nn.ReLU(), nn.Linear(2 * width, width + 1))
        self.move = nn.Linear(GAME.features.move.size, width)
        self.head = nn.Sequential(nn.ReLU(), nn.Linear(width, width // 2), nn.ReLU(), nn.Linear(width // 2, 1))

    def forward(self, position, moves, row):
        context = self.position(position)[row]  # Its first column is the part of the value that all moves share.
        return context[:, 0] + self.head(context[:, 1:] + self.move(moves))[:, 0]


@torch.no_grad()
def choose(network, features, exploration, rng):
    """For each game, the index in `features.moves` of its best move or, now and then, of a random one."""
    values = network(*map(torch.from_numpy, (features.position, features.moves, features.row))).numpy()
    explores = rng.random(GAMES) < exploration
    table = np.full((GAMES, len(GAME.actions)), -np.inf, np.float32)
    table[features.row, features.action] = np.where(explores[features.row], rng.random(len(values)), values)
    return np.flatnonzero(features.action == table.argmax(axis=1)[features.row])


def play_round(batch, step, network, exploration, rng):
    """Play on from `step`. Returns the last step, and the decisions' positions, moves and returns."""
    positions, moves, has_choice, seats, rewards = [], [], [], [], []
    for _ in range(STEPS):
        features = batch.features()
        chosen = choose(network, features, exploration, rng)
        positions.append(features.position)
        moves.append(features.moves[chosen])
        has_choice.append(step.action_mask.sum(axis=1) > 1)
        seats.append(step.player)
        step = batch.step(features.action[chosen])
        rewards.append(step.rewards / POINTS)

    # Points are paid at the end of a hand. Go backwards, and give each decision what its own seat was paid next.
    returns, paid = np.empty((STEPS, GAMES), np.float32), np.full_like(step.rewards, np.nan)
    for index in reversed(range(STEPS)):
        paid = np.where(rewards[index].any(axis=1, keepdims=True), rewards[index], paid)
        returns[index] = paid[np.arange(GAMES), seats[index]]
    useful = np.array(has_choice) & ~np.isnan(returns)  # The last hands are not over yet.
    return step, [torch.from_numpy(np.asarray(each)[useful]) for each in (positions, moves, returns)]


def train(rounds, seed=1):
    torch.manual_seed(seed)
    network, rng = QNetwork(), np.random.default_rng(seed)
    optimiser = torch.optim.Adam(network.parameters(), fused=True)
    batch = envs.make_batch(GAME.id, GAMES, seed=seed, reward="points")
    step = batch.reset()
    for number in range(rounds):
        left = 1 - number / rounds
        optimiser.param_groups[0]["lr"] = LEARNING_RATE * left
        step, (positions, moves, returns) = play_round(batch, step, network, EXPLORATION * left, rng)
        for picks in torch.randperm(len(returns)).chunk(len(returns) // BATCH_SIZE):
            values = network(positions[picks], moves[picks], torch.arange(len(picks)))
            loss = nn.functional.mse_loss(values, returns[picks])
            optimiser.zero_grad()
            loss.backward()
            optimiser.step()
        if number % 50 == 0:
            print(f"Round {number} of {rounds}: loss {loss.item():.3f}", flush=True)
    return network


def main(rounds=600, deals=1000):
    torch.set_num_threads(1)
    # The outputs are values and not logits, so the policy plays the highest and does not sample.
    path = agents.export_policy(train(rounds), GAME.id, "deep_monte_carlo.onnx", greedy=True)
    # Another seed than in training gives deals that the network has never seen.
    print(benchmarks.tournament(GAME.id, [str(path), "heuristic"], deals=deals, seed=2).to_markdown())


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))

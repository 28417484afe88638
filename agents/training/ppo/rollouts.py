"""The decisions of one rollout, and their advantages. Importing this imports torch."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import torch
from sb3_contrib.common.maskable.buffers import MaskableRolloutBufferSamples

from cardzoo.agents.players.network.onnx_policy import MOVES
from cardzoo.agents.training.ppo.games import COUNTS, MASKS
from cardzoo.agents.training.ppo.networks import Inputs
from cardzoo.agents.training.ppo.recipes import Hyperparameters
from cardzoo.envs.kit import Floats, Words


class RolloutBuffer:
    """Decisions by step and row. Each side that learns has its own rewards, values and advantages in every row."""

    def __init__(self, settings: Hyperparameters, sides: int) -> None:
        shape = (settings.n_steps, settings.num_envs)
        self.settings, self.size, self.generator = settings, shape[0] * shape[1], torch.Generator()
        self.actions, self.movers = np.empty((2, *shape), np.int64)
        self.ended = np.empty(shape, bool)
        self.log_probs, self.advantages = np.empty((2, *shape), np.float32)
        self.rewards, self.values, self.returns = np.empty((3, *shape, sides), np.float32)
        self._inputs: Inputs = {}
        self._filled: dict[str, int] = {}

    def keep(self, step: int, inputs: Inputs) -> None:
        """Copy a step's inputs into memory that is used again for each rollout."""
        for name, rows in inputs.items():
            start = self._filled[name] if step else 0
            end = self._filled[name] = start + len(rows)
            if name not in self._inputs or end > len(self._inputs[name]):
                larger = rows.new_empty((max(self.size, end * 3 // 2), *rows.shape[1:]))
                larger[:start] = self._inputs.get(name, larger)[:start]
                self._inputs[name] = larger
            self._inputs[name][start:end] = rows

    @property
    def inputs(self) -> Inputs:
        """The networks' inputs at all the decisions."""
        return {name: stored[: self._filled[name]] for name, stored in self._inputs.items()}

    def estimate_advantages(self, last_values: Floats) -> None:
        """Generalised advantage estimation, for each side. A decision's advantage is that of the side that made it."""
        gamma, value, advantage = self.settings.gamma, last_values, np.zeros_like(last_values)
        for step in reversed(range(len(self.values))):
            goes_on = ~self.ended[step, :, None]
            error = self.rewards[step] + gamma * value * goes_on - self.values[step]
            advantage = error + gamma * self.settings.gae_lambda * advantage * goes_on
            value, self.returns[step] = self.values[step], self.values[step] + advantage
            self.advantages[step] = advantage[np.arange(len(advantage)), self.movers[step]]

    def minibatches(self, batch_size: int) -> Iterator[tuple[Words, list[Any]]]:
        """Rows, shuffled by the buffer's own generator, with their actions, values, log_probs, advantages, returns."""
        movers = self.movers.ravel()
        values, returns = (rotated(each.reshape(self.size, -1), movers) for each in (self.values, self.returns))
        columns = (self.actions.ravel(), values, self.log_probs.ravel(), self.advantages.ravel(), returns)
        # Even parts: a last minibatch of one would have no spread to scale its advantages by.
        order = torch.randperm(self.size, generator=self.generator).numpy()
        for rows in map(np.sort, np.array_split(order, max(self.size // batch_size, 1))):
            yield rows, [column.take(rows, axis=0) for column in columns]

    def get(self, batch_size: int) -> Iterator[MaskableRolloutBufferSamples]:
        """Minibatches as MaskablePPO takes them."""
        for rows, columns in self.minibatches(batch_size):
            inputs: Any = self.inputs_at(rows)
            numbers = (torch.from_numpy(column.ravel()).to(inputs[MASKS].device) for column in columns)
            yield MaskableRolloutBufferSamples(inputs, *numbers, inputs[MASKS])  # type: ignore[call-arg]

    def inputs_at(self, rows: Words) -> Inputs:
        """The networks' inputs at some of the decisions."""
        places = dict.fromkeys(self._inputs, rows)
        if MOVES in places:
            counts = self.inputs[COUNTS].numpy(force=True)
            ends = np.cumsum(counts[rows])
            places[MOVES] = np.repeat(np.cumsum(counts)[rows] - ends, counts[rows]) + np.arange(ends[-1])
        return {
            name: stored.index_select(0, torch.from_numpy(places[name]).to(stored.device))
            for name, stored in self._inputs.items()
        }


def rotated(by_side: Floats, steps: Words) -> Floats:
    """Each row's columns, starting that many steps on."""
    rows, sides = by_side.shape
    columns = (np.arange(sides)[:, None] + np.arange(sides)) % sides
    return by_side.take(columns.take(steps, axis=0, mode="wrap") + sides * np.arange(rows)[:, None])

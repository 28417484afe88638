"""Samplers of worlds. One is made for a batch of turns, and sees nothing else."""

from typing import Protocol

from cardzoo.envs.kit import Words


class Sampler(Protocol):
    def sample(self, row: int, seeds: Words) -> Words:
        """A state for each seed, which fits what the seat of that turn knows."""

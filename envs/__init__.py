"""The games, as PettingZoo environments and as batches."""

from typing import Any

from cardzoo.envs.aec import CardEnv
from cardzoo.envs.batch import Batch, BatchStep
from cardzoo.envs.core.actions import IllegalActionError
from cardzoo.envs.core.faults import GameError
from cardzoo.envs.core.features import Features
from cardzoo.envs.core.turns import Turn, Turns
from cardzoo.envs.datasets import dataset
from cardzoo.envs.record_files import read_records, write_records
from cardzoo.envs.records import replay
from cardzoo.envs.registry import GAMES, make_variant, register

__all__ = [
    "GAMES",
    "Batch",
    "BatchStep",
    "CardEnv",
    "Features",
    "GameError",
    "IllegalActionError",
    "Turn",
    "Turns",
    "dataset",
    "make",
    "make_batch",
    "read_records",
    "register",
    "replay",
    "write_records",
]


def make(game: str, *, on_illegal: str = "raise", render_mode: str | None = None, **options: Any) -> CardEnv:
    """One game as a PettingZoo AEC environment. `cardzoo games` lists the games and their options.

    An illegal action raises `IllegalActionError` or, with `on_illegal="forfeit"`, loses the game for its side.
    """
    return CardEnv(make_variant(game, options), on_illegal, render_mode)


def make_batch(
    game: str, num_envs: int, seed: int | None = None, *, autoreset: bool = True, threads: int = 1, **options: Any
) -> Batch:
    """Many games that step together. Without a seed one is drawn, and kept as `batch.seed`."""
    return Batch(make_variant(game, options), num_envs, seed, autoreset, threads)

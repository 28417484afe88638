"""A data set as a Parquet file or a NumPy archive."""

import itertools
import json
from collections.abc import Iterable
from importlib.metadata import version
from pathlib import Path
from typing import IO, Any, NamedTuple

import numpy as np

from cardzoo.envs.datasets import Columns, Piece, Request, pieces
from cardzoo.envs.util.extras import import_extra
from cardzoo.envs.util.files import replacing

DATASET_FORMAT = 1
MOVES_IN_A_PIECE = 16_384


class Written(NamedTuple):
    game: str
    games: int
    decisions: int


def write_dataset(path: Path, placed: Iterable[tuple[str, Any]], request: Request) -> Written:
    """Replay records into a file of the kind that its name says. An older file stays until the new one is whole."""
    writers = {".parquet": _write_parquet, ".npz": _write_archive}
    if path.suffix.lower() not in writers:
        raise ValueError(f"Cannot tell what to write to {path}. End the name in .parquet or .npz.")
    with replacing(path) as file:
        return writers[path.suffix.lower()](file, placed, request)


def _write_archive(file: IO[bytes], placed: Iterable[tuple[str, Any]], request: Request) -> Written:
    (whole,) = pieces(placed, request)
    np.savez_compressed(file, allow_pickle=False, metadata=_header(whole), **whole.columns)
    return Written(whole.game.id, len(np.unique(whole.columns["game"])), len(whole.columns["game"]))


def _write_parquet(file: IO[bytes], placed: Iterable[tuple[str, Any]], request: Request) -> Written:
    parquet = import_extra("pyarrow.parquet", "data")
    rest = pieces(placed, request, MOVES_IN_A_PIECE)
    first = next(rest)
    schema = _table(first.columns).schema.with_metadata({"cardzoo": _header(first)})
    games = decisions = 0
    # A dictionary of the observations' values would save little room, and take nearly as long as all the rest.
    with parquet.ParquetWriter(file, schema, compression="zstd", use_dictionary=["entrant", "ending"]) as writer:
        for _, columns in itertools.chain([first], rest):
            writer.write_table(_table(columns))
            games, decisions = games + len(np.unique(columns["game"])), decisions + len(columns["game"])
    return Written(first.game.id, games, decisions)


def _table(columns: Columns) -> Any:
    arrow = import_extra("pyarrow", "data")
    arrays = {
        name: arrow.array(values) if values.ndim == 1 else arrow.FixedSizeListArray.from_arrays(*_flat(values))
        for name, values in columns.items()
    }
    if "move_features" in arrays:  # A row of a table is a decision, so it holds the list of its moves.
        starts = np.concatenate([[0], columns["action_mask"].sum(axis=1).cumsum()])
        arrays["move_features"] = arrow.ListArray.from_arrays(starts, arrays["move_features"])
    return arrow.table(arrays)


def _flat(values: Any) -> tuple[Any, int]:
    return values.ravel(), values.shape[1]


def _header(piece: Piece) -> str:
    header = {"format": DATASET_FORMAT, "kind": "dataset", "game": piece.game.id, "cardzoo": version("cardzoo")}
    return json.dumps(header)

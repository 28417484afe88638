from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any

import typer
from rich.progress import track

from cardzoo.cli import shared
from cardzoo.envs.dataset_files import write_dataset
from cardzoo.envs.datasets import Request
from cardzoo.envs.record_files import read_values
from cardzoo.envs.util.files import check_outputs, resolve
from cardzoo.envs.util.text import printable


def dataset(
    source: Annotated[
        Path,
        typer.Argument(
            metavar="SOURCE", help="A tournament's folder, the folder of the app's kept games, or a file of records."
        ),
    ],
    out: Annotated[Path, typer.Option("--out", metavar="FILE", help="The .parquet or .npz file to write.")],
    game: Annotated[
        str | None,
        typer.Option("--game", metavar="GAME", help="Keep only this game. Name a game of your own by its file."),
    ] = None,
    entrant: Annotated[
        str | None, typer.Option("--entrant", metavar="NAME", help="Keep only the decisions of this entrant.")
    ] = None,
    tokens: Annotated[
        int | None, typer.Option("--tokens", metavar="N", help="Add the last N tokens that the seat has seen.")
    ] = None,
    features: Annotated[
        bool, typer.Option("--features", help="Add the features of the position and of each legal move.")
    ] = False,
    state: Annotated[bool, typer.Option("--state", help="Add the whole position, including the hidden cards.")] = False,
    as_json: shared.Json = False,
) -> None:
    """Turn recorded games into a data set, with a row for each decision."""
    source, out = resolve(source), resolve(out)
    if not source.exists():
        raise ValueError(f"There is no file or folder {source}.")
    if out.exists() and out.samefile(source):
        raise ValueError(f"{out} is the source itself. Give --out another name.")
    check_outputs({"--out": out})
    request = Request(None if game is None else shared.game_name(game), entrant, tokens, features, state)
    is_quiet = not shared.progress.is_terminal
    records = track(_records(source), "Replaying", console=shared.progress, transient=True, disable=is_quiet)
    written = write_dataset(out, records, request)
    if as_json:
        shared.print_json(written._asdict() | {"out": str(out)})
    else:
        print(
            printable(f"Wrote {written.decisions:,} decisions from {written.games:,} games of {written.game} to {out}.")
        )


def _records(source: Path) -> Iterator[tuple[str, Any]]:
    from cardzoo.benchmarks.tournaments import folder  # Tournaments take a while to import.

    if not source.is_dir():
        yield from read_values(source)
    elif (source / folder.HEADER).exists():
        yield from folder.stream_records(source)
    else:  # A game that is still on in the app has another suffix, and stays secret.
        for path in sorted(source.glob("*.jsonl")):
            yield from read_values(path)

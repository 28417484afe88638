import itertools
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any

import typer

from cardzoo import envs
from cardzoo.cli import shared
from cardzoo.cli.watching import ask, say, typed_viewer
from cardzoo.envs.kit import Integer
from cardzoo.envs.records import entrants_of
from cardzoo.envs.rendering.scenes import ALL
from cardzoo.envs.rendering.terminal import as_text
from cardzoo.envs.replays import Replay
from cardzoo.envs.util.text import printable

_KEYS = "Enter: next move. b: back. A number: go to that move. v SEAT or v all: change eyes. q: quit."
_SHORTEST_FRAME, _LONGEST_FRAME = 0.02, 60


def replay(
    source: Annotated[Path, typer.Argument(metavar="FILE", help="A file of records, or a tournament's folder.")],
    game: Annotated[
        str | None, typer.Option("--game", metavar="GAME", help="Pick this game. Name a game of your own by its file.")
    ] = None,
    agents: Annotated[
        list[str] | None, typer.Option("--agent", "-a", metavar="NAME", help="Pick games with this entrant.")
    ] = None,
    deal: Annotated[int | None, typer.Option(help="Pick games of this deal.")] = None,
    forfeits: Annotated[bool, typer.Option("--forfeits", help="Pick games that ended in a forfeit.")] = False,
    number: Annotated[int, typer.Option("--number", "-n", help="Which of the picked games to show, from 1.")] = 1,
    as_list: Annotated[bool, typer.Option("--list", help="List the picked games with their numbers.")] = False,
    viewer: Annotated[str, typer.Option(metavar="SEAT", help="Whose eyes to see through: a seat, or all.")] = ALL,
    first: Annotated[int, typer.Option("--from", metavar="MOVE", help="Start after this many moves.")] = 0,
    last: Annotated[int | None, typer.Option("--to", metavar="MOVE", help="Stop after this many moves.")] = None,
    out: Annotated[Path | None, typer.Option(metavar="FILE", help="Write a .gif or an .html page instead.")] = None,
    seconds: Annotated[float, typer.Option(help="How long a .gif shows each move.")] = 0.8,
) -> None:
    """Step through a recorded game, or save it as an animation or a page."""
    Integer("--number", 1, "", 1, sys.maxsize).clean(number)
    if not _SHORTEST_FRAME <= seconds <= _LONGEST_FRAME:
        raise ValueError(f"--seconds must be from {_SHORTEST_FRAME} to {_LONGEST_FRAME}, not {seconds}.")
    if as_list and out is not None:
        raise ValueError("Give --list or --out, not both.")
    game_id = game and envs.GAMES[shared.game_name(game)].id
    picked = (
        record
        for record in _records(source)
        if game_id in (None, record["game"])
        and deal in (None, record["deal_number"])
        and set(agents or ()) <= set(entrants_of(record))
        and (not forfeits or record.get("forfeit") is not None)
    )
    if (earliest := next(picked, None)) is None:
        is_narrowed = game or agents or forfeits or deal is not None
        raise ValueError(
            f"{source} has no " + ("such game. See them all with --list alone." if is_narrowed else "games.")
        )
    numbered = enumerate(itertools.chain([earliest], picked), 1)
    if as_list:
        for index, record in numbered:
            print(printable(f"{index}  {_summary(record)}"))
        return
    record = _nth(numbered, number)
    with _advice_on_own_games():
        shown = Replay(record)
    seat = typed_viewer(shown.engine.variant, viewer)
    last = shown.length if last is None else last
    Integer("--to", 0, "", 0, shown.length).clean(last)
    Integer("--from", 0, "", 0, last).clean(first)
    if out is not None:
        if out.exists() and out.samefile(source):
            raise ValueError(f"{out} is the record itself. Give --out another name.")
        shown.save(out, seat, first, last, seconds)
        shared.progress.print(printable(f"Wrote {out} ({shown.title})."), soft_wrap=True)
        return
    say(shown.title, "bold")
    if sys.stdin and sys.stdin.isatty() and sys.stdout.isatty():
        _step_through(shown, seat, first, last)
    else:
        for scene in shown.scenes(seat, first, last):
            print(f"\n{as_text(scene)}")


def _records(source: Path) -> Iterator[dict[str, Any]]:
    if source.is_dir():
        from cardzoo.benchmarks.tournaments.folder import scan_records  # Tournaments take a while to import.

        yield from (record for _, record in scan_records(source))
    elif source.exists():
        with _advice_on_own_games():
            yield from envs.read_records(source)
    else:
        raise ValueError(f"There is no file or folder {source}.")


@contextmanager
def _advice_on_own_games() -> Iterator[None]:
    """A record may come from anyone, so it never loads a game's code by itself."""
    try:
        yield
    except ValueError as error:
        if "Unknown game" not in str(error):
            raise
        raise ValueError(f"{error} For a game of your own, add --game with its file.") from None


def _nth(numbered: Iterator[tuple[int, dict[str, Any]]], number: int) -> dict[str, Any]:
    index = 0
    for index, record in numbered:
        if index == number:
            return record
    raise ValueError(f"--number must be from 1 to {index}, not {number}. See the games with --list.")


def _summary(record: dict[str, Any]) -> str:
    parts = [record["game"], f"deal {record['deal_number']}", f"{len(record['moves'])} moves"]
    parts.append(", ".join(entrants_of(record)))
    notes = record.get("notes")
    if isinstance(notes, dict) and "a" in notes and "score" in notes:
        parts.append(f"{notes['a']} scored {notes['score']}")
    if record.get("forfeit") is not None:
        parts.append(f"{record['forfeit']} forfeited")
    return "  ".join(str(part) for part in parts if part)


def _step_through(shown: Replay, seat: int | None, first: int, last: int) -> None:
    say(_KEYS)
    number, is_new = first, True
    while True:
        if is_new:
            for scene in shown.scenes(seat, number, number):
                say(f"\n{as_text(scene)}")
        typed = ask(f"[{number}/{last}] ")
        command, _, argument = (typed or "").lower().partition(" ")
        if typed is None or command in ("q", "quit", "exit") or (not command and number == last):
            return
        is_new = True
        try:
            if command in ("", "n", "next"):
                number = min(number + 1, last)
            elif command in ("b", "back"):
                number = max(number - 1, first)
            elif command.isdecimal():
                number = min(max(int(command[:9]), first), last)
            elif command in ("v", "viewer"):
                seat = typed_viewer(shown.engine.variant, argument)
            else:
                raise ValueError(_KEYS)
        except ValueError as error:
            say(str(error))
            is_new = False

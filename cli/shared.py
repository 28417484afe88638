"""The flags that the commands share, and where they write."""

import json
from pathlib import Path
from typing import Annotated, Any

import typer
from rich.console import Console

from cardzoo import envs
from cardzoo.envs.registry import find_game
from cardzoo.envs.util.key_value import read_settings

# Markup is off, so that a name such as "[red]" stays text. Style with `rich.text.Text` instead.
results = Console(markup=False, emoji=False, highlight=False)
progress = Console(markup=False, emoji=False, highlight=False, stderr=True)

GameArgument = Annotated[str, typer.Argument(metavar="GAME", help="A game's name, or the file of a game of your own.")]
Agents = Annotated[
    list[str] | None,
    typer.Option(
        "--agent",
        "-a",
        metavar="SPEC",
        help="random, heuristic, search, ppo, policy.npz, my_bot.py:MyBot or exec:COMMAND. Repeat it for several.",
    ),
]
Players = Annotated[int | None, typer.Option("--players", help="Seats at the table.")]
Options = Annotated[
    list[str] | None,
    typer.Option("--option", "-o", metavar="KEY=VALUE", help="An option of the game: see `cardzoo games`."),
]
Deals = Annotated[int, typer.Option("--deals", help="Deals for each pair. Each is played twice, with seats swapped.")]
Seed = Annotated[int | None, typer.Option("--seed", help="Reproduces the run. Without it one is drawn and reported.")]
Workers = Annotated[int, typer.Option("--workers", help="How many of this machine's cores to use.")]
Out = Annotated[Path | None, typer.Option("--out", help="Where to save the result.")]
Json = Annotated[bool, typer.Option("--json", help="Print the result as JSON.")]


def game_name(typed: str) -> str:
    """The id of the game that a GAME argument means. A file or a module is registered on the way.

    A bare name stays bare, because in a run that is resumed it means the stored version.
    """
    if "." not in typed:
        game = find_game(typed)
        return game.id if typed.strip().lower().endswith(f"-v{game.version}") else game.name
    try:
        return envs.register(typed).id
    except ValueError:
        raise
    except Exception as error:
        raise ValueError(f"Cannot load the game {typed}. {type(error).__name__}: {error}") from error


def game_options(players: int | None, options: list[str] | None) -> dict[str, Any]:
    return read_settings([*([] if players is None else [f"players={players}"]), *(options or [])])


def print_json(data: Any) -> None:
    print(json.dumps(data, indent=2, allow_nan=False))

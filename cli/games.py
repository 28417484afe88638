from typing import Any

from rich.table import Table

from cardzoo import envs
from cardzoo.cli.shared import Json, print_json, results
from cardzoo.envs.core.variant import options_of
from cardzoo.envs.kit import Game
from cardzoo.envs.registry import all_games


def games(as_json: Json = False) -> None:
    """List the games with their players and options."""
    listed = list(envs.GAMES.values())
    others = [game for game in all_games() if game.name not in list(envs.GAMES)]
    variants, small = [game for game in others if not game.small], [game for game in others if game.small]
    if as_json:
        groups = {"games": listed, "variants": variants, "small_games": small}
        print_json({key: list(map(_described, group)) for key, group in groups.items()})
        return
    for game in [*listed, *variants]:
        table = Table("option", "default", "values", title=f"{game.id}: {game.title}", title_justify="left", box=None)
        for option in options_of(game):
            table.add_row(option.name, str(option.default), option.values)
        results.print(table, "")
    names = ", ".join(game.id for game in small)
    results.print(f"Small enough to solve, for two players and with the common options only: {names}")
    results.print("A name without its -v means the newest version.")


def _described(game: Game) -> dict[str, Any]:
    options = {option.name: option.default for option in options_of(game)}
    return {"game": game.name, "id": game.id, "title": game.title, "players": list(game.players), "options": options}

from rich.table import Table

from cardzoo import envs
from cardzoo.cli.shared import Json, print_json, results
from cardzoo.envs.core.variant import options_of
from cardzoo.envs.registry import all_games


def games(as_json: Json = False) -> None:
    """List the games with their players and options."""
    if as_json:
        listing = [
            {
                "game": game.name,
                "id": game.id,
                "title": game.title,
                "players": list(game.players),
                "options": {option.name: option.default for option in options_of(game)},
            }
            for game in envs.GAMES.values()
        ]
        print_json({"games": listing})
        return
    for game in envs.GAMES.values():
        table = Table("option", "default", "values", title=f"{game.name}: {game.title}", title_justify="left", box=None)
        for option in options_of(game):
            table.add_row(option.name, str(option.default), option.values)
        results.print(table, "")
    small = ", ".join(game.name for game in all_games() if game.small)
    results.print(f"Small enough to solve, for two players and with the common options only: {small}")

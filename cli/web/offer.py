"""The routes that say which games can be played, with their rules, their options and their agents."""

from typing import Any

from starlette.routing import Route

from cardzoo import envs
from cardzoo.cli.watching import rules_of
from cardzoo.cli.web.opponents import Opponents
from cardzoo.cli.web.routes import Call, route
from cardzoo.envs.core.variant import options_of
from cardzoo.envs.kit import Choice, Flag, Option
from cardzoo.envs.registry import all_games, find_game
from cardzoo.envs.rendering.packing import ScenePack
from cardzoo.envs.rendering.scenes import game_part


def offer_routes(opponents: Opponents) -> list[Route]:
    return [route("GET", "/offer", _games), route("GET", "/offer/{game}", lambda call: _setup(call, opponents))]


def _games(call: Call) -> dict[str, Any]:
    pack, games = ScenePack(), []
    for game in (each for each in all_games() if envs.GAMES[each.name] is each):  # The newest version of each.
        about = (game.rules.__doc__ or "").strip().partition("\n\n")[0].removeprefix(f"{game.title}: ")
        kind = "small" if game.small else "main" if game.name in list(envs.GAMES) else "variant"
        games.append(
            {"id": game.id, "title": game.title, "about": about[:1].upper() + about[1:], "kind": kind}
            | {"players": [game.players[0], game.players[-1]], "cover": pack.add_part(game_part(game, "cover_cards")())}
        )
    return {"games": games, "pack": pack.to_json()}


def _setup(call: Call, opponents: Opponents) -> dict[str, Any]:
    game = find_game(call.path["game"])
    return {
        "id": game.id,
        "title": game.title,
        "teams": game.teams,
        "players": list(game.players),
        "options": [_describe(option) for option in options_of(game)],
        "agents": [each.to_json() for each in opponents.for_game(game)],
        "rules": rules_of(game),
    }


def _describe(option: Option) -> dict[str, Any]:
    choices = option.choices if isinstance(option, Choice) else (True, False) if isinstance(option, Flag) else ()
    label = "most moves" if option.name == "max_steps" else option.name.replace("_", " ")
    described = {"name": option.name, "label": label, "meaning": option.meaning}
    return described | {"default": as_typed(option.default), "choices": list(map(as_typed, choices))}


def as_typed(value: Any) -> str:
    """An option's value as a person would put it in a form."""
    if isinstance(value, bool):
        return "yes" if value else "no"
    return "x".join(map(str, value)) if isinstance(value, list | tuple) else "" if value is None else str(value)

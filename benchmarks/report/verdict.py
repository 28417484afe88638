"""One sentence on who is the strongest in a game, and whether that is sure."""

from cardzoo.benchmarks.tournaments.game_results import GameResults
from cardzoo.envs.rendering.results import listed

_MOST_NAMED = 3


def verdict(game: GameResults) -> str:
    """It is sure when the best leads every other entrant, by their ratings or by the games between the two."""
    best, *others = game.standings
    wins = _clear_wins(game)
    if betters := [each.agent for each in others if (each.agent, best.agent) in wins]:
        return f"{best.agent} has the highest rating, but it is not surely the strongest: it loses to {_some(betters)}."
    close = [each.agent for each in others if each.elo_high >= best.elo_low and (best.agent, each.agent) not in wins]
    if close:
        return f"{best.agent} has the highest rating, but it is not sure that it is stronger than {_some(close)}."
    return f"{best.agent} is the strongest, and that is sure at the 95% level."


def _clear_wins(game: GameResults) -> set[tuple[str, str]]:
    """The winner and the loser of each pair whose interval leaves out an even score."""
    # In `pairs` each has half of the seats, over both seatings. In `solo`, a has one side.
    even = 0.5 if game.lineup == "pairs" else 1 / game.sides
    ahead = {(pair.a, pair.b) for pair in game.pairs if pair.low > even}
    return ahead | {(pair.b, pair.a) for pair in game.pairs if pair.high < even}


def _some(names: list[str]) -> str:
    return listed(
        names if len(names) <= _MOST_NAMED + 1 else [*names[:_MOST_NAMED], f"{len(names) - _MOST_NAMED} others"]
    )

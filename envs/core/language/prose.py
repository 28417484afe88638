"""A decision and the rules in words. A decision is told from the seat's view and history alone, so it cannot leak."""

import functools
import inspect
import itertools
from collections.abc import Sequence
from types import ModuleType

from cardzoo.envs.core.history import Move
from cardzoo.envs.core.language import generic
from cardzoo.envs.core.language.wording import View, by_seat, counted, listed
from cardzoo.envs.core.variant import Variant
from cardzoo.envs.kit import Game, Integer
from cardzoo.envs.kit.family import lineage, notes_in, submodule

_RECENT = Integer("recent", None, "How many of the latest moves to tell; None for all.", 0, 10**9)
_HOW_TO_ANSWER = 'Choose one of these, and end your reply with a line of the form "Move: NAME".'


def words_of(game: Game) -> ModuleType:
    """A variant keeps its parent's words."""
    return next(filter(None, (submodule(each, "words") for each in lineage(game) if each.built_in)), generic)


def _rules_in_words(variant: Variant) -> str:
    """Then come the docstrings of the variants that those words do not cover. They do cover a small game's deck."""
    words, games = words_of(variant.game), lineage(variant.game)
    if words is generic:  # It tells the game's own docstring.
        return "\n\n".join(filter(None, [*(inspect.getdoc(each.rules) for each in games[:0:-1]), words.rules(variant)]))
    later = itertools.takewhile(lambda each: f"{each.module}.words" != words.__name__, games)
    changes = [inspect.getdoc(each.rules) for each in later if not each.small]
    return "\n\n".join(filter(None, [words.rules(variant), *changes[::-1]]))


@functools.lru_cache(maxsize=64)
def rules_text(variant: Variant) -> str:
    """The same for every seat and every move of a variant."""
    game, options, names = variant.game, variant.options, [f"Player {seat}" for seat in range(variant.players)]
    seating = f"The players sit in this order: {listed(names)}."
    if game.teams:
        teams = [" and ".join(names[side :: game.teams]) for side in range(game.teams)]
        seating += f" The teams are {', against '.join(teams)}."
    aim = "to win" if options["reward"] == "win" else "to score as much more than your opponents as you can"
    limit = f"A game that is not over after {counted(options['max_steps'], 'move')} stops with no winner."
    return f"The rules of {game.title}\n\n{_rules_in_words(variant)}\n\n{seating} Your aim is {aim}. {limit}"


def turn_text(variant: Variant, view: View, history: Sequence[Move], legal: Sequence[int], recent: int | None) -> str:
    """What has happened comes first, since that part only grows, and a server can cache it."""
    game, seat, words = variant.game, view["seat"], words_of(variant.game)
    names = _seat_names(variant, seat)
    moves = [f"- {line}" for line in listed_moves(variant, view, legal).values()]
    scores = by_seat("Scores", view["scores"], names) if any(view["scores"]) else []
    position = [*words.position(view, names), *([] if words is generic else notes_in(game, view))]
    sections = [
        [f"You are Player {seat} in a game of {game.title}{'' if game.title.endswith('!') else '.'}"],
        _history(history, names, _RECENT.clean(recent)),
        ["The position:", *position, f"The dealer is {names[view['dealer']]}.", *scores],
        ["Your legal moves:", *moves, _HOW_TO_ANSWER] if moves else ["The game is over."],
    ]
    return "\n\n".join("\n".join(lines) for lines in sections)


def listed_moves(variant: Variant, view: View, legal: Sequence[int]) -> dict[int, str]:
    """Each legal move as a prompt lists it: its name, and what it does where the name does not say."""
    words, names, lines = words_of(variant.game), _seat_names(variant, view["seat"]), {}
    # A parent's words know nothing of the actions that a variant adds.
    known = next((len(each.actions) for each in lineage(variant.game) if each.built_in), 0)
    for action in legal:
        move = variant.game.actions[action]
        meaning = words.meaning(move, view, names) if action < known else ""
        lines[action] = f"{move} ({meaning})" if meaning else move
    return lines


def _seat_names(variant: Variant, seat: int) -> list[str]:
    roles = [" (your partner)" * (side == variant.sides[seat]) for side in variant.sides]
    return [f"Player {other}{' (you)' if other == seat else role}" for other, role in enumerate(roles)]


def _history(history: Sequence[Move], names: Sequence[str], recent: int | None) -> list[str]:
    if not history:
        return ["Nobody has moved yet."]
    skipped = 0 if recent is None else max(len(history) - recent, 0)
    lines = ["What has happened:", *[f"({counted(skipped, 'earlier move')} left out.)"] * bool(skipped)]
    for move in history[skipped:]:
        lines.append(f"{names[move.seat]}: {move.action}{f', and you saw {listed(move.shown)}' * bool(move.shown)}")
    return lines

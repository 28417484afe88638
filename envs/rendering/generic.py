"""The table, the words and the controls of a game that brings none of its own, guessed from its view."""

import re
from collections.abc import Sequence
from typing import Any

from cardzoo.envs.core.history import Move
from cardzoo.envs.kit import Game
from cardzoo.envs.kit.scene import Award, Control, Group, Hands, Seat, Spot, Table, View, hand, row

_SHOWN_ELSEWHERE = ("game", "options", "seat", "to_move", "dealer", "scores", "winners", "hand", "hand_sizes")


def cover_cards(game: Game) -> Group:
    """A few cards that stand for the game in a menu."""
    return row("", game.cards[-3:], _art_of(game))


def _art_of(game: Game) -> str:
    return "playing" if all(re.fullmatch(r"([2-9AJQK]|10)[CDHS]", card) for card in game.cards) else "plain"


def scene(game: Game, view: View, hands: Hands) -> Table:
    """Cards are laid out and all else is written down, with each seat wherever there is an entry for each."""
    art = _art_of(game)
    groups: dict[int | None, list[Group]] = {None: []}
    notes: dict[int | None, list[str]] = {None: []}
    for seat, cards in enumerate(hands):
        if cards is None and "hand_sizes" not in view:
            groups[seat] = [row("hand", [None], art)]
        else:
            groups[seat] = [hand(cards, view["hand_sizes"][seat] if cards is None else len(cards), art)]
        notes[seat] = ["dealer"] * (seat == view["dealer"])
    for key, value in view.items():
        if key in _SHOWN_ELSEWHERE:
            continue
        label = key.replace("_", " ")
        by_seat = isinstance(value, list) and len(value) == len(hands) and not _cards_in(game, value)
        for owner, part in enumerate(value) if by_seat else [(None, value)]:
            if found := _cards_in(game, part):
                groups[owner].append(row(label, found, art))
            else:
                notes[owner].append(f"{label}: {_in_words(part)}")
    return Table([Seat(groups[seat], notes[seat]) for seat in range(len(hands))], groups[None], notes[None])


def _cards_in(game: Game, value: Any) -> list[str]:
    values = value if isinstance(value, list) else [value]
    return values if all(each in game.cards for each in values) else []


def _in_words(value: Any) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, dict):
        value = [f"{key} {_in_words(part)}" for key, part in value.items()]
    if isinstance(value, list):
        return ", ".join(map(_in_words, value)) or "none"
    return "none" if value is None else str(value)


def tell(move: Move, before: View, after: View, names: Sequence[str]) -> str:
    return f"{names[move.seat]}: {move.action}." + (f" Shown: {' '.join(move.shown)}." if move.shown else "")


def explain_scores(move: Move, before: View, after: View) -> list[Award]:
    """By which rules the move changed the scores. Where it ended a hand, `after` is from before the next deal."""
    return []


def explain_ending(view: View) -> str:
    """The rule that decided a game of one hand. A match is decided by its target."""
    return ""


def move_control(action: str, view: View, names: Sequence[str]) -> Control:
    """A move that names a card in the hand is made by clicking that card."""
    cards = [word for word in action.split() if word in view.get("hand", [])]
    return Control(action[:1].upper() + action[1:], tuple(Spot(view["seat"], "hand", card) for card in cards[:1]))


def why_not(spot: Spot, view: View, legal: Sequence[str]) -> str | None:
    """Why a click on the spot makes no move, where there is more to say than which moves are legal."""
    return None

"""From a position to its scene: the one description from which text, pictures and pages are all made.

A seat's scene is built from that seat's views and its own history alone, so it cannot show a hidden card.
"""

import functools
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from cardzoo.envs.core.history import Move
from cardzoo.envs.kit import Game
from cardzoo.envs.kit.family import notes_in, scene_part
from cardzoo.envs.kit.scene import Award, Hands, Table, View
from cardzoo.envs.rendering import generic
from cardzoo.envs.rendering.positions import Position, hand_end
from cardzoo.envs.rendering.results import Result, listed
from cardzoo.envs.util.text import printable

ALL = "all"  # The viewer who sees every hand.


class Nameplate(NamedTuple):
    name: str
    score: int
    status: str  # "to move", "winner", "forfeited" or nothing.


class ScoreChange(NamedTuple):
    """What the latest move did to one side's score. The awards add up to the points."""

    who: str
    points: int
    awards: tuple[Award, ...]

    def __str__(self) -> str:
        return f"{self.who} {self.points:+d}: {', '.join(f'{each.points:+d} {each.rule}' for each in self.awards)}."


class Scene(NamedTuple):
    title: str
    subtitle: str
    table: Table
    players: tuple[Nameplate, ...]
    nearest: int  # The seat at the bottom of the picture.
    last_move: str
    result: str
    number: int = 0  # The moves made so far.
    mover: int | None = None  # Who made the latest.
    scoring: tuple[ScoreChange, ...] = ()
    reason: str = ""  # For the result. That of a forfeit may have several lines.
    ends_hand: bool = False  # The match goes on, and the next scene has the new deal.
    scoring_title: str = ""  # At the end of a match, where the scoring could be taken for the match's.


def scenes_at(position: Position, seat: int | None, names: Sequence[str], nearest: int | None = None) -> list[Scene]:
    """What a watcher is shown for one move: its scene or, where it ends a hand, that end and then the new deal."""
    scene = scene_of(position, seat, names, nearest)
    if (end := hand_end(position)) is None:
        return [scene]
    last = scene_of(end, seat, names, nearest)._replace(result="", reason="", scoring_title="")
    players = tuple(player._replace(status="") for player in last.players)
    return [
        last._replace(subtitle=f"{last.subtitle}, end of the hand", players=players, ends_hand=True),
        scene._replace(last_move="A new hand is dealt.", mover=None, scoring=()),
    ]


def scene_of(position: Position, seat: int | None, names: Sequence[str], nearest: int | None = None) -> Scene:
    """What a seat sees or, with None, the table with all hands open."""
    game, seats = position.variant.game, range(position.variant.players)
    view = position.view(seat or 0)
    hands = [position.view(other).get("hand", []) if seat in (None, other) else None for other in seats]
    names = [printable(name) for name in names]
    eyes = "all hands open" if seat is None else f"seen by {names[seat]}"
    table, target, result = game_part(game, "scene")(view, hands), _target(position), position.result()
    scoring = _scoring(position, seat, names)
    return Scene(
        title=game.title,
        subtitle=f"move {position.number}, {eyes}",
        table=table._replace(notes=[*table.notes, f"Match to {target}."]) if target else table,
        players=tuple(map(Nameplate, names, view["scores"], (_status(position, result, other) for other in seats))),
        nearest=(seat or 0) if nearest is None else nearest,
        last_move=last_move(position, seat, names),
        result=result.sentence(names) if result else "",
        number=position.number,
        mover=position.moves[0].seat if position.moves else None,
        scoring=scoring,
        reason=_reason(position, result, seat) if result else "",
        scoring_title="The last hand:" if result and target and scoring else "",
    )


def _latest(position: Position, seat: int | None) -> tuple[Move, View, View]:
    """The latest move between its two views: the seat's or, with None, those of whoever made it."""
    assert position.before is not None
    variant, seat = position.variant, position.moves[0].seat if seat is None else seat
    after = position.view(seat) if position.after is None else variant.view(position.after[0], seat)
    return position.moves[seat], variant.view(position.before[0], seat), after


def last_move(position: Position, seat: int | None, names: Sequence[str]) -> str:
    """The latest move in words, with what it showed to the seat or, with None, to whoever made it."""
    if position.before is None:
        return ""
    return printable(game_part(position.variant.game, "tell")(*_latest(position, seat), names))


def _scoring(position: Position, seat: int | None, names: Sequence[str]) -> tuple[ScoreChange, ...]:
    variant = position.variant
    if position.before is None:
        return ()
    gains = (variant.field(position.state, "scores") - variant.field(position.before, "scores"))[0].tolist()
    if not any(gains):
        return ()
    move, before, after = _latest(hand_end(position) or position, seat)
    awards = [award for award in game_part(variant.game, "explain_scores")(move, before, after) if award.points]
    changes = []
    for side in sorted(set(variant.sides)):
        own = [award._replace(rule=printable(award.rule)) for award in awards if variant.sides[award.seat] == side]
        if unexplained := gains[side] - sum(award.points for award in own):
            own.append(Award(side, unexplained, f"after {printable(move.action)}"))
        if own:
            who = listed([name for name, each in zip(names, variant.sides, strict=True) if each == side])
            changes.append(ScoreChange(who, gains[side], tuple(own)))
    return tuple(changes)


def _status(position: Position, result: Result | None, seat: int) -> str:
    if result is None:
        return "to move" if seat == position.read("player") else ""
    return "forfeited" if seat == result.culprit else "winner" if seat in result.winners else ""


def _reason(position: Position, result: Result, seat: int | None) -> str:
    """The rule that decided the game."""
    if result.culprit is not None:
        cause, details, _ = position.forfeit
        return (cause or "No legal move was made.") + (details if seat in (None, result.culprit) else "")
    if result.ending == "truncated":
        limit = position.read("max_steps")
        return f"The game was stopped at its limit of {limit:,} move{'s' * (limit > 1)}."
    view = position.view(seat or 0)
    if target := _target(position):
        scores = " to ".join(map(str, sorted((view["scores"][side] for side in set(result.sides)), reverse=True)))
        return f"The match ended {scores}. It goes to whoever is ahead once {target} is reached."
    return printable(game_part(position.variant.game, "explain_ending")(view))


def _target(position: Position) -> int:
    """Not from the state, since `hand_end` clears it there."""
    return int(position.variant.field(position.variant.blank, "target")[0])


@functools.cache
def game_part(game: Game, name: str) -> Callable[..., Any]:
    """One of the functions of generic.py: the game's own, from its package's scene.py or its module, or that one."""
    stand_in = getattr(generic, name)
    own = scene_part(game, name, stand_in)  # A variant keeps its parent's.
    if own is None:
        return functools.partial(stand_in, game) if name in ("scene", "cover_cards") else stand_in
    return functools.partial(_with_notes, game, own) if name == "scene" else own


def _with_notes(game: Game, scene: Callable[..., Table], view: View, hands: Hands) -> Table:
    table = scene(view, hands)
    return table._replace(notes=[*table.notes, *notes]) if (notes := notes_in(game, view)) else table

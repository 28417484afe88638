"""How a game ended, and the words for it. The terminal, pictures, pages and the app's lists all take them from here."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any, Literal, NamedTuple

from cardzoo.envs.util.text import printable

Ending = Literal["finished", "truncated", "forfeit"]
Verdict = Literal["won", "lost", "shared", "both", "none"]

VERDICTS: dict[Verdict, str] = {
    "won": "won",
    "lost": "lost",
    "shared": "shared the win",
    "both": "sat on both teams",
    "none": "no winner",
}
_LONGEST_ERROR = 500


class Forfeit(NamedTuple):
    """What a record's notes add to a forfeit. The details may name the culprit's cards."""

    cause: str = ""
    details: str = ""
    entrants: Sequence[str] = ()

    @classmethod
    def from_notes(cls, notes: Mapping[str, Any], entrants: Sequence[str]) -> "Forfeit":
        def said(key: str, form: str) -> str:
            lines = str(notes[key])[:_LONGEST_ERROR].splitlines() if notes.get(key) else []
            return form.format("\n".join(map(printable, lines))) if lines else ""

        return cls(said("cause", "Cause: {}."), said("tried", " Tried: {}.") + said("error", " {}"), entrants)


class Result(NamedTuple):
    ending: Ending
    sides: Sequence[int]  # By seat.
    winners: Collection[int] = ()
    culprit: int | None = None

    @classmethod
    def of_forfeit(cls, sides: Sequence[int], culprit: int, entrants: Sequence[str]) -> "Result":
        """The other sides win. As in the standings, an entrant that forfeits wins in none of its seats."""
        own = {seat for seat, name in enumerate(entrants) if name == entrants[culprit]}
        winners = [seat for seat, side in enumerate(sides) if side != sides[culprit] and seat not in own]
        return cls("forfeit", sides, winners, culprit)

    def sentence(self, names: Sequence[str]) -> str:
        winners = [names[seat] for seat in self.winners]
        won = f"{listed(winners)} won." if 0 < len(winners) < len(names) else ""
        if self.culprit is not None:
            return f"{names[self.culprit]} forfeited. {won}".strip()
        return "No winner." if self.ending == "truncated" else won or "The game is tied."

    def verdict(self, seats: Collection[int]) -> Verdict:
        """How the game went for an entrant that held these seats."""
        own, winning = ({self.sides[seat] for seat in each} for each in (seats, self.winners))
        if self.ending == "truncated":
            return "none"
        if self.culprit in seats:
            return "lost"
        if len(own) == len(set(self.sides)):
            return "both"
        if not own & winning:
            return "lost"
        return "won" if winning <= own or self.ending == "forfeit" else "shared"

    def label(self, name: str, seats: Collection[int]) -> str:
        verdict = self.verdict(seats)
        if verdict == "none":
            return VERDICTS[verdict].capitalize()
        if self.culprit in seats:
            return f"{name} forfeited"
        # Its margin is the mean over its seats, which can be below zero although one of them won.
        is_spread = verdict == "won" and self.culprit is None and len({self.sides[seat] for seat in seats}) > 1
        return f"{name} {VERDICTS[verdict]}{' in one of its seats' * is_spread}"


def listed(names: Sequence[str]) -> str:
    return " and ".join([", ".join(names[:-1]), names[-1]]) if len(names) > 1 else "".join(names)

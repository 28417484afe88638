"""What a seat learns from the melds: the cards that are shown, the same as plain data, and the worlds that fit."""

from typing import Any

from cardzoo.envs.games import belote
from cardzoo.envs.games.belote.tricks import CARDS, NOBODY, seat_on, team_of
from cardzoo.envs.games.belote_melds.changes import are_declared, melds_of, scoring_team
from cardzoo.envs.games.belote_melds.melds import melds_by_name
from cardzoo.envs.games.bits import append_cards
from cardzoo.envs.kit import State, Words, inline_kernel, kernel, names_in, split

# A few draws are the rule. Many are needed only where the viewer's own meld must have met its equal.
_MOST_DRAWS = 100_000


@kernel
def shown(before: State, action: int, after: State, seat: int, cards: Words) -> int:
    """Then, for each seat whose melds score: the card that it played to the first trick, which names it, and those."""
    size = belote.shown(before, action, after, seat, cards)
    for steps in range(4 if are_declared(after) and not are_declared(before) else 0):
        owner = seat_on(seat, steps)
        if after.melds[owner]:
            size = append_cards(cards, append_cards(cards, size, after.played[owner]), int(after.melds[owner]))
    return size


def view(s: State, seat: int) -> dict[str, Any]:
    seen, melds = belote.view(s, seat), s.melds.tolist()
    held = [set(names_in(cards & ~played, CARDS)) for cards, played in zip(melds, s.played.tolist(), strict=True)]
    placed = set().union(*held)
    return seen | {
        "known": [sorted(cards | {*known}, key=CARDS.index) for cards, known in zip(held, seen["known"], strict=True)],
        "lacks": [[card for card in cards if card not in placed] for cards in seen["lacks"]],
        "melds": [melds_by_name(cards) for cards in melds] if are_declared(s) else None,
        "meld_points": s.meld_points.tolist(),
    }


@kernel
def resample(s: State, seat: int, seed: int) -> None:
    """Belote's worlds have the shown cards in place. One is drawn until no hidden meld would have scored in it."""
    for draw in range(_MOST_DRAWS):
        belote.resample(s, seat, split(seed, draw))
        if not are_declared(s) or _gives_the_shown_melds(s):
            return


@inline_kernel
def _gives_the_shown_melds(s: State) -> bool:
    team = 0 if s.meld_points[0] else 1 if s.meld_points[1] else NOBODY
    fits = scoring_team(s) == team
    for seat in range(4):
        fits &= team_of(seat) != team or melds_of(s, seat)[0] == s.melds[seat]
    return fits

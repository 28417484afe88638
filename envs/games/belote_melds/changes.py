"""What melds change in the rules of Belote."""

from dataclasses import replace
from typing import Any

import numpy as np

from cardzoo.envs.games import belote
from cardzoo.envs.games.belote.rules import TAKE, bid, end_hand, play_card
from cardzoo.envs.games.belote.tracking import note_holding
from cardzoo.envs.games.belote.tricks import NOBODY, TEAM_0, settle_contract, team_of, with_sweep
from cardzoo.envs.games.belote_melds.melds import find_melds
from cardzoo.envs.kit import Setup, State, count, inline_kernel, kernel
from cardzoo.envs.kit.state import PLAYING

OPTIONS = (replace(belote.GAME.options[0], default=1000),)

# Both are public, and empty until the first trick is complete: by seat the cards of the melds that score, and by team
# their points.
FIELDS = {"melds": (np.uint32, 4), "meld_points": (np.int32, 2)}


def setup(options: dict[str, Any]) -> Setup:
    return belote.setup(options | {"rules": "french"})


@inline_kernel
def are_declared(s: State) -> bool:
    return s.trick_winners != 0


@inline_kernel
def melds_of(s: State, seat: int) -> tuple[int, int, int]:
    """`find_melds` in the eight cards that the seat held before the first lead."""
    return find_melds(s.hands[seat] | s.played[seat], s.trump)


@inline_kernel
def scoring_team(s: State) -> int:
    """The team with the best meld, or NOBODY."""
    lead = max(melds_of(s, 0)[2], melds_of(s, 2)[2]) - max(melds_of(s, 1)[2], melds_of(s, 3)[2])
    return 0 if lead > 0 else 1 if lead < 0 else NOBODY


@inline_kernel
def apply(s: State, action: int) -> None:
    if action >= TAKE:
        bid(s, action)
    elif play_card(s, action):
        _score_hand(s)
    elif (s.trick_size == 0) & (count(s.played[0]) == 1):
        _declare(s)


@kernel
def _declare(s: State) -> None:
    team = scoring_team(s)
    for seat in range(4):
        if team_of(seat) == team:
            cards, points, _ = melds_of(s, seat)
            s.melds[seat] = cards
            s.meld_points[team] += points
            note_holding(s, seat, cards)


@kernel
def _score_hand(s: State) -> None:
    team = team_of(s.taker)
    takers, defenders = with_sweep(s.points[team], s.trick_winners, s.taker, True)
    if not s.trick_winners & TEAM_0 << team:
        defenders += s.meld_points[0] + s.meld_points[1]
    elif not s.trick_winners & TEAM_0 << 1 - team:
        takers += s.meld_points[0] + s.meld_points[1]
    else:
        takers, defenders = takers + s.meld_points[team], defenders + s.meld_points[1 - team]
    end_hand(s, settle_contract(takers, defenders, s.taker, s.belote, True, s.held))
    if s.status == PLAYING:
        for seat in range(4):
            s.melds[seat] = s.meld_points[team_of(seat)] = 0

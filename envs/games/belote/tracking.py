"""What play reveals in Belote. `s.lacks[seat]` is the set of cards that the seat cannot hold."""

from cardzoo.envs.games.belote.tricks import seat_on, suit_of
from cardzoo.envs.games.bits import only_if
from cardzoo.envs.kit import State, has, inline_kernel


@inline_kernel
def note_holding(s: State, holder: int, cards: int) -> None:
    """Where one seat must hold a card, the others lack it."""
    for steps in range(1, 4):
        s.lacks[seat_on(holder, steps)] |= cards


@inline_kernel
def note_unmet_duties(s: State, card: int, ruffs: int, overtrumps: int) -> None:
    """A player who does not follow, ruff or overtrump as the `duties` ask has no card to do it with."""
    failed_to_overtrump = (suit_of(card) == s.trump) & (not has(overtrumps, card))
    s.lacks[s.player] |= (
        only_if(not has(s.led, card), s.led)
        | only_if(not has(s.led | ruffs, card), ruffs)
        | only_if(failed_to_overtrump, overtrumps)
    )


@inline_kernel
def note_no_call(s: State, card: int, pair: int) -> None:
    """Playing one of the Belote's pair without a call denies the other."""
    s.lacks[s.player] |= only_if(has(pair, card), pair)

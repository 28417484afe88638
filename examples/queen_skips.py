"""Crazy Eights with one house rule: a queen skips the next player."""

from cardzoo.envs.games import crazy_eights
from cardzoo.envs.kit import State, bit, has, kernel, seat_after

GAME = crazy_eights.GAME.variant(__name__, "queen_skips")
QUEENS = sum(bit(number) for number, name in enumerate(GAME.actions) if name.startswith("Q"))


@kernel
def apply(s: State, action: int) -> None:
    crazy_eights.apply(s, action)
    if has(QUEENS, action) and not s.winners:
        s.player = seat_after(s, s.player, 1)

"""A player who holds an eight must play one, which the heuristic of Crazy Eights never does by choice."""

from cardzoo.envs.games import crazy_eights
from cardzoo.envs.kit import kernel

GAME = crazy_eights.GAME.variant(__name__, "eights_first")
EIGHTS = sum(1 << GAME.actions.index(f"8{suit}") for suit in "CDHS")


@kernel
def legal(s):
    (moves,) = crazy_eights.legal(s)
    return (moves & EIGHTS if moves & EIGHTS else moves,)

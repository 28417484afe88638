"""Belote without the duty to follow suit. It wrongly keeps Belote's `resample`, which infers voids from that duty."""

from cardzoo.envs.games import belote
from cardzoo.envs.kit import kernel

GAME = belote.GAME.variant(__name__, "free_belote")


@kernel
def legal(s):
    return belote.legal(s) if s.taker < 0 else (s.hands[s.player],)

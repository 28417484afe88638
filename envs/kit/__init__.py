"""What a game or a variant is written with. docs/adding-a-game.md is the guide."""

from cardzoo.envs.kit.chance import deal_hidden, roll, shuffle, shuffle_deck
from cardzoo.envs.kit.features import put, put_steps
from cardzoo.envs.kit.intrinsics.primitives import (
    Floats,
    State,
    Words,
    bit,
    count,
    highest,
    lowest,
    nth,
    scratch,
    split,
    without_lowest,
)
from cardzoo.envs.kit.intrinsics.writing import write_bits, write_scaled
from cardzoo.envs.kit.jit import inline_kernel, kernel
from cardzoo.envs.kit.options import Choice, Flag, Integer, Option
from cardzoo.envs.kit.sets import has, names_in
from cardzoo.envs.kit.spec import FeatureLayout, Game, Layout, Setup
from cardzoo.envs.kit.state import MAX_PLAYERS, finish, seat_after, seats_from, state_record

__all__ = [
    "MAX_PLAYERS",
    "Choice",
    "FeatureLayout",
    "Flag",
    "Floats",
    "Game",
    "Integer",
    "Layout",
    "Option",
    "Setup",
    "State",
    "Words",
    "bit",
    "count",
    "deal_hidden",
    "finish",
    "has",
    "highest",
    "inline_kernel",
    "kernel",
    "lowest",
    "names_in",
    "nth",
    "put",
    "put_steps",
    "roll",
    "scratch",
    "seat_after",
    "seats_from",
    "shuffle",
    "shuffle_deck",
    "split",
    "state_record",
    "without_lowest",
    "write_bits",
    "write_scaled",
]

"""Any number of bots at one table."""

import numpy as np
import pytest

from cardzoo import agents, envs
from cardzoo.agents.arena.loop import OUTSIDE, Arena
from cardzoo.agents.loading import parse
from cardzoo.envs.core.engine import Engine
from cardzoo.envs.registry import make_variant


class Noting:
    def __init__(self):
        self.seats = set()

    def act(self, turn):
        self.seats.add(turn.seat)
        return turn.legal_actions[0]


class Babbles:
    def act(self, turn):
        return "trump"


def dealt(games):
    engine = Engine(make_variant("crazy_eights", {"players": 4}), games, seed=3)
    engine.deal(engine.rows, engine.rows)
    return engine


def test_each_seat_has_its_own_bot_and_its_own_outcome():
    engine, bots = dealt(6), [Noting() for _ in range(4)]
    ended = Arena(engine, bots, [2, 0, 3, 1]).play().outcomes()
    assert [bot.seats for bot in bots] == [{1}, {3}, {0}, {2}]
    for row in engine.rows:
        view = envs.replay(engine.record(row)).view(0)
        assert (ended.scores[row].tolist(), np.flatnonzero(ended.won[row]).tolist()) == (
            view["scores"],
            view["winners"],
        )


def test_a_contestant_forfeits_in_its_seat_and_a_plain_bot_raises():
    lineup = [[0, 0, 0, 0], [0, 0, 1, 0]]
    contestants = [parse(agent).contestant("name") for agent in ("random", Babbles())]
    ended = Arena(dealt(2), contestants, lineup).play().outcomes()
    ((row, (seat, fault)),) = ended.faults.items()
    assert (row, seat, fault.cause, fault.move) == (1, 2, "illegal", "'trump'")
    with pytest.raises(envs.IllegalActionError, match="Babbles as player_2"):
        Arena(dealt(2), [agents.make("random"), Babbles()], lineup).play()


def test_play_waits_for_a_seat_that_is_moved_from_outside():
    engine = dealt(5)
    Arena(engine, [agents.make("random")], [0, OUTSIDE, 0, 0]).play()
    assert engine.field("player").tolist() == [1] * 5 and len(engine.playing()) == 5

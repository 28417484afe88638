"""Any number of bots at one table."""

import numpy as np
import pytest

from cardzoo import agents, envs
from cardzoo.agents.arena.loop import OUTSIDE, Arena
from cardzoo.agents.loading import parse
from cardzoo.envs.core.actions import NO_ACTION
from cardzoo.envs.core.engine import Engine
from cardzoo.envs.registry import make_variant
from helpers.bots import Explains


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


def test_a_step_is_one_move_in_each_row_and_steps_give_the_games_that_play_gives():
    bots, engine = [agents.make("random"), Noting()], dealt(5)
    arena, whole = Arena(engine, bots, [0, 1, 1, 0]), Arena(dealt(5), bots, [0, 1, 1, 0]).play()
    while len(rows := engine.playing()):
        before = engine.field("steps")[rows].copy()
        arena.step()
        assert (engine.field("steps")[rows] == before + 1).all()
    assert [*map(engine.record, engine.rows)] == [*map(whole.engine.record, engine.rows)]
    assert (arena.earned == whole.earned).all()


def test_a_step_makes_the_given_moves_and_leaves_an_outside_seat_waiting():
    engine = dealt(3)
    move = engine.turns(engine.rows)[1].legal_actions[-1]
    Arena(engine, [Noting()], [[0] * 4, [0] * 4, [OUTSIDE] * 4]).step(engine.rows, [NO_ACTION, move, NO_ACTION])
    assert engine.field("steps").tolist() == [1, 1, 0] and engine.record(1)["moves"] == [engine.game.actions[move]]


@pytest.mark.parametrize("isolate", [False, True])
def test_notes_and_counts_are_kept_and_a_bot_can_give_its_own_cause(isolate):
    bot = parse(Explains()).contestant("name", isolate=isolate)
    arena = Arena(dealt(1), [bot], 0).play()
    bot.close()
    assert arena.notes == {0: {made: {"Reply": f"move {made}"} for made in range(3)}}
    assert arena.counts == [{"tokens": 15}]
    assert arena.outcomes().faults[0][1].notes() == {"cause": "cut_off", "error": "No tokens are left.", "tried": None}
    with pytest.raises(ValueError, match=r"Explains has no move \(cut_off\). No tokens"):
        Arena(dealt(1), [Explains()], 0).play()


def test_a_crash_keeps_its_type_its_whole_message_and_its_traceback():
    class Raises:
        def act(self, turn):
            raise LookupError("one\n    two\nthree") from KeyError("7D")

    notes = Arena(dealt(1), [parse(Raises()).contestant("name")], 0).play().outcomes().faults[0][1].notes()
    assert (notes["cause"], notes["error"]) == ("crash", "LookupError: one\n    two\nthree")
    assert "in act" in notes["traceback"] and "KeyError: '7D'" in notes["traceback"]

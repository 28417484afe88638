"""A copy of a bot has seen no game, wherever it runs and wherever it keeps its notes."""

import os
import sys
from contextlib import ExitStack, closing

import pytest

from cardzoo.agents.arena.loop import Arena
from cardzoo.agents.loading import forks, parse
from cardzoo.envs.core.engine import Engine
from cardzoo.envs.registry import make_variant
from helpers.tournaments import GAME, TWO, is_running, program, wait_until

REMEMBERS = """
import collections, os
from cardzoo.agents.arena.answers import Noted
from util import IN_HELPER

with open(__file__ + ".loads", "a") as file:
    file.write(".")
IN_MODULE, WEIGHTS = collections.defaultdict(int), {}
{more}

class Bot:
    in_class = []

    def __init__(self):
        self.on_self, self.alias = [], IN_MODULE
        self.weights = WEIGHTS.setdefault("file", bytearray(100))

    def act(self, turn):
        self.alias["moves"] += 1
        for notes in (self.on_self, Bot.in_class, IN_HELPER):
            notes.append(turn.seat)
        seen = {len(self.on_self), len(self.in_class), len(IN_HELPER), IN_MODULE["moves"]}
        return Noted(turn.legal_actions[0], {"seen": str(seen), "process": str(os.getpid())})

made = Bot()
"""
SEES_TWICE = """
class Bot:
    def __init__(self):
        self.seen = set()

    def act(self, turn):
        return self.act_batch([turn])[0]

    def act_batch(self, turns):
        for turn in turns:
            assert turn.information_state not in self.seen
            self.seen.add(turn.information_state)
        return [turn.legal_actions[0] for turn in turns]

class Fails(Bot):
    def act_batch(self, turns):
        moves = super().act_batch(turns)
        return [] if len(turns) > 1 and len(turns[0].history) > 3 else moves
"""


def dealt(games):
    engine = Engine(make_variant(GAME, TWO), games, seed=3)
    engine.deal(engine.rows, engine.rows)
    return engine


def first_note(bot):
    arena = Arena(dealt(1), [bot], 0)
    arena.step()
    return arena.notes[0][0]


def remembers(folder, name="Bot", more=""):
    (folder / "util.py").write_text("IN_HELPER = []")
    (folder / "bot.py").write_text(REMEMBERS.replace("{more}", more))
    return parse(f"{folder}/bot.py:{name}")


@pytest.mark.parametrize(
    ("isolate", "more", "loads"),
    [
        (False, "", 1),
        pytest.param(True, "", 1, marks=pytest.mark.skipif(not forks.HAS_FORKS, reason="needs forks")),
        pytest.param(
            True,
            "import threading; threading.Thread(target=threading.Event().wait, daemon=True).start()",
            3,
            marks=pytest.mark.slow,
        ),
        pytest.param(True, "LOG = open(__file__)", 3, marks=pytest.mark.slow),
    ],
    ids=["here", "forked", "with a thread", "with an open file"],
)
def test_copies_share_their_weights_and_no_notes(tmp_path, isolate, more, loads):
    with ExitStack() as stack:
        original = stack.enter_context(closing(remembers(tmp_path, more=more).contestant("bot", isolate=isolate)))
        original.prepare(make_variant(GAME, TWO))
        one, other = (stack.enter_context(closing(original.copy())) for _ in range(2))
        notes = [first_note(bot) for bot in (one, one, other)]
        original.close()
        notes.append(first_note(one))
        assert [note["seen"] for note in notes] == ["{1}", "{2}", "{1}", "{3}"]
        assert (tmp_path / "bot.py.loads").read_text() == "." * loads
        one.renew()
        assert first_note(one)["seen"] == "{1}"
        assert isolate or one.bot.weights is other.bot.weights
    processes = {int(note["process"]) for note in notes} - {os.getpid()}
    assert len(processes) == 2 * isolate
    wait_until(lambda: not any(map(is_running, processes)), 20)


def test_an_instance_in_a_file_is_copied_and_the_callers_object_is_not(tmp_path):
    original = remembers(tmp_path, "made").contestant("bot")
    assert original.copy().bot.on_self is not original.copy().bot.on_self
    spec = parse(original.bot)
    assert not spec.has_memory and spec.contestant("bot").copy().bot is original.bot


def test_a_copy_of_a_program_is_a_new_process(tmp_path):
    with closing(parse(program("none", tmp_path)).contestant("bot")) as original, closing(original.copy()) as copy:
        assert not Arena(dealt(1), [original, copy], [0, 1]).play().outcomes().faults
    assert (tmp_path / "input").read_text().count("hello") == 2


def test_games_that_are_played_again_get_new_copies_in_every_seat(tmp_path):
    (tmp_path / "bot.py").write_text(SEES_TWICE)
    bots = [parse(f"{tmp_path}/bot.py:{name}").contestant(name).copy() for name in ("Bot", "Fails")]
    first = [each.bot for each in bots]
    assert not Arena(dealt(4), bots, [0, 1]).play().outcomes().faults
    assert all(each.bot is not old for each, old in zip(bots, first, strict=True))


@pytest.mark.parametrize("spec", ["missing.py:Bot", f"exec:'{sys.executable}' -S -c pass", "missing.npz"])
def test_an_error_says_whose_it_is(spec):
    with pytest.raises(ValueError) as caught:
        parse(spec).contestant("mine").prepare(make_variant(GAME, TWO))
    assert caught.value.entrant == "mine"

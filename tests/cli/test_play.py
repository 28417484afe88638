import re
import signal
import subprocess
import sys

import pytest

import support
from cardzoo import envs
from helpers.systems import posix_only

# With this seed the first move is yours.
CRAZY_EIGHTS = ("play", "crazy_eights", "--players", 2, "--seed", 1, "--out", "game.jsonl")


def saved(path="game.jsonl"):
    (record,) = envs.read_records(path)
    return record


def opening():
    env = envs.make("crazy_eights", players=2)
    env.reset(seed=1)
    assert env.agent_selection == "player_0"
    return env


@pytest.mark.parametrize("game", support.ALL_GAMES)
def test_a_whole_game_on_a_pipe(cardzoo, game, tmp_path):
    status, out, err = cardzoo("play", game, "--seed", 2, "--out", tmp_path / "game.jsonl", typed=b"1\n" * 3000)
    assert status == 0, err
    record = saved(tmp_path / "game.jsonl")
    env = envs.replay(record)
    assert env.terminations["player_0"]
    assert record["notes"]["seats"][:2] == ["human", "heuristic"]
    result = [line for line in out.splitlines() if line.endswith(" won.") and line[0] != " "][-1]
    assert result.startswith("You") == (0 in env.view(0)["winners"])
    walk, choices, forced = envs.replay(record, 0), 0, 0
    for move in record["moves"]:
        if walk.agent_selection == "player_0":
            legal = support.legal_names(walk)
            assert move == legal[0]
            choices, forced = choices + (len(legal) > 1), forced + (len(legal) == 1)
        walk.step(move)
    assert (out.count("Your move: "), out.count("(forced) ")) == (choices, forced)


def test_commands_and_typos_make_no_move_and_show_no_other_hand(cardzoo):
    typed = b"hint\nRULES\n7Z\n99\n0\n\n\x1b[2J\xff\ntable\nquit\n1\n"
    status, out, _ = cardzoo(*CRAZY_EIGHTS, typed=typed)
    env = opening()
    assert (status, saved()["moves"]) == (0, [])
    assert out.split("Hint: ")[1].split()[0] in support.legal_names(env)
    assert "eight" in out.split("Options: ")[0].split("Hint: ")[1] and "hand size: 5" in out
    assert out.count("is not a legal move") == 4
    assert f"[1] {support.legal_names(env)[0]}" in out.split("'7Z' is not")[1].splitlines()[2]
    assert "\x1b" not in out
    assert not set(env.view(1)["hand"]) & set(out.split())


@pytest.mark.parametrize("typed", [b"draw\n", b"\xef\xbb\xbf  DRAW \r\n", b"draw\r", b"draw"])
def test_a_move_by_name_as_people_type_it(cardzoo, typed):
    status, out, _ = cardzoo(*CRAZY_EIGHTS, typed=typed)
    assert (status, saved()["moves"][0]) == (0, "draw")
    assert out.endswith("You left the game.\n")


def test_one_word_of_a_name_is_enough(cardzoo):
    cardzoo("play", "belote", "--seed", 3, "--out", "game.jsonl", typed=b"take\n")
    assert saved()["moves"][0] == "take D"


def test_agents_fill_the_other_seats_in_order(cardzoo):
    cardzoo("play", "belote", "-a", "random", "-a", "heuristic", "--seat", 1, "--out", "game.jsonl")
    assert saved()["notes"]["seats"] == ["random", "human", "heuristic", "random"]


def test_a_crashing_bot_loses_no_moves(cardzoo, tmp_path):
    (tmp_path / "bot.py").write_text("class Bot:\n    def act(self, turn):\n        raise KeyError('\x1b[2J')\n")
    status, out, err = cardzoo(*CRAZY_EIGHTS, "-a", "bot.py:Bot", "--hint", "bot.py:Bot", typed=b"hint\n1\n1\n1\n")
    assert "The agent for hints could not move. KeyError" in out
    assert status == 2 and "Error: bot.py:Bot could not move: it raised KeyError" in err and "\x1b" not in out + err
    assert saved()["moves"][0] == support.legal_names(opening())[0]


@pytest.mark.parametrize("move", ["{}[tuple(turn.view['hand'])]", "'pass'"])
def test_a_failing_bot_shows_none_of_its_cards(cardzoo, tmp_path, move):
    (tmp_path / "bot.py").write_text(f"class Bot:\n    def act(self, turn):\n        return {move}\n")
    status, out, err = cardzoo(*CRAZY_EIGHTS, "-a", "bot.py:Bot", typed=b"1\n1\n1\n")
    hidden, notes = opening().view(1)["hand"], saved()["notes"]
    assert status == 2 and not any(card in out + err for card in hidden)
    assert any(card in notes["error"] for card in hidden) and "Traceback" in notes["traceback"]


def test_a_move_that_is_aimed_at_a_player_names_them(cardzoo):
    out = cardzoo("play", "pec", "--seed", 2, typed=b"1\n" * 100)[1]
    assert re.search(r"\] give ([12]) \(Give to heuristic\S* #\1\)", out) and ", give " not in out


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--seat", 2], "--seat must be a whole number from 0 to 1"),
        (["-a", "random", "-a", "random"], "2 agents for 1 free seat"),
        (["-a", "heuristik"], "Did you mean 'heuristic'"),
        (["--out", "."], "is a folder"),
        (["--out", f"{__file__}/game.jsonl"], "Give --out another place"),
        (["--out", "game.gif"], "`cardzoo replay` makes game.gif"),
    ],
)
def test_bad_flags_are_refused_before_the_game(cardzoo, flags, message):
    status, out, err = cardzoo("play", "dominoes", *flags)
    assert (status, out) == (2, "") and message in err


@posix_only  # On Windows, Ctrl-C does not end a read from a pipe.
def test_ctrl_c_saves_and_leaves(tmp_path):
    command = [sys.executable, "-P", "-m", "cardzoo.cli", *map(str, CRAZY_EIGHTS)]
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen(command, cwd=tmp_path, text=True, **pipes) as process:
        process.stdin.write("draw\n")
        process.stdin.flush()
        next(line for line in process.stdout if line.startswith("You drew"))
        process.send_signal(signal.SIGINT)
        assert process.wait(60) == 130
        assert "Traceback" not in process.stderr.read()
    assert saved(tmp_path / "game.jsonl")["moves"] == ["draw"]


def test_ctrl_c_during_start_up_leaves_cleanly():
    interrupt_the_slow_import = """
import sys
class Interrupt:
    def find_spec(name, *_):
        if name == "numba":
            raise KeyboardInterrupt
sys.meta_path.insert(0, Interrupt)
from cardzoo.cli.main import main
main()
"""
    command = [sys.executable, "-P", "-c", interrupt_the_slow_import, "play", "belote"]
    done = subprocess.run(command, capture_output=True, text=True, stdin=subprocess.DEVNULL, check=False)
    assert (done.returncode, done.stderr) == (130, "")

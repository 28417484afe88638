"""Bots behind `exec:`."""

import json
import sys
from collections import defaultdict

import pytest

from cardzoo import agents, benchmarks, envs
from cardzoo.agents.loading import programs
from cardzoo.agents.loading.remote import MOST_RELAYED
from helpers.systems import needed_program, press_ctrl_c
from helpers.tournaments import GAME, check_forfeits, program, records, start_cardzoo, wait_for_end, wait_until
from support import ROOT, is_over

SEED, DEALS = 918_273_645_546_372, 5


def play(folder, spec, **keywords):
    results = benchmarks.tournament(
        GAME, {"bot": spec, "rival": "random"}, deals=DEALS, seed=SEED, out=folder, **keywords
    )
    return results.games[0], records(folder)


@pytest.fixture(scope="module")
def steady(tmp_path_factory):
    return play(tmp_path_factory.mktemp("steady"), program("none"))[1]


@pytest.fixture(scope="module")
def unlucky(tmp_path_factory):
    _, games = play(tmp_path_factory.mktemp("illegal"), program("illegal"))
    lost = {key for key, record in games.items() if "forfeit" in record}
    assert 2 <= len(lost) <= 4
    return lost


@pytest.mark.parametrize(
    ("misbehaviour", "cause", "detail"),
    [
        ("illegal", "illegal", "cannot play 'no such move'"),
        ("crash", "crash", "RuntimeError: out of ideas"),
        pytest.param("exit", "crash", "exited with status 0", marks=pytest.mark.slow),
        ("hang", "timeout", "no answer within 1.5 s"),
        ("prints", "nonsense", "'thinking...', which is not JSON"),
        pytest.param("wrong_id", "nonsense", '"id": "another"', marks=pytest.mark.slow),
        pytest.param("nested", "nonsense", "not JSON", marks=pytest.mark.slow),
        ("flood", "long_line", "more than 1,048,576 bytes"),
    ],
)
def test_a_program_loses_only_its_own_games_and_leaves_no_process(
    tmp_path, steady, unlucky, misbehaviour, cause, detail
):
    timeout = 1.5 if misbehaviour == "hang" else None
    game, games = play(tmp_path / "out", program(misbehaviour, tmp_path), move_timeout=timeout)
    check_forfeits(game, games, steady, unlucky, cause, detail)
    wait_for_end(tmp_path)


@pytest.mark.parametrize("habit", ["flood_stderr", "crlf"])
def test_harmless_habits_cost_nothing(tmp_path, capfd, steady, habit):
    assert play(tmp_path, program(habit))[1] == steady
    printed = capfd.readouterr()
    assert not printed.out and "\x1b" not in printed.err and len(printed.err) < 3 * MOST_RELAYED


def test_a_program_is_told_its_seats_knowledge_and_no_more(tmp_path):
    _, games = play(tmp_path / "out", program("observes", tmp_path))
    text = (tmp_path / "input").read_text()
    assert str(SEED) not in text + (tmp_path / "surroundings").read_text()
    hello, *messages = map(json.loads, text.splitlines())
    assert hello == {"type": "hello", "protocol": 1}
    told, history = defaultdict(list), defaultdict(list)
    for message in messages:
        if message["type"] == "turn":
            assert message.keys() == {"type", "id", "legal", "view", "history", "seed", "observation", "action_mask"}
            history[message["id"]] += message["history"]
            told[message["id"]].append([message["view"], message["observation"], list(history[message["id"]])])
    assert sorted(message["id"] for message in messages if message["type"] == "end") == sorted(told)
    seeds = [message["seed"] for message in messages if message["type"] == "turn"]
    assert len(set(seeds)) == len(seeds)

    known = defaultdict(list)
    for key, record in games.items():
        env = envs.replay(record, 0)
        for move in record["moves"]:
            turn = env.turn()
            if record["notes"]["seats"][turn.seat] == "bot":
                known[key, turn.seat].append(
                    [turn.view, turn.observation.tolist(), [each._asdict() for each in turn.history]]
                )
            env.step(move)
    assert len(told) == 4 * DEALS  # An id for each of two seats in each of two seatings.
    assert sorted(map(json.dumps, told.values())) == sorted(map(json.dumps, known.values()))


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ("exec:", "Give a command"),
        ("exec:prog 'open", "Cannot split"),
        ("exec:./no-such-program; true", "No such file|WinError 2"),
        (f"""exec:'{sys.executable}' -c 'raise SystemExit("no licence")'""", "exited with status 1. no licence"),
        (program("newer"), "must answer hello"),
        (f"exec:'{sys.executable}' -c 'import time; time.sleep(600)'", "flush after each line"),
    ],
)
def test_a_program_that_cannot_start_stops_the_run(monkeypatch, spec, message):
    if "sleep" in spec:
        monkeypatch.setattr(programs, "SECONDS_TO_START", 0.1)
    with pytest.raises(ValueError, match=message):
        benchmarks.tournament(GAME, ["random", spec])


@pytest.mark.parametrize(
    ("ending", "workers"),
    [
        ("kill", 1),
        pytest.param("kill", 2, marks=pytest.mark.slow),
        pytest.param("Ctrl-C", 2, marks=pytest.mark.slow),
    ],
)
def test_ending_the_run_ends_a_hung_program(tmp_path, ending, workers):
    flags = ["--seed", SEED, "--workers", workers, "--out", tmp_path / "out"]
    with start_cardzoo("tournament", GAME, "-a", program("hang", tmp_path), "-a", "random", *flags) as run:
        try:
            wait_until((tmp_path / "hanging").exists)
            run.kill() if ending == "kill" else press_ctrl_c(run)
            _, errors = run.communicate(timeout=60)  # The workers hold these pipes too, so they have ended.
        finally:
            run.kill()
    wait_for_end(tmp_path)
    if ending == "Ctrl-C":
        assert run.returncode == 130 and "--resume" in errors and "Traceback" not in errors


def test_a_program_plays_outside_a_tournament(tmp_path):
    bot, env, failures = agents.make(program("exit", tmp_path)), envs.make(GAME), 0
    for seed in range(4):
        env.reset(seed=seed)
        while not is_over(env):
            try:
                env.step(bot.act(env.turn()))
            except ChildProcessError:
                failures += 1
    assert failures
    del bot
    wait_for_end(tmp_path)


@pytest.mark.slow
def test_the_example_in_javascript():
    needed_program("node")
    entrants = {"js": f"exec:node '{ROOT / 'examples/bot.js'}'", "random": "random"}
    (game,) = benchmarks.tournament(GAME, entrants, deals=30, seed=1).games
    assert not game.forfeits and game.pairs[0].low > 0.5

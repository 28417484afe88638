"""Each bot misbehaves in the same few games, must lose just those, and must play the others as if nothing happened."""

import json
import pickle
from pathlib import Path

import pytest

from cardzoo import agents, benchmarks
from cardzoo.agents.loading.remote import MOST_RELAYED
from cardzoo.envs.core.seeds import derive_keys
from cardzoo.envs.util.processes import Child
from helpers.tournaments import GAME, TWO, bot, check_forfeits, records
from support import run_cardzoo

SEED, DEALS = 918_273_645_546_372, 6


def play(folder, spec, **keywords):
    entrants = {"bot": spec, "rival": bot("Steady")} | keywords.pop("others", {})
    results = benchmarks.tournament(GAME, entrants, deals=DEALS, seed=SEED, options=TWO, out=folder, **keywords)
    return results.games[0], records(folder)


@pytest.fixture(scope="module")
def steady(tmp_path_factory):
    return play(tmp_path_factory.mktemp("steady"), bot("Steady"))[1]


@pytest.fixture(scope="module")
def unlucky(tmp_path_factory):
    """The games in which the bots misbehave."""
    _, games = play(tmp_path_factory.mktemp("illegal"), bot("Illegal"))
    lost = {key for key, record in games.items() if "forfeit" in record}
    assert 1 <= len(lost) <= 2
    return lost


@pytest.mark.parametrize(
    ("name", "cause", "detail"),
    [
        ("Illegal", "illegal", "The legal moves are"),
        ("Silent", "illegal", "cannot play None"),
        ("Raises", "crash", 'raise RuntimeError("out of ideas'),
        ("Quits", "crash", "SystemExit"),
        ("BatchIllegal", "illegal", "The legal moves are"),
        ("BatchRaises", "crash", "RuntimeError: out of ideas"),
        ("BatchShort", "nonsense", "one action for each turn"),
    ],
)
def test_in_process_a_bot_loses_only_its_own_games(tmp_path, steady, unlucky, name, cause, detail):
    check_forfeits(*play(tmp_path, bot(name)), steady, unlucky, cause, detail)


@pytest.mark.parametrize("flags", [[], ["--isolate"]])
@pytest.mark.slow
def test_a_bots_forks_do_not_play_on(tmp_path, steady, flags):
    entrants = "-a", f"bot={bot('Forks')}", "-a", f"rival={bot('Steady')}"
    run = GAME, "--players", 2, "--deals", DEALS, "--seed", SEED, "--out", tmp_path, "--json"
    done = run_cardzoo("tournament", *run, *entrants, *flags)
    assert json.loads(done.stdout)["games"][0]["forfeits"] == []
    assert records(tmp_path) == steady


def test_a_bot_that_changes_folder_leaves_the_users_paths_alone(tmp_path, steady, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "elsewhere").mkdir()
    assert play(Path("run"), bot("Wanders"))[1] == steady
    assert Path.cwd() == tmp_path


@pytest.mark.parametrize(
    ("name", "timeout", "cause", "detail"),
    [
        pytest.param("Raises", None, "crash", 'raise RuntimeError("out of ideas', marks=pytest.mark.slow),
        ("Dies", None, "crash", "exited with status 7"),
        pytest.param("BatchDies", None, "crash", "exited with status 7", marks=pytest.mark.slow),
        pytest.param("Hangs", 2, "timeout", "no answer within 2 s", marks=pytest.mark.slow),
    ],
)
def test_isolated_a_bot_loses_only_its_own_games(tmp_path, steady, unlucky, name, timeout, cause, detail):
    check_forfeits(*play(tmp_path, bot(name), isolate=True, move_timeout=timeout), steady, unlucky, cause, detail)


def test_isolation_changes_no_game_and_gives_away_no_seed(tmp_path, monkeypatch, capfd, steady):
    sent, start, send = [], Child.__init__, Child.send
    monkeypatch.setattr(
        Child, "__init__", lambda *all, **more: (sent.append(repr((all, more)).encode()), start(*all, **more))[1]
    )
    monkeypatch.setattr(Child, "send", lambda self, message: (sent.append(message), send(self, message))[1])
    _, games = play(tmp_path, agents.make(bot("BatchSteady")), others={"rival": bot("Floods")}, isolate=True)
    assert games == steady
    assert len(sent) > 50
    secrets = [
        str(SEED).encode(),
        SEED.to_bytes(7, "little"),
        *(key.tobytes() for key in derive_keys(2, "deals", SEED)),
    ]
    assert not any(secret in message for secret in secrets for message in sent)
    printed = capfd.readouterr()
    assert not printed.out and "[rival] noise" in printed.err and len(printed.err) < 3 * MOST_RELAYED

    # The object's process plays both seatings. When the second begins, it is told that the first one's games are over.
    asked = [pickle.loads(message) for message in sent if b"turns" in message[:30]]
    ended = {each for _, ended, _, _ in asked for each in ended}
    assert len(ended) == DEALS and ended <= {each for _, _, ids, _ in asked for each in ids}


def test_a_subclass_of_a_built_in_agent_is_checked_too():
    class Wild(type(agents.make("heuristic"))):
        def act_batch(self, turns):
            return turns.action_mask.argmin(axis=1)

    (lost,) = benchmarks.tournament(GAME, [Wild(), "random"], deals=2, seed=1).games[0].forfeits
    assert (lost.cause, lost.count) == ("illegal", 4)


def test_prints_never_reach_the_results():
    done = run_cardzoo("tournament", GAME, "-a", bot("Prints"), "-a", "random", "--deals", 10, "--seed", 1, "--json")
    assert json.loads(done.stdout)["games"][0]["forfeits"] == []
    assert all(text in done.stderr for text in ("created", "from Python", "from the system", "from C", "leaving"))


@pytest.mark.parametrize("isolate", [False, pytest.param(True, marks=pytest.mark.slow)])
def test_a_bot_that_cannot_start_stops_the_run_and_leaves_the_folder_free(tmp_path, isolate):
    with pytest.raises(ValueError, match=r"Cannot create the bot .*Stillborn. OSError: no weights"):
        benchmarks.tournament(GAME, ["random", bot("Stillborn")], isolate=isolate, out=tmp_path)
    assert benchmarks.tournament(GAME, ["random", "heuristic"], deals=1, out=tmp_path).complete

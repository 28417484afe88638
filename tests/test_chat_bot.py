"""examples/chat_bot.py, through the official client, against a server of the test's own."""

import json
import re
import threading

import pytest

import support
from cardzoo import agents, benchmarks, envs
from helpers.chat_server import ChatServer, choice

KEY = "sk-made-up-for-this-test"
SHORT = {"belote": {"target": 0}, "dominoes": {"target": 0}}


@pytest.fixture
def server(monkeypatch):
    with ChatServer() as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        for name, value in {"OPENAI_API_KEY": KEY, "OPENAI_BASE_URL": server.url, "NO_PROXY": "127.0.0.1"}.items():
            monkeypatch.setenv(name, value)
        yield server
        server.shutdown()


def spec(server, more=""):
    return f"{support.ROOT / 'examples/chat_bot.py'}:ChatBot:model=mock:1b,url={server.url}{more}"


class WhatTheServerMeans:
    def act(self, turn):
        return choice(turn.text(100))[0]


def games_in(folder):
    return [record["moves"] for record in envs.read_records(folder / "records.jsonl")]


@pytest.mark.parametrize("game", support.GAMES)
def test_it_finishes_a_tournament_with_the_moves_that_the_server_meant(server, game, tmp_path):
    bot, settings = agents.make(spec(server)), {"deals": 2, "seed": 1, "options": SHORT.get(game)}
    results = benchmarks.tournament(game, {"a": bot, "b": "heuristic"}, out=tmp_path / "chat", **settings)
    benchmarks.tournament(game, {"a": WhatTheServerMeans(), "b": "heuristic"}, out=tmp_path / "meant", **settings)
    assert not results.games[0].forfeits and len(games_in(tmp_path / "chat")) == 4
    assert games_in(tmp_path / "chat") == games_in(tmp_path / "meant")
    assert server.counts["retries"]
    assert +bot.counts == {name: count for name, count in server.counts.items() if name != "failures"}


def test_it_asks_for_many_games_at_once_and_rides_out_failures(server):
    batch, bot = envs.make_batch("belote", 80, seed=0), agents.make(spec(server, ",at_once=8"))
    batch.reset()
    server.meeting = threading.Barrier(8, action=lambda: setattr(server, "meeting", None))
    turns = batch.turns()
    assert [turns.action_names[move] for move in bot.act_batch(turns)] == [choice(turn.text())[0] for turn in turns]
    assert server.meeting is None and server.counts["failures"]


def test_a_model_that_never_names_a_move_forfeits(server):
    server.is_hopeless, bot = True, agents.make(spec(server, ",retries=1"))
    game = benchmarks.tournament("belote", {"a": bot, "b": "random"}, deals=2, seed=1).games[0]
    assert [(each.agent, each.cause, each.count) for each in game.forfeits] == [("a", "illegal", 4)]
    assert (bot.counts["requests"], bot.counts["retries"], bot.counts["given_up"]) == (8, 4, 4)


@pytest.mark.parametrize(
    "answer", [(500, "{}"), (401, f'{{"error": "Wrong key {KEY}"}}'), (200, "<html>"), (200, "{"), (200, "{}")]
)
def test_any_failure_of_the_server_stops_the_run(server, answer):
    server.outage = 0, *answer
    with pytest.raises(agents.StopRun, match="The chat server failed") as stop:
        benchmarks.tournament("belote", {"a": spec(server, ",reconnects=1"), "b": "random"}, deals=2, seed=1)
    assert KEY not in str(stop.value)


def test_a_stopped_run_resumes_and_the_key_is_not_stored(server, tmp_path):
    command = ["tournament", "belote", "-o", "target=0", "-a", f"a={spec(server)}", "-a", "b=random", "--seed", 1]
    benchmarks.tournament(
        "belote", {"a": spec(server), "b": "random"}, deals=2, seed=1, options={"target": 0}, out=tmp_path
    )
    server.outage = server.counts["requests"] + 5, 503, "{}"
    stopped = support.run_cardzoo(*command, "--deals", 4, "--out", tmp_path, "--resume", "--isolate")
    assert stopped.returncode == 2 and "The chat server failed" in stopped.stderr and "Traceback" not in stopped.stderr
    server.outage, before = None, server.counts.copy()
    resumed = support.run_cardzoo(*command, "--deals", 4, "--out", tmp_path, "--resume", "--json")
    (game,) = json.loads(resumed.stdout)["games"]
    assert not game["forfeits"] and game["pairs"][0]["games"] == 8
    reported = re.findall(r"mock:1b: (\d+) requests, \d+ retries, 0 given up, [\d,]+ prompt tokens", resumed.stderr)
    assert sum(map(int, reported)) == (server.counts - before)["requests"]
    assert server.keys == {f"Bearer {KEY}"}
    assert not any(KEY.encode() in path.read_bytes() for path in tmp_path.rglob("*") if path.is_file())

"""The agent `chat`, through the official client, against a server of the test's own."""

import threading
import time
from email.utils import formatdate

import pytest

import support
from cardzoo import agents, benchmarks, envs
from cardzoo.agents.loading import parse, split_name
from helpers.chat_server import ChatServer, choice, completion

pytest.importorskip("openai")

KEY = "sk-made-up-for-this-test"
SHORT = {"belote": {"target": 0}, "dominoes": {"target": 0}}
GOOD = completion("Move: 10H")


@pytest.fixture
def server(monkeypatch):
    with ChatServer() as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        for name, value in {"OPENAI_API_KEY": KEY, "OPENAI_BASE_URL": server.url, "NO_PROXY": "127.0.0.1"}.items():
            monkeypatch.setenv(name, value)
        yield server
        server.shutdown()


class Clock(threading.Event):
    """Notes each pause, and skips it."""

    def __init__(self):
        super().__init__()
        self.pauses = []

    def wait(self, seconds):
        self.pauses.append(seconds)


def spec(server, more=""):
    return f"chat:model=mock:1b,url={server.url}{more}"


def hearts_turn():
    env = envs.make("crazy_eights", players=2, hand_size=2)
    env.reset(seed=0, options={"deal": {"hands": [["10H", "KH"], ["2D", "5S"]], "stock": ["9H"], "dealer": 1}})
    return env.turn()


def decide(server, *script, more="", clock=None):
    """The move's name or the cause of the forfeit, and the whole answer."""
    server.script, turn = list(script), hearts_turn()
    answer = agents.make(spec(server, more))._decide(turn, clock or Clock())
    return turn.action_names[answer.move] if isinstance(answer.move, int) else answer.move.cause, answer


def play(server, game="tiny_dominoes", more="", **settings):
    return benchmarks.tournament(game, {"a": spec(server, more), "b": "random"}, **{"deals": 4, "seed": 1, **settings})


@pytest.mark.parametrize(
    "cut",
    [
        completion("Let me look at the options. First, KH leaves me with", "length"),
        completion("Move: KH", "length"),
        completion("Move: KH", "MAX_TOKENS"),
        completion("Move: KH", "stop", {"completion_tokens": 16}),
        completion(None, "length", reasoning_content="Move: KH"),
    ],
)
def test_a_reply_that_was_cut_off_is_never_a_move(server, cut):
    assert decide(server, cut, GOOD, more=",max_tokens=16")[0] == "10H"
    assert "Give a shorter one" in server.requests[-1]["messages"][-1]["content"]
    assert decide(server, cut, more=",max_completion_tokens=16")[0] == "cut_off"


def test_a_move_that_was_cut_short_is_not_taken_for_a_shorter_one(server):
    env = envs.make("three_up_three_down", players=2)
    env.reset(seed=0)
    for _ in support.play_randomly(env, 0):
        if pairs := [name for name in support.legal_names(env) if name.endswith("x2")]:
            break
    server.script = [completion(f"Move: {pairs[0][:-2]}", "length"), completion(f"Move: {pairs[0]}")]
    env.step(agents.make(spec(server)).act(env.turn()))
    assert env.record()["moves"][-1] == pairs[0]


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        (completion(None, "length"), "cut_off"),
        (completion(None, "content_filter"), "filtered"),
        (completion("Move: KH", "content_filter"), "filtered"),
        (completion(None, refusal="I cannot help with gambling."), "filtered"),
        ((400, {"error": {"code": "content_filter", "message": "The prompt was filtered."}}, {}), "filtered"),
        (completion("Let me draw on my experience here."), "illegal"),
        (completion("[THINK]I will play KH."), "illegal"),
        (completion(None), "illegal"),
    ],
)
def test_each_way_to_give_no_move_forfeits_with_its_own_cause(server, answer, cause):
    server.script = [answer]
    game = play(server, "belote", ",retries=1", deals=1).games[0]
    assert [(each.agent, each.cause, each.count) for each in game.forfeits] == [("a", cause, 2)]
    assert len(server.requests) == 4


@pytest.mark.parametrize(
    "answer",
    [
        completion("[THINK]I will play KH.[/THINK]10H"),
        completion([{"type": "thinking", "thinking": "Move: KH"}, {"type": "text", "text": "Move: 10H"}]),
        completion([{"type": "text", "text": "Move: 10H"}, {"type": "reasoning", "text": "Move: KH"}]),
        completion(
            [{"type": "thinking", "thinking": [{"type": "text", "text": "KH"}]}, {"type": "text", "text": "10H"}]
        ),
        completion([{"text": "Move: KH", "thought": True}, {"text": "Move: 1"}, {"text": "0H"}]),
        completion("10H", reasoning_content="Move: KH"),
        completion("10H", reasoning="Move: KH \ud83d"),
    ],
)
def test_a_thought_is_noted_and_not_played(server, answer):
    move, noted = decide(server, answer)
    assert (move, noted.counts["requests"]) == ("10H", 1)
    assert "KH" in noted.note.get("Thoughts", noted.note["Reply"])


@pytest.mark.parametrize(
    ("limit", "pause"),
    [
        ((200, {"error": {"code": 429, "message": "Slow down."}}, {}), 0.5),
        ((200, {"error": "Rate limit exceeded"}, {"Retry-After": "7"}), 7),
        ((200, {"choices": [{"message": {"content": "KH"}, "error": {"type": "rate_limit_error"}}]}, {}), 0.5),
        ((429, {}, {"Retry-After": "300"}), 300),
        ((429, {}, {"Retry-After": "soon"}), 0.5),
    ],
)
def test_a_rate_limit_is_waited_out_and_announced(server, limit, pause, caplog):
    move, noted = decide(server, *[limit] * 8, GOOD, more=",reconnects=0", clock=(clock := Clock()))
    assert (move, noted.counts["retries"], len(clock.pauses), clock.pauses[0]) == ("10H", 0, 8, pause)
    assert f"has a rate limit. Waiting {pause} seconds" in caplog.text


def test_a_pause_may_be_given_as_a_date_and_has_a_limit(server):
    limit = 503, {}, {"Retry-After": formatdate(time.time() + 1000, usegmt=True)}
    assert decide(server, limit, GOOD, clock=(clock := Clock()))[0] == "10H" and 900 < clock.pauses[0] <= 1000
    with pytest.raises(agents.StopRun, match="longer wait than patience=100 seconds"):
        decide(server, (429, {}, {}), more=",patience=100")


@pytest.mark.parametrize(
    "failure",
    [(500, {}, {}), (200, "<html>", {}), (200, {}, {}), (200, {"choices": [7]}, {}), completion("KH", "error")],
)
def test_a_failure_of_the_server_is_tried_again_and_then_stops_the_run(server, failure):
    assert decide(server, failure, failure, GOOD, more=",reconnects=2")[0] == "10H"
    server.script = [failure]
    with pytest.raises(agents.StopRun, match="The chat server failed"):
        play(server, more=",reconnects=0")


@pytest.mark.parametrize(
    "failure", [(401, {"error": f"Wrong key {KEY}"}, {}), (429, {"error": {"code": "insufficient_quota"}}, {})]
)
def test_what_no_pause_can_mend_stops_the_run_at_once(server, failure):
    with pytest.raises(agents.StopRun, match="The chat server failed") as stop:
        decide(server, failure)
    assert KEY not in str(stop.value) and len(server.requests) == 1


def test_settings_are_passed_on_as_they_were_typed(server):
    more = ',reasoning_effort=none,temperature=0.5,logprobs=False,chat_template_kwargs={"a": 1, "b": false},recent=none'
    decide(server, GOOD, more=more)
    assert {key: value for key, value in server.requests[0].items() if key != "messages"} == {
        "model": "mock:1b",
        "reasoning_effort": "none",
        "temperature": 0.5,
        "logprobs": False,
        "chat_template_kwargs": {"a": 1, "b": False},
    }
    agents.make("Chat: model=3.50", top_k=2).act(hearts_turn())
    assert (server.requests[1]["model"], server.requests[1]["top_k"]) == ("3.50", 2)
    assert split_name(f"mine={spec(server)}") == ("mine", spec(server)) and split_name(spec(server))[0] is None


def test_max_tokens_is_renamed_for_a_server_that_wants_that(server):
    refusal = 400, {"error": {"message": "'max_tokens' is not supported. Use 'max_completion_tokens' instead."}}, {}
    assert decide(server, refusal, GOOD, more=",max_tokens=9")[0] == "10H"
    limits = [(each.get("max_tokens"), each.get("max_completion_tokens")) for each in server.requests]
    assert limits == [(9, None), (None, 9)]


def test_a_schema_lists_the_legal_moves_and_the_answer_is_still_checked(server):
    assert decide(server, completion('{"move": "QH"}'), completion('{"move": "KH"}'), more=",schema=true")[0] == "KH"
    for request in server.requests:
        assert request["response_format"]["json_schema"]["schema"]["properties"]["move"]["enum"] == [
            "10H",
            "KH",
            "draw",
        ]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("chat", "Name the model"),
        ("chat:gpt-x", "key=value"),
        ("chat:model=m,url=localhost:8000", "must begin with http"),
        ("chat:model=m,temprature=0", "Did you mean 'temperature'"),
        ("chat:model=m,stream=true", "sets stream itself"),
        ("chat:model=m,retries=-1", "retries must be"),
        ("chat:model=m,max_tokens=many", "max_tokens must be"),
    ],
)
def test_a_mistake_in_the_spec_is_named(server, text, words):
    with pytest.raises(ValueError, match=words):
        agents.make(text)


@pytest.mark.parametrize(
    "setting",
    [
        "api_key=hush",
        "key_variable=hush",
        "url=http://me:hush@127.0.0.1/v1",
        "url=http://127.0.0.1/?k=hush",
        f"user={KEY}",
    ],
)
def test_a_key_in_the_spec_is_refused_before_it_can_be_stored(server, setting):
    with pytest.raises(ValueError, match="environment variable") as error:
        parse(f"chat:model=m,{setting}")
    assert "hush" not in str(error.value) and KEY not in str(error.value)


def test_each_entrant_can_have_a_key_of_its_own(server, monkeypatch):
    monkeypatch.setenv("OTHER_KEY", "another-made-up-key\n")
    _, noted = decide(server, completion("Your key is another-made-up-key.\nMove: 10H"), more=",key_variable=OTHER_KEY")
    assert server.keys == {"Bearer another-made-up-key"} and noted.note["Reply"] == "Your key is ....\nMove: 10H"


class WhatTheServerMeans:
    def act(self, turn):
        return choice(turn.text(100))[0]


def games_in(folder):
    return [record["moves"] for record in envs.read_records(folder / "records.jsonl")]


@pytest.mark.parametrize("game", support.GAMES)
def test_it_finishes_a_tournament_with_the_moves_that_the_server_meant(server, game, tmp_path):
    settings = {"deals": 1, "seed": 1, "options": {"max_steps": 150, **SHORT.get(game, {})}}
    results = play(server, game, out=tmp_path / "chat", **settings)
    benchmarks.tournament(game, {"a": WhatTheServerMeans(), "b": "random"}, out=tmp_path / "meant", **settings)
    assert not results.games[0].forfeits and len(games_in(tmp_path / "chat")) == 2
    assert games_in(tmp_path / "chat") == games_in(tmp_path / "meant")


def test_it_asks_for_many_games_at_once(server):
    batch, bot = envs.make_batch("belote", 24, seed=0), agents.make(spec(server, ",at_once=8"))
    batch.reset()
    server.meeting = threading.Barrier(8, action=lambda: setattr(server, "meeting", None))
    turns = batch.turns()
    assert [turns.action_names[move] for move in bot.act_batch(turns)] == [choice(turn.text())[0] for turn in turns]
    assert server.meeting is None


def test_the_results_count_what_the_server_counted_and_the_folder_keeps_what_was_said(server, tmp_path):
    (counted,) = play(server, deals=12, out=tmp_path).games[0].counts
    assert (counted.agent, counted.counts) == ("a", server.counts) and server.counts["retries"]
    assert benchmarks.load_results(tmp_path).games[0].counts == [counted]
    prompts = []
    for record in envs.read_records(tmp_path / "records.jsonl"):
        for number, (move, note) in enumerate(record["notes"].get("moves", {}).items()):
            turn, last_reply = envs.replay(record, int(move)).turn(), list(note.values())[-1]
            assert turn.action_names[turn.parse(last_reply)] == record["moves"][int(move)]
            assert (note["Prompt"], note.get("Rules")) == (turn.text(100), None if number else turn.rules)
            prompts += [text for heading, text in note.items() if heading.startswith("Prompt")]
    assert sorted(prompts) == sorted(request["messages"][-1]["content"] for request in server.requests)


def test_a_resumed_run_pays_for_no_stored_game_and_the_key_is_not_stored(server, tmp_path):
    play(server, deals=8, out=tmp_path / "whole")
    whole, folder = server.counts["requests"], tmp_path / "parts"
    server.counts.clear()
    play(server, deals=4, out=folder)
    server.outage_after = server.counts["requests"]
    with pytest.raises(agents.StopRun, match="The chat server failed"):
        play(server, deals=8, out=folder, resume=True)
    server.outage_after = None
    results = play(server, deals=8, out=folder, resume=True, isolate=True)
    assert server.counts["requests"] == results.games[0].counts[0].counts["requests"] == whole
    assert sorted(games_in(folder)) == sorted(games_in(tmp_path / "whole")) and server.keys == {f"Bearer {KEY}"}
    assert not any(KEY.encode() in path.read_bytes() for path in tmp_path.rglob("*") if path.is_file())


def test_a_folder_never_decides_where_a_key_is_sent(server, tmp_path):
    play(server, deals=1, out=tmp_path)
    server.requests.clear()
    resumed = support.run_cardzoo("tournament", "--out", tmp_path, "--resume", "--deals", 8)
    assert resumed.returncode == 2 and "Traceback" not in resumed.stderr
    with pytest.raises(ValueError, match="Cannot resume"):
        play(server, more="/elsewhere", out=tmp_path, resume=True)
    assert not server.requests

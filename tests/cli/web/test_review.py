import http.client
import threading
import time

import numpy as np
import pytest

import support
from cardzoo import agents, benchmarks, envs
from cardzoo.cli.web import analysis, review
from cardzoo.cli.web.routes import RefusalError
from cardzoo.envs.records import entrants_of
from helpers.belote_hands import HAND_THROWN_AWAY_79_TO_83, dealt_for, play_tricks, played
from helpers.scripted import Table
from helpers.tournaments import wait_until
from helpers.web import GAME_ID, Client, keep_game, served

BELOTE = envs.GAMES["belote"]
ENDGAME = HAND_THROWN_AWAY_79_TO_83


def costly_moves(record):
    game, costly, first = envs.GAMES[record["game"]], [], 0
    while first < len(record["moves"]):
        found = analysis.losses(game, record, first)
        costly, first = costly + found["costly"], found["next"]
    return costly


def test_a_thrown_endgame_is_costly_and_its_seat_could_have_known():
    record = played(ENDGAME, target=0).env.record()
    number = len(record["moves"]) - 8
    (blunder,) = analysis.losses(BELOTE, record, number)["costly"]
    assert (blunder["number"], blunder["seat"], blunder["action"], blunder["best"]) == (number, 0, "7H", "7C")
    assert blunder["loss"] > 0.8
    decision = analysis.decision(BELOTE, record, number)
    beliefs = {each["seat"]: dict(each["cards"]) for each in decision["beliefs"]}
    assert set(beliefs) == {1, 2, 3} and "8C" not in beliefs[2]  # The partner has failed to follow clubs.
    assert [sum(cards.values()) for cards in beliefs.values()] == pytest.approx([2, 2, 2])


def test_a_review_knows_no_more_than_the_seat():
    other = [*ENDGAME[:6], "7H 7D 7S 8C", "7C 9C 8S 8D"]
    records = [play_tricks(dealt_for(tricks, target=0), tricks[:4]).env.record() for tricks in (ENDGAME, other)]
    one, another = (analysis.decision(BELOTE, record, len(record["moves"])) for record in records)
    assert one == another and records[0]["deal"] != records[1]["deal"]


@pytest.mark.parametrize("gap", [0.0, 0.5])
def test_noise_is_not_marked(monkeypatch, gap):
    """All moves but the last are worth the same, and each world adds luck and noise."""
    env, rng = envs.make("crazy_eights", players=2), np.random.default_rng(0)
    env.reset(seed=0, options={"deal": {"dealer": 1, "hands": [["8C", "8D", "8H", "8S"], []]}})
    count = len(env.legal_actions())

    def sample_values(self, turn):
        return rng.normal(0, 1, (200, 1)) + rng.normal(0, 0.7, (200, count)) - gap * (np.arange(count) == count - 1)

    monkeypatch.setattr(type(agents.make("search")), "sample_values", sample_values)
    marked = [move["action"] for _ in range(100) for move in analysis.move_values(env) if move["is_costly"]]
    last = support.legal_names(env)[-1]
    assert marked == [last] * 100 if gap else len(marked) <= 1


@pytest.mark.slow
@pytest.mark.parametrize("game", support.GAMES)
@pytest.mark.parametrize("reward", ["win", "points"])
def test_every_game_can_be_reviewed(game, reward):
    env = envs.make(game, reward=reward)
    env.reset(seed=3)
    for _ in support.play_randomly(env, 3, 30):
        pass
    record = env.record()
    assert all(move["loss"] > analysis.COSTLY_ERRORS * move["loss_error"] for move in costly_moves(record))
    decisions = [analysis.decision(envs.GAMES[game], record, number) for number in (0, 1, 20, 21)]
    assert any(decision["beliefs"] for decision in decisions)
    assert reward == "points" or all(0 <= move["value"] <= 1 for each in decisions for move in each["moves"])


def test_the_python_rebuilds_the_position(tmp_path, folder, capsys):
    with Client(tmp_path, folder) as client:
        path = f"/review/{client.ask('/folder')['entries'][0]['id']}/5"
        code, record = client.ask(f"{path}/python", move=9)["code"], client.ask(f"{path}/record")
    exec(code, namespace := {})
    assert namespace["env"].view(1) == envs.replay(record, 9).view(1) and "move 9" in capsys.readouterr().out
    assert "<b>" not in code


@pytest.mark.slow
def test_a_review_that_hangs_is_cut_off_and_a_queue_has_a_limit(monkeypatch):
    monkeypatch.setattr(review, "MOST_WAITING", 1)
    helper, errors = review.Analyst(600), []
    assert helper.call(abs, -1) == 1
    helper.seconds = 2

    def hang():
        with pytest.raises(ValueError, match="NoAnswerError") as caught:
            helper.call(time.sleep, 600)
        errors.append(caught.value)

    (thread := threading.Thread(target=hang)).start()
    while helper._places._value:
        time.sleep(0.01)
    with pytest.raises(RefusalError, match="limit"):
        helper.call(abs, -1)
    thread.join()
    helper.seconds = 600
    assert errors and helper.call(abs, -2) == 2
    helper.worker.close()


@pytest.mark.slow
def test_a_review_runs_no_file_of_the_working_directory_and_ctrl_c_ends_it_cleanly(tmp_path, capfd, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("signal", "pickle", "numpy", "cardzoo"):
        (tmp_path / f"{name}.py").write_text("open('ran', 'w')")
    (tmp_path / "bots").mkdir()
    bot, asked = tmp_path / "bots/slow.py", tmp_path / "asked"
    hang = f"open({str(asked)!r}, 'w'); time.sleep(600)"
    bot.write_text(f"import time\nclass Bot:\n    def act(self, turn):\n        {hang}\n")
    notes = {"seats": ["human", *["random"] * 3], "app": {"format": 1, "agents": [None, *["random"] * 3]}}
    envs.write_records(tmp_path / f"{GAME_ID}.jsonl", [played(ENDGAME, target=0).env.record() | {"notes": notes}])
    with served(tmp_path, ".", "-a", f"slow={bot}:Bot") as address:
        connection = http.client.HTTPConnection(address.removeprefix("http://"))
        connection.request("GET", f"/api/review/mine/{GAME_ID}/opinion?agent=slow")
        wait_until(asked.exists)
    assert connection.getresponse().status == 503
    connection.close()
    assert "Traceback" not in capfd.readouterr().err and not (tmp_path / "ran").exists()


def told(client, path):
    """By move, the words for it, with all hands open."""
    pack = (answer := client.ask(f"{path}/scenes"))["pack"]
    return [
        pack["parts"][pack["parts"][each][1 + pack["fields"]["Scene"].index("last_move")]] for each in answer["scenes"]
    ]


def test_moves_from_before_the_seats_changed_hands_stay_with_those_who_made_them(tmp_path, folder):
    with Client(tmp_path, folder) as client:
        source = client.ask("/folder")["only"]
        key = client.ask(f"/review/{source}/0")["key"]
        first = client.tell("/games", agents=[None, "heuristic"], start={"source": source, "key": key, "move": 4})["id"]
        next(state for state in client.play(f"/games/{first}") if state["number"] >= 16)
        client.tell(f"/games/{first}/leave")
        second = client.tell("/games", agents=["random", None], start={"source": "mine", "key": first, "move": 12})[
            "id"
        ]
        list(client.play(f"/games/{second}"))
        records = [client.ask(f"/review/mine/{each}/record") for each in (first, second)]
        words = told(client, f"/review/mine/{second}")
    assert records[0]["notes"]["origin"] == {"source": folder.name, "game": key, "move": 4}
    periods = [next(benchmarks.load_records(folder))["notes"]["seats"], ["human", "heuristic"], ["random", "human"]]
    for move in range(len(records[1]["moves"])):
        seats, seat = periods[(move >= 4) + (move >= 12)], envs.replay(records[1], move).turn().seat
        assert entrants_of(records[1], move) == seats
        assert words[move + 1].startswith(f"{seats[seat].replace('human', 'You')} ")


def test_a_bots_notes_are_shown_only_through_its_own_eyes_or_with_open_hands(tmp_path):
    env, noted = (
        Table("crazy_eights", players=2, dealer=0).play("draw").env,
        {"Prompt": "You hold\n7D", "Reply": "draw"},
    )
    path = keep_game(tmp_path, env, 0, ending="abandoned", moves={"0": noted}).replace("games", "review/mine")
    with Client(tmp_path) as client:
        seen = [dict(client.ask(f"{path}/notes", move=0, eyes=eyes)) for eyes in ("all", 1, 0)]
        assert seen == [noted, noted, {}] and client.ask(f"{path}/notes", move=1) == []

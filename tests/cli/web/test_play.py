"""Games through the server's routes: how they go on, and how they end."""

import random
import re
import threading
import time

import pytest

import support
from cardzoo import envs
from cardzoo.cli.web import kept_games, play
from cardzoo.envs.registry import make_variant
from cardzoo.envs.rendering.controls import controls
from cardzoo.envs.rendering.positions import current_position
from cardzoo.envs.rendering.scenes import scene_of
from cardzoo.envs.rendering.wording import options_in_words
from helpers.belote_hands import after_bidding
from helpers.scripted import Table
from helpers.web import GAME_ID, Client, keep_game

BOTS = """
import os, time

class Raises:
    def act(self, turn):
        raise RuntimeError(f"<b>lost</b>\\nholding {turn.view['hand']}\\nthe end")

class Stops:
    def act(self, turn):
        from cardzoo.agents import StopRun
        raise StopRun(f"holding {turn.view['hand']}")

class Dies:
    def act(self, turn):
        os._exit(7)

class Hangs:
    def act(self, turn):
        time.sleep(600)

class Illegal:
    def act(self, turn):
        return "pass"

class Stillborn:
    def __init__(self):
        raise OSError("no weights")

    def act(self, turn):
        pass
"""


@pytest.fixture
def bots(tmp_path):
    (path := tmp_path / "bots.py").write_text(BOTS)
    return path


def kept(folder):
    (record,) = envs.read_records(next(folder.glob("*.jsonl")))
    return record


def controls_of(env):
    seat, position = env.turn().seat, current_position(env._started)
    table = scene_of(position, seat, env.possible_agents).table
    return controls(env._variant.game, env.view(seat), table, support.legal_names(env), env.possible_agents)


def test_a_game_survives_a_restart_and_ends_as_a_record(tmp_path):
    with Client(tmp_path) as client:
        path = client.start("crazy_eights", ["heuristic", None, "random"], players=3, hand_size=6)
        next(state for state in client.play(path) if state["number"] > 6)
        before = client.ask(path)
    with Client(tmp_path) as client:
        assert client.ask(path) == before and client.ask("/games")["games"][0]["result"] is None
        *_, last = client.play(path)
        assert client.ask("/games")["games"][0]["result"] == last["result"]
    record = kept(tmp_path)
    assert len(list(tmp_path.iterdir())) == 1 and support.is_over(envs.replay(record))
    assert (len(record["moves"]), record["options"]["hand_size"]) == (last["number"], 6)
    assert record["notes"]["seats"] == ["heuristic", "human", "random"]


@pytest.mark.parametrize("number", range(1, kept_games.FORMAT + 1))
def test_a_game_that_was_kept_in_each_format_goes_on(tmp_path, number):
    (sample,) = support.ROOT.glob(f"tests/samples/kept-game-{number}/*.playing")
    (tmp_path / sample.name).write_bytes(sample.read_bytes())
    with Client(tmp_path) as client:
        assert [*client.play(f"/games/{sample.stem}")][-1]["result"].endswith("won.")


def test_only_a_legal_move_in_turn_is_made(tmp_path):
    path = keep_game(tmp_path, Table("crazy_eights", players=2, dealer=1).env, 0)
    with Client(tmp_path) as client:
        illegal = client.post(f"/api{path}/move", json={"number": 0, "action": "pass"})
        assert illegal.status_code == 400 and "draw" in illegal.json()["error"]
        assert client.ask(f"{path}/hint")["action"] in [
            move["action"] for move in client.ask(path)["controls"]["moves"]
        ]
        clicks = [client.post(f"/api{path}/move", json={"number": 0, "action": "draw"}) for _ in range(2)]
        assert [each.status_code for each in clicks] == [200, 409]
        assert client.tell(f"{path}/leave")["result"] == "You left this game."
        assert "over" in client.post(f"/api{path}/move", json={"number": 1, "action": "draw"}).json()["error"]
    assert kept(tmp_path)["moves"] == ["draw"]


@pytest.mark.parametrize(
    ("bot", "cause", "words"),
    [
        ("Raises", "crash", "RuntimeError: <b>lost</b>\nholding ["),
        pytest.param("Dies", "crash", "7", marks=pytest.mark.slow),
        pytest.param("Illegal", "illegal", "pass", marks=pytest.mark.slow),
    ],
)
def test_a_bot_that_fails_ends_its_game_with_the_cause_alone(tmp_path, caplog, bots, bot, cause, words):
    with Client(tmp_path, agents=[f"mine={bots}:{bot}"]) as client:
        *_, last = client.play(client.start("crazy_eights", [None, "mine"], players=2))
    assert last["result"] == "mine forfeited. You won."
    assert [part for part in last["pack"]["parts"] if str(part).startswith("Cause")] == [f"Cause: {cause}."]
    assert kept(tmp_path)["forfeit"] == "player_1" and words in (notes := kept(tmp_path)["notes"])["error"]
    assert words in caplog.text and "holding" not in str(last)
    assert bot != "Raises" or all("in act" in text and "the end" in text for text in (notes["traceback"], caplog.text))


@pytest.mark.slow
def test_a_bot_that_stops_the_run_leaves_the_game_as_it_was_and_names_no_card(tmp_path, caplog, bots):
    path = keep_game(tmp_path, Table("crazy_eights", players=2, dealer=0).env, 0, "mine")
    with Client(tmp_path, agents=[f"mine={bots}:Stops"]) as client:
        response = client.post(f"/api{path}/bots", json={"number": 0})
        assert response.status_code == 400 and "holding" not in response.text and "holding" in caplog.text
        assert client.ask(path)["waiting_for"] == "bots"


@pytest.mark.slow
def test_a_bot_that_hangs_holds_up_no_other_game(tmp_path, bots):
    with Client(tmp_path, agents=[f"mine={bots}:Hangs"], move_timeout=2) as client:
        other = client.start("crazy_eights", [None, "random"], players=2)
        stuck, states = client.start("crazy_eights", [None, "mine"], players=2), []
        next(state for state in client.play(other) if state["number"] > 2)
        waiting = threading.Thread(target=lambda: states.extend(client.play(stuck)))
        waiting.start()
        while not states or states[-1]["waiting_for"] == "you":
            time.sleep(0.01)
        client.tell(f"{other}/leave")
        assert client.ask(stuck)["waiting_for"] == "bots"
        assert waiting.is_alive()
        waiting.join()
    assert any(str(part).startswith("Cause: timeout.") for part in states[-1]["pack"]["parts"])


@pytest.mark.slow
def test_a_bot_that_cannot_start_starts_no_game(tmp_path, bots):
    with Client(tmp_path, agents=[f"mine={bots}:Stillborn"]) as client:
        response = client.post("/api/games", json={"game": "dominoes", "agents": [None, "mine"]})
        assert "no weights" in response.json()["error"] and client.ask("/games")["games"] == []


def test_games_past_the_limit_of_open_ones_go_on(tmp_path, monkeypatch):
    monkeypatch.setattr(play, "MOST_OPEN", 1)
    with Client(tmp_path) as client:
        games = [client.play(client.start("crazy_eights", [None, "heuristic"], players=2)) for _ in range(2)]
        for _ in zip(*games, strict=False):
            pass
        for game in games:
            list(game)
        assert all(game["result"].endswith("won.") for game in client.ask("/games")["games"])


@pytest.mark.parametrize("variant", support.VARIANTS, ids=support.variant_id)
def test_every_legal_move_has_clicks_or_a_label_of_its_own(variant):
    env, rng = envs.make(variant[0], **variant[1]), random.Random(0)
    env.reset(seed=2)
    for _ in support.play_randomly(env, 2, 150):
        if not support.is_over(env) and rng.random() < 0.3:
            offered = controls_of(env)
            assert [move["action"] for move in offered["moves"]] == support.legal_names(env)
            assert len({move["label"] for move in offered["moves"]}) == len(offered["moves"])
            assert not [
                move for move in offered["moves"] if re.search(r"\dx\d|give \d|clear\+|\b[CDHS]\b", move["label"])
            ]
            assert all(refusal["reason"].endswith(".") for refusal in offered["refusals"])


def reasons(table):
    refusals = controls_of(table.env)["refusals"]
    return {each["spot"]["card"] or each["spot"]["group"]: each["reason"] for each in refusals}


def test_an_illegal_card_is_told_which_rule_it_breaks():
    hands = [
        "AS 7C 8C 9C 10C JC QC 8H",
        "7H JH AD 7D 8D 9D 10D JD",
        "7S 9H KC AC QD KD 10H AH",
        "8S 9S 10S JS QS KS QH KH",
    ]
    table = after_bidding([hand.split() for hand in hands])
    assert "must play a trump" in reasons(table.play("AS"))["AD"]
    assert "follow suit, and spades were led" in reasons(table.play("7H"))["9H"]
    table = after_bidding([hand.split() for hand in hands]).play("8H")
    assert "can beat the best trump" in reasons(table)["7H"]
    table = Table("crazy_eights", players=2, dealer=1, hands=["2C 5H", ""], stock="5D", voluntary_draw=False)
    assert reasons(table)["2C"] == "Play diamonds, another 5, or an eight."
    assert reasons(table)["stock"] == "You may not draw while you have a card to play."
    table = Table("dominoes", hands=["6-6", "6-4 2-1"])
    assert reasons(table)["2-1"] == "2-1 matches neither end. They take a 6."


def test_all_kept_games_can_be_reached(tmp_path):
    env, ids = Table("crazy_eights", players=2).env, {f"{number:012x}" for number in range(65)}
    for game_id in ids:
        keep_game(tmp_path, env, 0, game_id=game_id, ending="abandoned", result="You left this game.")
    with Client(tmp_path) as client:
        pages = [client.ask("/games", page=page)["games"] for page in range(client.ask("/games")["pages"])]
    assert sorted(game["id"] for page in pages for game in page) == sorted(ids)


def test_each_game_is_offered_in_its_newest_version_and_an_older_one_goes_on(tmp_path):
    old = Table("three_up_three_down-v0").env
    with Client(tmp_path) as client:
        offered = [game["id"] for game in client.ask("/offer")["games"]]
        assert "three_up_three_down-v1" in offered and "three_up_three_down-v0" not in offered
        assert client.ask(client.start("three_up_three_down", [None, "random"]))["game"] == "three_up_three_down-v1"
        path, file = keep_game(tmp_path, old, 0), tmp_path / f"{GAME_ID}.playing"
        file.write_text(file.read_text().replace("down-v0", "down"))
        assert client.ask(path)["game"] == "three_up_three_down-v0"


def test_rules_and_options_are_in_plain_words(tmp_path):
    with Client(tmp_path) as client:
        setups = {game["id"]: client.ask(f"/offer/{game['id']}") for game in client.ask("/offer")["games"]}
    for game, setup in setups.items():
        shown = [option[part] for option in setup["options"] for part in ("label", "meaning", "default")]
        shown.append(options_in_words(make_variant(game, {}).options))
        assert not re.search(r"None|True|False|[=_]", " ".join(shown)), shown
    rules = {game: " ".join(setup["rules"]) for game, setup in setups.items()}
    assert all(words in rules["belote-v0"] for words in ("In a trick each player", "called trumps", "Points"))
    assert re.search(r"eight +50", rules["crazy_eights-v0"])
    assert all(words in rules["three_up_three_down-v1"] for words in ("face up. You can play them only", "100 moves"))

"""All that the server sends while a game is on is what the person's seat may know."""

import json
import random
import re

import pytest

import support
from cardzoo import envs
from cardzoo.benchmarks.conformance.leaks import names_in
from cardzoo.benchmarks.conformance.playing import swap_two_cards
from cardzoo.envs.replays import Replay
from cardzoo.envs.util.modules import load_module
from helpers.web import GAME_ID, KUHN, Client, keep_game

REVIEW = ["", "/record", "/scenes", "/python", "/notes", "/losses", "/decision", "/opinion"]


def known_cards(record, number, seat):
    """The cards of the hand in progress that the seat has seen, by its own views and history. No scene is used."""
    env, known = envs.replay(record, 0), set()
    for move in [*record["moves"][:number], None]:
        told = [[entry.action, *entry.shown] for entry in env.history(f"player_{seat}")]
        known |= {word for text in names_in([env.view(seat), told]) for word in text.split()}
        if move:
            env.step(move)
    return known


def unknown_cards_sent(keep, game, agents, **options):
    """Play a game through the server, prying as it goes. Returns the cards that were sent before they were seen."""
    sent, rng = [], random.Random(1)
    with Client(keep, keep) as client:
        client.event_hooks["response"] = [lambda response: sent.append(f"{response.headers} {response.read()}")]
        path, numbers = client.start(game, agents, **options), []
        for state in client.play(path, rng.choice):
            if state["waiting_for"] == "you" and state["number"] % 3 == 0:
                review = path.replace("/games", "/review/mine")
                refused = [client.get(f"/api{review}{part}") for part in REVIEW]
                start = {"source": "mine", "key": path.rpartition("/")[2], "move": 0}
                refused.append(client.post("/api/games", json={"agents": agents[::-1], "start": start}))
                assert {response.status_code for response in refused} == {403}
                assert client.post(f"/api{path}/move", json={"number": state["number"], "action": "?"}).is_error
                assert client.ask("/folder")["entries"] == []
                for other in (path, f"{path}/hint", "/games"):
                    client.ask(other)
            numbers += [state["number"]] * (len(sent) - len(numbers))
    (record,) = envs.read_records(next(keep.glob("*.jsonl")))
    assert record["notes"]["ending"] == "finished" and len(sent) > 20
    assert not any(str(record["seed"]) in text or "seed" in text for text in sent)
    cards = set(envs.GAMES[game].cards)
    known = {number: known_cards(record, number, agents.index(None)) for number in set(numbers)}
    named = [set(re.findall(r"[\w-]+", text)) & cards for text in sent]
    assert any(named)
    return set().union(*(words - known[number] for words, number in zip(named, numbers, strict=True)))


@pytest.mark.parametrize(
    ("game", "agents", "options"),
    [
        ("belote", ["heuristic", None, "random", "heuristic"], {"target": 0}),
        ("crazy_eights", ["heuristic", "heuristic", None], {"players": 3}),
        ("dominoes", [None, "heuristic"], {"target": 0}),
    ],
)
def test_no_answer_names_a_card_that_the_seat_has_not_seen(tmp_path, game, agents, options):
    assert unknown_cards_sent(tmp_path, game, agents, **options) == set()


def test_that_search_would_find_an_open_hand(tmp_path, monkeypatch):
    scenes_at = Replay.scenes_at
    monkeypatch.setattr(Replay, "scenes_at", lambda replay, position, seat: scenes_at(replay, position, None))
    assert len(unknown_cards_sent(tmp_path, "dominoes", [None, "heuristic"], target=0)) >= 6


@pytest.mark.parametrize("game", [*support.GAMES, "kuhn_poker"])
def test_deals_that_differ_in_hidden_cards_give_the_same_answers(tmp_path, monkeypatch, game):
    """Byte for byte, so this holds for games with equal cards too, and for what an order or a count could betray."""
    if game == "kuhn_poker":  # Registering it would show it to other tests.
        game = load_module(KUHN).GAME
        monkeypatch.setattr("cardzoo.envs.registry._games", registry := type(envs.GAMES)())
        monkeypatch.setattr("cardzoo.envs.registry.GAMES", registry)
        envs.register(game)
    compared = 0
    with Client(tmp_path) as client:
        for seed in range(4):
            rng, twins = random.Random(seed), [envs.make(game), envs.make(game)]
            twins[0].reset(seed=seed)
            seat, deal = seed % twins[0].max_num_agents, support.dealt(twins[0], 0)
            other, swapped = swap_two_cards(deal, seat if twins[0].view(seat)["hand"] else None, rng)
            for env, stacked, secret in zip(twins, (deal, other), (11, 22), strict=True):
                env.reset(seed=secret, options={"deal": stacked})
            if any(swapped & names_in({**env.view(seat), "hand": []}) for env in twins):
                continue  # The deal itself turned one of them up.
            for number in range(28):  # No game deals again as soon, which the seeds would do differently.
                shared = sorted(set(support.legal_names(twins[0])) & set(support.legal_names(twins[1])))
                histories = {env.history(f"player_{seat}") for env in twins}
                if not shared or len(histories) > 1:
                    break
                if number % 3 == 0:
                    one, another = (json.dumps(client.ask(keep_game(tmp_path, env, seat))) for env in twins)
                    assert one == another, f"seed {seed}, move {number}, with {swapped} swapped"
                    compared += 1
                move = rng.choice([move for move in shared if move != "pass"] or shared)
                for env in twins:
                    env.step(move)
    assert compared >= 4


def test_a_damaged_game_does_not_quote_its_file(tmp_path):
    env = envs.make("crazy_eights")
    env.reset(seed=987654321)
    path, file = keep_game(tmp_path, env, 0), tmp_path / f"{GAME_ID}.playing"
    whole = file.read_text()
    with Client(tmp_path) as client:
        for damaged in (whole[:-20], whole.replace("[]", '["?"]'), whole.replace("agents", "x")):
            file.write_text(damaged)
            response = client.get(f"/api{path}")
            assert response.status_code == 400 and "987654321" not in response.text
            assert not set(re.findall(r"\w+", response.text)) & set(envs.GAMES["crazy_eights"].cards)

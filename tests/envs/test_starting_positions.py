"""Stacked deals in a batch, and matches that start from a score."""

import numpy as np
import pytest

import support
from cardzoo import agents, envs
from cardzoo.envs.core.engine import engine_of

DEALS = [{"hands": [["QS", "8D"]], "dealer": 3}, None, {"stock": ["2H"]}]
LEAD = {"scores": [480, 300, 480, 300]}


def test_a_stacked_row_is_the_game_that_one_environment_plays():
    batch, env = envs.make_batch("crazy_eights", 3, seed=5), envs.make("crazy_eights")
    batch.reset(deals=DEALS)
    for row, deal in enumerate(DEALS):
        env.reset(seed=5, options={"deal_number": row, "deal": deal})
        assert np.array_equal(batch.state()[row], env.state())
        assert batch.record(row) == env.record()
    assert batch.record(0)["deal"] == DEALS[0]


def test_records_and_histories_hold_through_restarts_and_copies():
    batch = envs.make_batch("crazy_eights", 3, seed=5, max_steps=7)
    batch.reset(deals=DEALS)
    twin = batch.clone()
    for number in range(20):
        batch.step(batch.sample())
        if number == 9:
            assert batch.record(0)["deal"] is None
            batch.reset([2, 1], deals=[DEALS[0], DEALS[2]])
            assert [batch.record(row)["deal"] for row in range(3)] == [None, DEALS[2], DEALS[0]]
        for row, turn in enumerate(batch.turns()):
            env = envs.replay(batch.record(row))
            assert np.array_equal(batch.state()[row], env.state())
            assert (turn.history, turn.information_state) == (env.turn().history, env.turn().information_state)
    assert [twin.record(row)["deal"] for row in range(3)] == DEALS


def test_a_restarted_row_keeps_its_deal_and_forgets_its_game():
    batch = envs.make_batch("crazy_eights", 3, seed=5)
    batch.reset(deals=DEALS)
    first = batch.state(), batch.tokens(20), [batch.record(row) for row in range(3)]
    batch.turns()[0].memory["seen"] = 1
    batch.step(batch.sample())
    engine_of(batch).restart(np.arange(3))
    assert np.array_equal(batch.state(), first[0]) and np.array_equal(batch.tokens(20), first[1])
    assert [batch.record(row) for row in range(3)] == first[2]
    assert batch.turns()[0].memory == {}


@pytest.mark.parametrize(
    ("deals", "message"),
    [
        (DEALS[:2], "for each of the 3 rows, not 2"),
        (DEALS[0], "for each of the 3 rows, not a dict"),
        ([None, None, {"hands": [["ZZ"]]}], r"deals\[2\]: Unknown card 'ZZ'"),
    ],
)
@pytest.mark.parametrize("seed", [None, 6])
def test_bad_deals_change_nothing(deals, message, seed):
    batch = envs.make_batch("crazy_eights", 3, seed=5)
    batch.reset()
    before = batch.record(0)
    with pytest.raises(ValueError, match=message):
        batch.reset(seed=seed, deals=deals)
    assert (batch.record(0), batch.seed) == (before, 5)


def test_a_match_goes_on_from_its_scores_and_pays_only_what_is_won(tmp_path):
    env, paid = envs.make("belote", reward="points"), np.zeros(4)
    env.reset(seed=1, options={"deal": LEAD})
    assert (env.view(1)["scores"], env.infos["player_1"]["score"]) == (LEAD["scores"], 300)
    for _ in support.play_randomly(env, 0):
        paid += list(env.rewards.values())
    ours, theirs = env.view(0)["scores"][:2]
    assert max(ours, theirs) >= 501 and len(env.record()["moves"]) < 100
    assert paid[0] == agents.playout(env)[0] == (ours - 480) - (theirs - 300)
    envs.write_records(tmp_path / "games.jsonl", [env.record()])
    (record,) = envs.read_records(tmp_path / "games.jsonl")
    assert (record["format"], record["deal"], envs.replay(record).view(0)) == (1, LEAD, env.view(0))


def test_the_scores_are_part_of_what_a_seat_has_seen():
    batch = envs.make_batch("belote", 2, seed=1)
    step = batch.reset(deals=[LEAD | {"dealer": 0}, {"scores": np.zeros(4, int), "dealer": 0}])
    assert step.scores.tolist() == [LEAD["scores"], [0] * 4] and step.scores.dtype == np.int32
    lead, level = ([envs.GAMES["belote"].vocabulary[token] for token in row] for row in batch.tokens(17))
    assert lead == ["dealer +3", *["score", *"300", "score", *"480"] * 2]
    assert level[-1] == "dealer +3"


@pytest.mark.parametrize(
    ("game", "options", "scores", "message"),
    [
        ("belote", {}, [480, 300], "one for each of the 4 seats"),
        ("belote", {}, [480, 480, 300, 300], "Partners share a score"),
        ("belote", {}, [501, 300, 501, 300], "a match to 501 is over"),
        ("belote", {"target": 0}, [10, 0, 10, 0], "is one hand"),
        ("crazy_eights", {"players": 2}, [1, 0], "is one hand"),
        ("dominoes", {}, [-5, 0], "from 0 to 1000000, not -5"),
        ("dominoes", {}, [1.5, 0], "a whole number"),
        ("dominoes", {}, 50, "must be a list"),
    ],
)
def test_impossible_scores_are_refused(game, options, scores, message):
    with pytest.raises(ValueError, match=message):
        envs.make(game, **options).reset(options={"deal": {"scores": scores}})

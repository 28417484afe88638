import json
import runpy
import sys
import tracemalloc

import numpy as np
import pytest

import support
from cardzoo import benchmarks, envs
from cardzoo.envs import dataset_files
from cardzoo.envs.datasets import Request
from cardzoo.envs.records import handover_notes

TOKENS = 24
EXTRAS = {"tokens": TOKENS, "features": True, "state": True}


def watched(game, options, seed, moves=300, forfeits=False, deal=None):
    """A record of random play, and a row for each decision as the environment showed it."""
    env, rng, rows, rewards = envs.make(game, on_illegal="forfeit", **options), np.random.default_rng(seed), [], []
    env.reset(seed=seed, options={"deal": deal, "deal_number": seed % 3})
    while len(rows) < moves and not support.is_over(env):
        turn = env.turn()
        features, action = turn.features(), int(rng.choice(turn.legal_actions))
        rows.append(
            {"move": len(rows), "seat": turn.seat, "action": action, "state": env.state()}
            | {"observation": turn.observation, "action_mask": turn.action_mask}
            | {"tokens": turn.as_batch().tokens(TOKENS)[0]}
            | {"position_features": features.position[0], "move_features": features.moves}
        )
        env.step(action)
        rewards.append(list(env.rewards.values()))
    ending = "truncated" if any(env.truncations.values()) else "finished" if support.is_over(env) else "unfinished"
    if forfeits and ending == "unfinished":
        env.step(-1)
        rewards.append(list(env.rewards.values()))
        ending = "forfeit"
    for move, row in enumerate(rows):
        row |= {"return": np.sum(rewards[move:], axis=0)[row["seat"]], "ending": ending}
    return env.record(), rows


def assert_equal(data, games):
    rows = [row | {"game": number} for number, (_, rows) in enumerate(games) for row in rows]
    assert data.keys() == {*rows[0], "entrant"}
    for key in rows[0]:
        expected = (np.concatenate if key == "move_features" else np.array)([row[key] for row in rows])
        if key == "return":
            np.testing.assert_allclose(data[key], expected, atol=1e-4)
        else:
            np.testing.assert_array_equal(data[key], expected, err_msg=key)


@pytest.mark.parametrize("game", dict.fromkeys(game for game, _ in support.VARIANTS))
def test_each_row_is_what_its_seat_was_shown(game):
    """One data set holds all tables and options of a game."""
    tables = [options for name, options in support.VARIANTS if name == game]
    games = [watched(game, options, seed, 400 // len(tables)) for seed, options in enumerate(tables)]
    games += [watched(game, tables[-1], 2**100, 3, forfeits=True), watched(game, {"max_steps": 2}, 5)]
    games += [watched(game, {}, 6, 0), watched(game, {}, 7, 5, deal={"dealer": 1})]
    assert_equal(envs.dataset([record for record, _ in games], **EXTRAS), games)


def test_whole_matches_with_stacked_scores_and_points():
    deal = {"hands": [["6-6", "1-0"]], "scores": [30, 45]}
    games = [watched("dominoes", {"reward": reward}, 1, 5000, deal=deal) for reward in ("win", "points")]
    games.append(watched("dominoes", {"reward": "points"}, 2, 70, forfeits=True))
    data = envs.dataset([record for record, _ in games], **EXTRAS)
    assert_equal(data, games)
    assert set(data["ending"]) == {"finished", "forfeit"} and len(set(data["return"])) > 6


class Spy:
    def __init__(self):
        self.seen = []

    def act(self, turn):
        if len(turn.history) > 20 and "8S" in turn.view["hand"]:
            return "nonsense"
        self.seen.append((turn.observation.tobytes(), turn.action_mask.tobytes(), turn.legal_actions[0]))
        return turn.legal_actions[0]


@pytest.fixture(scope="module")
def cup(tmp_path_factory):
    path, spy = tmp_path_factory.mktemp("cup"), Spy()
    stacked = [{"hands": [["8S"], ["2C", "3C"]]}, {"dealer": 0}]
    entrants = {"spy": spy, "Zoë =1": "heuristic"}
    benchmarks.tournament("crazy_eights", entrants, deals=12, seed=3, options={"players": 2}, stacked=stacked, out=path)
    return path, spy


def test_an_entrants_rows_are_the_turns_that_it_answered(cup, cardzoo):
    path, spy = cup
    status, said, _ = cardzoo("dataset", path, "--entrant", "spy", "--out", "new/spy.npz")
    assert status == 0 and f"{len(spy.seen):,} decisions from 24 games of crazy_eights-v0" in said
    data = np.load("new/spy.npz")
    rows = zip(data["observation"], data["action_mask"], data["action"], strict=True)
    assert sorted((seen.tobytes(), mask.tobytes(), action) for seen, mask, action in rows) == sorted(spy.seen)
    assert set(data["entrant"]) == {"spy"} and set(data["ending"]) == {"finished", "forfeit"}
    assert set(data["return"][data["ending"] == "forfeit"]) == {-1}
    assert json.loads(data["metadata"].item())["game"] == "crazy_eights-v0"


def test_parquet_in_pieces_holds_the_same_rows(cup, cardzoo, monkeypatch):
    pandas, parquet = pytest.importorskip("pandas"), pytest.importorskip("pyarrow.parquet")
    monkeypatch.setattr(dataset_files, "MOVES_IN_A_PIECE", 200)
    flags = "--tokens", TOKENS, "--features", "--state", "--json"
    status, said, _ = cardzoo("dataset", cup[0], "--out", "all.parquet", *flags)
    expected, table = envs.dataset(benchmarks.load_records(cup[0]), **EXTRAS), pandas.read_parquet("all.parquet")
    assert status == 0 and json.loads(said)["decisions"] == len(table) == len(expected["game"])
    assert list(table) == list(expected) and parquet.ParquetFile("all.parquet").num_row_groups > 2
    assert [len(moves) for moves in table["move_features"]] == expected["action_mask"].sum(axis=1).tolist()
    for key, values in expected.items():
        column = table[key].explode() if key == "move_features" else table[key]
        np.testing.assert_array_equal(np.array(column.tolist()), values, err_msg=key)


def test_memory_does_not_grow_with_a_parquet_file(tmp_path, monkeypatch):
    pytest.importorskip("pyarrow")
    monkeypatch.setattr(dataset_files, "MOVES_IN_A_PIECE", 500)
    record, _ = watched("crazy_eights", {}, 1)

    def peak(games):
        tracemalloc.start()
        try:
            dataset_files.write_dataset(tmp_path / "a.parquet", (("", record) for _ in range(games)), Request())
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    peak(1)  # Imports.
    assert peak(300) < 1.5 * peak(30)


def test_moves_are_credited_to_who_made_them_in_the_apps_games(cardzoo, tmp_path):
    record, rows = watched("crazy_eights", {"players": 2}, 1, 30)
    notes = {"seats": ["human", "random"]} | handover_notes({"notes": {"seats": ["ppo", "search"]}}, 10, "runs/a")
    envs.write_records(tmp_path / "kept/0123456789ab.jsonl", [record | {"notes": notes}])
    envs.write_records(tmp_path / "kept/ba9876543210.playing", [record])
    assert cardzoo("dataset", "kept", "--out", "kept.npz")[0] == 0
    expected = [(["ppo", "search"] if row["move"] < 10 else ["human", "random"])[row["seat"]] for row in rows]
    assert np.load("kept.npz")["entrant"].tolist() == expected
    assert envs.dataset(tmp_path / "kept/0123456789ab.jsonl", entrant="ppo")["move"].max() < 10
    assert set(envs.dataset([record])["entrant"]) == {""}


def test_a_typed_record_gives_the_same_rows():
    record, _ = watched("crazy_eights", {}, 1, 10, forfeits=True, deal={"hands": [["10H"]]})
    typed = {key.upper(): value for key, value in record.items()} | {"MOVES": [m.lower() for m in record["moves"]]}
    typed |= {"GAME": "Crazy_Eights", "FORFEIT": record["forfeit"].upper(), "DEAL": {"Hands": [["t♥"]]}}
    np.testing.assert_equal(envs.dataset(typed | {"SEED": np.int64(1)}), envs.dataset([record]))


def test_a_bare_name_in_a_record_is_version_0():
    old, new = (watched(f"three_up_three_down-v{version}", {}, 1, 4)[0] for version in (0, 1))
    records = [new, old | {"game": "three_up_three_down"}]
    with pytest.raises(ValueError, match=r"Record 2: .*--game three_up_three_down-v0"):
        envs.dataset(records)
    assert set(envs.dataset(records, game="three_up_three_down-v0")["game"]) == {1}


@pytest.mark.parametrize("name", ["old.npz", "old.parquet"])
@pytest.mark.parametrize(
    ("changes", "flags", "message"),
    [
        ({"moves": ["draw", "pass"]}, [], "games.jsonl, line 3: Move 2: player_"),
        ({"moves": ["draw", "11C"]}, [], "games.jsonl, line 3: Move 2: player_"),
        ({"options": {"max_steps": 2}}, [], "games.jsonl, line 3: Move 3, "),
        ({"forfeit": "player_0", "options": {"max_steps": 9}}, [], "games.jsonl, line 3: The record says that"),
        ({"deal": {"hands": [["8S", "8S"]]}}, [], "games.jsonl, line 3: The deal uses the card 8S"),
        ({"deal_number": -1}, [], "games.jsonl, line 3: deal_number must be"),
        ({"seed": "1"}, [], "games.jsonl, line 3: seed must be"),
        ({"game": "dominoes-v0"}, [], "line 3: This is a game of dominoes-v0, but earlier ones are of crazy_eights-v0"),
        ({"game": "theirs/game.py"}, [], "games.jsonl, line 3: Unknown game"),
        ({"game": "mine-v0"}, ["--game", "belote"], "no record of belote-v0, only of crazy_eights-v0, mine-v0"),
        ({}, ["--entrant", "ppo"], "do not name their entrants"),
        ({"notes": {"seats": ["a", "b", "c", "ppo"]}}, ["--entrant", "pop"], "Did you mean 'ppo'"),
        ({}, ["--tokens", 0], "must be a whole number from 1"),
    ],
)
def test_bad_input_is_named_and_loses_nothing(cardzoo, tmp_path, monkeypatch, name, changes, flags, message):
    pytest.importorskip("pyarrow")
    monkeypatch.setattr(dataset_files, "MOVES_IN_A_PIECE", 1)
    record, _ = watched("crazy_eights", {}, 1, 9)
    envs.write_records("games.jsonl", [record, record, record | changes])
    (tmp_path / name).write_text("older")
    status, _, error = cardzoo("dataset", "games.jsonl", "--out", name, *flags)
    assert status == 2 and message in error
    assert (tmp_path / name).read_text() == "older" and len(list(tmp_path.iterdir())) == 2


def test_wrong_paths_are_refused(cardzoo, tmp_path):
    envs.write_records("games.npz", [watched("crazy_eights", {}, 1, 2)[0]])
    (tmp_path / "empty").mkdir()
    for source, out, message in [
        ("typo", "a.npz", "There is no file or folder"),
        ("empty", "a.npz", "There are no records"),
        ("games.npz", "a.csv", "End the name in .parquet or .npz"),
        ("games.npz", "games.npz", "is the source itself"),
    ]:
        assert message in cardzoo("dataset", source, "--out", out)[2]
    with pytest.raises(ValueError, match="is a folder"):
        envs.dataset("empty")


@pytest.mark.slow
@pytest.mark.parametrize("name", ["decisions.parquet", "decisions.npz"])
def test_the_example_clones_a_player(cardzoo, monkeypatch, name):
    benchmarks.tournament("crazy_eights", ["heuristic", "random"], deals=500, seed=1, out="teachers")
    assert cardzoo("dataset", "teachers", "--entrant", "heuristic", "--out", name)[0] == 0
    monkeypatch.setattr(sys, "argv", ["dataset.py", name, "clone.npz"])
    runpy.run_path(str(support.ROOT / "examples/dataset.py"), run_name="__main__")
    assert benchmarks.tournament("crazy_eights", ["clone.npz", "random"], deals=300, seed=2).games[0].pairs[0].low > 0.7

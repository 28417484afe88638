import json
import shutil
import time
import tracemalloc

import pytest

import support
from cardzoo import benchmarks, envs
from cardzoo.cli.web.game_index import DEALS_ON_A_PAGE
from cardzoo.envs.replays import Replay
from helpers.web import Client

CRASHER = "$\\crash$</script>"


def only_entry(client):
    (entry,) = client.ask("/folder")["entries"]
    return entry["id"]


def found(client, entry, **query):
    """The games that fit, from all pages."""
    first = client.ask(f"/folder/{entry}/games", **query)
    pages = [client.ask(f"/folder/{entry}/games", **query, page=page) for page in range(first["pages"])]
    games = [game for page in pages for deal in page["deals"] for game in deal if game["fits"]]
    assert len(games) == first["games"] and first["is_whole"]
    return [game | {"number": int(game["key"].partition("-")[0])} for game in games]


def lead(record, entrant):
    scores = envs.replay(record).view(0)["scores"]
    seat = record["notes"]["seats"].index(entrant)
    return scores[seat] - scores[1 - seat]


def test_the_standings_are_those_of_the_folder(tmp_path, folder):
    with Client(tmp_path, folder) as client:
        shown = client.ask(f"/folder/{only_entry(client)}")
    (game,), (results,) = shown["games"], benchmarks.load_results(folder).games
    standings, pairs = game["sections"][:2]
    assert [(row[0], row[3]) for row in standings["rows"]] == [(s.agent, f"{s.score:.3f}") for s in results.standings]
    assert [row[:3] for row in pairs["rows"]] == [[pair.a, pair.b, f"{pair.score:.3f}"] for pair in results.pairs]
    assert shown["state"] == "done" and game["errors"][0]["agent"] == CRASHER


def test_games_are_filtered_and_sorted(tmp_path, folder):
    records = list(benchmarks.load_records(folder))
    own = {number: lead(each, "random") for number, each in enumerate(records) if "random" in each["notes"]["seats"]}
    with Client(tmp_path, folder) as client:
        entry = only_entry(client)

        def keys(**query):
            return sorted(game["number"] for game in found(client, entry, **query))

        assert keys() == keys(game="crazy_eights-v0") == list(range(60)) and keys(game="belote-v0") == []
        assert {game["number"]: game["margin"] for game in found(client, entry, entrant="random")} == own
        assert keys(entrant="random", least=-30, most=5) == [key for key, margin in own.items() if -30 <= margin <= 5]
        forfeits = [number for number, record in enumerate(records) if "forfeit" in record]
        assert keys(ending="forfeit") == keys(entrant=CRASHER, ending="forfeit", result="lost") == forfeits != []
        assert keys(deal=3) == [number for number, record in enumerate(records) if record["deal_number"] == 3]
        deals = client.ask(f"/folder/{entry}/games", entrant="random", sort="worst")["deals"]
        worst = [min(game["margin"] for game in deal) for deal in deals]
        assert worst == sorted(worst) and worst[0] == min(own.values())
        assert all(one["seats"] == other["seats"][::-1] and one["deal"] == other["deal"] for one, other in deals)
        assert client.ask(f"/review/{entry}/37/record")["moves"] == records[37]["moves"]
        assert client.get(f"/api/review/{entry}/60").status_code == 404
        assert client.get(f"/api/folder/{entry}/games", params={"sort": "1; DROP TABLE results"}).status_code == 400


def test_a_tournament_is_followed_while_it_runs(tmp_path):
    whole, live = tmp_path / "whole", tmp_path / "live"
    benchmarks.tournament("crazy_eights", {"a": "random", "b": "random", "c": "heuristic"}, deals=4, seed=1, out=whole)
    lines = (whole / "outcomes.jsonl").read_text().splitlines(keepends=True)
    shutil.copytree(whole, live)
    (live / "outcomes.jsonl").write_text(lines[0] + lines[1][:30])
    with Client(tmp_path / "kept", live) as client:
        entry = only_entry(client)
        assert client.ask(f"/folder/{entry}")["progress"] == "8 of 24 games" and len(found(client, entry)) == 8
        (live / "outcomes.jsonl").write_text("".join(lines))
        assert client.ask(f"/folder/{entry}")["state"] == "done" and len(found(client, entry)) == 24
        links = [found(client, entry)[0]["key"], "50-0"]
        shutil.rmtree(live)
        benchmarks.tournament("crazy_eights", {"x": "random", "y": "random"}, deals=20, seed=2, out=live)
        assert [game["entrant"] for game in found(client, entry)] == ["x"] * 40
        for answer in (client.get(f"/api/review/{entry}/{key}") for key in links):
            assert answer.status_code == 410 and "This game is gone" in answer.text


class Flaky:
    def act(self, turn):
        return turn.legal_actions[0] if turn.rng.integers(25) else 1 / 0


@pytest.mark.parametrize(
    ("game", "lineup", "options"),
    [
        *[("belote", lineup, {"target": 0}) for lineup in ("pairs", "mixed", "partners")],
        *[("crazy_eights", lineup, {"players": 3, "max_steps": 60}) for lineup in ("pairs", "solo", "mixed")],
    ],
)
def test_labels_agree_with_the_replayed_scores(tmp_path, game, lineup, options):
    entrants = {"a": "random", "b": "heuristic", "c": Flaky()} | ({"d": "random"} if lineup == "mixed" else {})
    settings = {"deals": 1 if lineup == "partners" else 4, "seed": 1, "options": options, "lineup": lineup}
    benchmarks.tournament(game, entrants, out=tmp_path / "run", **settings)
    replays, seen = [Replay(record) for record in benchmarks.load_records(tmp_path / "run")], set()
    with Client(tmp_path / "kept", tmp_path / "run") as client:
        entry = only_entry(client)
        for name in entrants:
            games = found(client, entry, entrant=name)
            assert len(games) == sum(name in replay.notes["seats"] for replay in replays)
            for listed in games:
                assert_true_of(replays[listed["number"]], name, listed)
            for verdict in {each["verdict"] for each in games}:
                seen.add(verdict)
                wanted = [each for each in games if each["verdict"] == verdict]
                assert found(client, entry, entrant=name, result=verdict) == wanted
    assert seen >= {"won", "lost", *["both"] * (lineup == "partners"), *["none"] * (game == "crazy_eights")}


def assert_true_of(replay, name, listed):
    (scene,), sides = replay.scenes(None, replay.length), replay.engine.variant.sides
    own = [player for player, entrant in zip(scene.players, listed["seats"], strict=True) if entrant == name]
    own_sides = {side for side, entrant in zip(sides, listed["seats"], strict=True) if entrant == name}
    rivals = [player for player, side in zip(scene.players, sides, strict=True) if side not in own_sides]
    if listed["ending"] == "truncated":
        assert scene.result == "No winner." and listed["label"] == "No winner"
    elif any(player.status == "forfeited" for player in own):
        assert (listed["verdict"], listed["label"]) == ("lost", f"{name} forfeited")
    elif not rivals:
        assert listed["label"].startswith(f"{name} sat on both teams. ") and listed["margin"] is None
    elif listed["ending"] == "forfeit":
        assert listed["label"] == f"{name} {'won' if own[0].status == 'winner' else 'lost'}"
    else:
        lead = max(player.score for player in own) - max(player.score for player in rivals)
        assert listed["label"].startswith(f"{name} {'won' if lead > 0 else 'lost' if lead else 'shared the win'}")
        assert listed["margin"] == lead or len(set(sides)) > 2


def test_all_that_the_first_release_stored_opens(tmp_path):
    with Client(tmp_path, support.ROOT / "tests/samples") as client:
        entries = client.ask("/folder")["entries"]
        assert {entry["kind"] for entry in entries} >= {"tournament", "training", "records"}
        for entry in entries:
            shown = client.ask(f"/folder/{entry['id']}")
            assert "-v0" in entry["game"] or "-v1" in entry["game"]
            assert entry["changed"] > 0 and entry.get("state", "done") in ("done", "stopped")
            if entry["kind"] == "tournament":
                assert len(found(client, entry["id"])) > 0
            if entry["kind"] in ("training", "sweep"):
                assert shown["curves"][0]["points"][-1][0] > 0


def test_opening_a_folder_runs_none_of_its_code(tmp_path, folder):
    copy = shutil.copytree(folder, tmp_path / "copy")
    (copy / "trap.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    header = json.loads((copy / "tournament.json").read_text())
    header["settings"]["agents"][0]["spec"] = f"{copy}/trap.py:Bot"
    header["settings"]["games"][0]["source"] = f"{copy}/trap.py"
    (copy / "tournament.json").write_text(json.dumps(header))
    for path in copy.glob("*.json*"):
        path.write_text(path.read_text().replace("crazy_eights", "trap"))
    with Client(tmp_path / "kept", copy) as client:
        entry = only_entry(client)
        assert client.ask(f"/folder/{entry}")["games"] and len(found(client, entry)) == 60
        assert "start the server with --game" in client.get(f"/api/review/{entry}/0").json()["error"]
    assert not (tmp_path / "ran").exists()


def test_damaged_records_are_an_error_and_never_a_shorter_list(tmp_path, folder):
    copy = shutil.copytree(folder, tmp_path / "copy")
    lines = (copy / "records.jsonl").read_text().splitlines(keepends=True)
    (copy / "records.jsonl").write_text("".join([*lines[:30], "{torn}\n", *lines[31:]]))
    with Client(tmp_path / "kept", copy) as client:
        for _ in range(2):
            assert "line 31" in client.get(f"/api/folder/{only_entry(client)}/games").json()["error"]


@pytest.mark.slow
def test_memory_stays_flat_over_a_hundred_thousand_games(tmp_path):
    """It also prints the times that the manual gives: run it with -s."""
    benchmarks.tournament("crazy_eights", ["random", "heuristic"], deals=50_000, seed=1, out=tmp_path / "run")
    with Client(tmp_path / "kept", tmp_path / "run") as client:
        path, started = f"/folder/{only_entry(client)}/games", time.process_time()
        while not client.ask(path)["is_whole"]:
            pass
        print(f"indexing: {time.process_time() - started:.1f} s")
        for query in ({}, {"entrant": "random", "sort": "worst", "page": 2000}, {"least": 50, "sort": "longest"}):
            started = time.process_time()
            assert len(client.ask(path, **query)["deals"]) == DEALS_ON_A_PAGE
            print(f"{query}: {time.process_time() - started:.2f} s")
    tracemalloc.start()
    with Client(tmp_path / "kept", tmp_path / "run") as client:
        while not (page := client.ask(path))["is_whole"]:
            pass
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    print(f"peak: {peak / 1e6:.0f} MB, of {(tmp_path / 'run/records.jsonl').stat().st_size / 1e6:.0f} MB of records")
    assert page["games"] == 100_000 and peak < 20e6

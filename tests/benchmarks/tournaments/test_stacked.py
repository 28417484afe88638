import json

import pytest

from cardzoo import benchmarks, envs
from cardzoo.agents.loading.programs import split_command
from helpers.tournaments import GAME, TWO, figures

DEALS = [{"hands": [["8S", "8H"], ["2C"]], "dealer": 1}, {"hands": [[], ["KD"]]}, {}]
RUN = {"game": GAME, "agents": ["random", "heuristic"], "seed": 1, "options": TWO}


@pytest.fixture
def file(tmp_path):
    path = tmp_path / "deals.jsonl"
    path.write_text("".join(json.dumps(deal) + "\n" for deal in DEALS))
    return path


def test_each_is_played_in_every_seating_and_in_turn(file, tmp_path):
    assert benchmarks.tournament(**RUN, stacked=file).games[0].deals == 3
    results = benchmarks.tournament(**RUN, stacked=file, deals=6, out=tmp_path / "out")
    assert str(file) in split_command(results.command)
    played = list(benchmarks.load_records(tmp_path / "out"))
    assert [record["deal"] or {} for record in played] == [deal for deal in DEALS * 2 for _ in range(2)]
    first, again = (envs.replay(played[at], 0).view("player_0")["hand"] for at in (0, 6))
    assert {"8S", "8H"} <= set(first) & set(again) and first != again


def test_a_list_and_any_way_of_saving_it_give_the_same_games(file):
    from_list = benchmarks.tournament(**RUN, stacked=DEALS)
    assert from_list.command is None
    text = json.dumps(DEALS, indent=2).replace("hands", "Hands").replace("8S", "8s").replace("\n", "\r\n\r\n")
    file.write_bytes(text.encode("utf-8-sig"))
    assert figures(benchmarks.tournament(**RUN, stacked=file)) == figures(from_list)


def test_a_folder_keeps_its_deals_and_refuses_others(file, tmp_path):
    benchmarks.tournament(**RUN, stacked=file, deals=2, out=tmp_path / "out")
    with pytest.raises(ValueError, match="stacked deals has changed"):
        benchmarks.tournament(**RUN, stacked=DEALS[::-1], out=tmp_path / "out", resume=True)
    file.unlink()
    resumed = benchmarks.tournament(out=tmp_path / "out", resume=True, deals=6, workers=2)
    assert figures(resumed) == figures(benchmarks.tournament(**RUN, stacked=DEALS, deals=6))


@pytest.mark.parametrize(
    ("text", "changes", "message"),
    [
        ('{}\n{"hands": [["8S"], ["8S"]]}', {}, "line 2: .*8S"),
        ('[{}, {"hand": []}]', {}, "item 2 of the list: .*Did you mean 'hands'"),
        ("", {}, "was given none"),
        ("{}", {"game": [GAME, "dominoes"]}, "Name that game"),
        ("{}", {"stacked": "missing.jsonl"}, "There is no file"),
        ("{}", {"stacked": {"dealer": 0}}, "a file or a list of deals"),
    ],
)
def test_bad_deals_are_refused_with_their_place(file, text, changes, message):
    file.write_text(text)
    with pytest.raises(ValueError, match=message):
        benchmarks.tournament(**RUN | {"stacked": file} | changes)

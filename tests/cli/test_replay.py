import json
import os
import re
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image, ImageSequence

import support
from cardzoo import benchmarks, envs
from cardzoo.envs.rendering.wording import seat_names


@pytest.fixture
def record(tmp_path):
    env = envs.make("crazy_eights", players=2, hand_size=2)
    env.reset(seed=0, options={"deal": {"dealer": 1, "hands": [["7H", "7D"], ["KD", "KH"]], "stock": ["9H", "AS"]}})
    for move in ("7H", "draw", "KH", "draw"):
        env.step(move)
    envs.write_records(tmp_path / "game.jsonl", [env.record()])
    return env.record()


def test_a_pipe_gets_every_position(cardzoo, record):
    status, out, _ = cardzoo("replay", "game.jsonl", "--viewer", "0", "--from", 1)
    positions = [envs.replay(record, moves, render_mode="ansi").render(0) for moves in range(1, 5)]
    assert (status, out) == (0, "\n\n".join(["Crazy Eights, deal 0", *positions]) + "\n")


@pytest.mark.skipif(sys.platform == "win32", reason="It has no pseudo-terminals.")
def test_stepping_in_a_terminal(record, tmp_path):
    ours, theirs = os.openpty()
    command = [sys.executable, "-P", "-m", "cardzoo.cli", "replay", tmp_path / "game.jsonl"]
    with (
        subprocess.Popen(command, stdin=theirs, stdout=theirs, stderr=theirs) as process,
        os.fdopen(ours, "r+b", 0) as tty,
    ):
        os.close(theirs)
        tty.write(b"\n3\nb\nv 9\nv 1\nwhat\nq\n")
        screen = b""
        while screen.count(b"/4] ") < 7:
            screen += tty.read(4096)
        assert process.wait(60) == 0
    headings = re.findall(r"move (\d), (all|seen by player_1)", screen.decode())
    assert headings == [("0", "all"), ("1", "all"), ("3", "all"), ("2", "all"), ("2", "seen by player_1")]
    assert b"Unknown viewer 9" in screen


def test_an_animation_has_each_frame(cardzoo, record):
    assert cardzoo("replay", "game.jsonl", "--out", "game.GIF", "--viewer", "player_1", "--seconds", 0.5)[0] == 0
    with Image.open("game.GIF") as animation:
        assert (animation.n_frames, animation.info["duration"], animation.info["loop"]) == (5, 500, 0)
        for moves, frame in enumerate(ImageSequence.Iterator(animation)):
            exact = envs.replay(record, moves, render_mode="rgb_array").render(1)
            assert np.abs(np.array(frame.convert("RGB"), int) - exact).max() < 64  # No more than a shade off.


def test_picking_from_a_tournaments_folder(cardzoo, folder):
    assert len(cardzoo("replay", folder, "--list")[1].splitlines()) == 60
    picks = ("-a", "<b>x</b>", "-a", "random", "--deal", 7, "--game", "crazy eights")
    assert len(cardzoo("replay", folder, *picks, "--list")[1].splitlines()) == 2
    out = cardzoo("replay", folder, *picks, "-n", 2)[1]
    (record,) = [
        r
        for r in benchmarks.load_records(folder)
        if r["deal_number"] == 7 and r["notes"]["seats"] == ["<b>x</b>", "random"]
    ]
    assert out.startswith("Crazy Eights: <b>x</b> v random, deal 7\n")
    assert out.count("Crazy Eights: move") == len(record["moves"]) + 1
    assert "$\\crash$</script> forfeited." in cardzoo("replay", folder, "--forfeits")[1].splitlines()[-2]


def test_names_stay_text_in_the_terminal(cardzoo, record):
    envs.write_records("game.jsonl", [record | {"notes": {"seats": ["[red]\x1b[2J", "a\nb"]}}])
    for flags in ([], ["--list"]):
        out = cardzoo("replay", "game.jsonl", *flags)[1]
        assert "[red]\\x1b[2J" in out and "a\\nb" in out and "\x1b" not in out


def test_seats_that_would_look_alike_are_numbered():
    assert seat_names(["a", "b", "a", ""]) == ["a #0", "b", "a #2", "#3"]
    long = [f"{'x' * 20}{middle}{'y' * 20}" for middle in "12"]
    assert seat_names(long) == long and seat_names(long[:1]) == [f"{'x' * 14}...{'y' * 14}"]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["nothing.jsonl"], "There is no file or folder nothing.jsonl"),
        (["."], "not the folder of a tournament"),
        (["game.jsonl", "--out", "game.mp4"], "End the name in .gif or .html"),
        (["game.jsonl", "--out", "game.jsonl"], "is the record itself"),
        (["game.jsonl", "-n", 2], "--number must be from 1 to 1"),
        (["game.jsonl", "--deal", 5], "has no such game"),
        (["game.jsonl", "--to", 5], "--to must be a whole number from 0 to 4"),
        (["game.jsonl", "--from", 3, "--to", 2], "--from must be a whole number from 0 to 2"),
        (["game.jsonl", "--viewer", 2], "Choose from: all, player_0, player_1"),
        (["game.jsonl", "--seconds", "nan"], "--seconds must be from"),
    ],
)
def test_bad_input(cardzoo, record, tmp_path, arguments, message):
    status, out, err = cardzoo("replay", *arguments)
    assert (status, out) == (2, "") and message in err
    assert [path.name for path in tmp_path.iterdir()] == ["game.jsonl"]


def test_an_unknown_game_is_not_loaded(cardzoo, record, tmp_path):
    (tmp_path / "game.jsonl").write_text(json.dumps(record | {"game": "mine-v0"}))
    assert "add --game with its file" in cardzoo("replay", "game.jsonl")[2]


def test_too_many_moves_for_one_file(cardzoo):
    env = envs.make("pec", target=10_000, max_steps=5001)
    env.reset(seed=0)
    for _ in support.play_randomly(env, 0):
        pass
    envs.write_records("long.jsonl", [env.record()])
    assert "up to 5,000 moves, not 5,001" in cardzoo("replay", "long.jsonl", "--out", "long.html")[2]
    assert cardzoo("replay", "long.jsonl", "--out", "long.html", "--from", 4995)[0] == 0


def test_the_docs_pictures_are_there_and_small():
    pictures = list((support.ROOT / "docs" / "pictures").iterdir())
    stills = {"app.png", "games.png", "study.png"}
    assert {path.name for path in pictures} == {*stills, *(f"{game}.gif" for game in support.ALL_GAMES)}
    assert sum(path.stat().st_size for path in pictures) < 3_000_000

import gzip
import json

import pytest

import support
from cardzoo import envs
from cardzoo.envs.record_files import MAX_RECORD_LENGTH, read_values
from cardzoo.envs.records import entrants_of, handover_notes

SAMPLE = support.ROOT / "tests/samples/records-format-1.jsonl"


@pytest.fixture(scope="module")
def records():
    env, made = envs.make("crazy_eights", players=2, on_illegal="forfeit"), []
    env.reset(seed=1, options={"deal": {"hands": [["10H", "QS"]], "stock": ["QH"], "dealer": 1}})
    env.step("10H")
    made.append(env.record())
    env.step("pass")
    made.append(env.record() | {"notes": {"by": "Zoë [{"}})
    env.reset()
    list(support.play_randomly(env, 0))
    return [*made, env.record()]


def lines(records, **style):
    return "".join(json.dumps(record, ensure_ascii=False, **style) + "\n" for record in records)


def read(tmp_path, content):
    path = tmp_path / "games.jsonl"
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return list(envs.read_records(path))


@pytest.mark.parametrize("name", ["games.jsonl", "new/games.jsonl.gz"])
def test_round_trip(tmp_path, records, name):
    assert envs.write_records(tmp_path / name, iter(records)) == 3
    assert list(envs.read_records(tmp_path / name)) == records
    assert (tmp_path / name).read_bytes().startswith(b"\x1f\x8b") == name.endswith(".gz")


def test_a_forfeit_is_replayed(records):
    assert records[1]["forfeit"] == "player_1"
    assert envs.replay(records[1]).rewards == {"player_0": 1, "player_1": -1}
    assert not support.is_over(envs.replay(records[1], 1))


SAVED = {
    "bom": lambda records: lines(records).encode("utf-8-sig"),
    "crlf": lambda records: lines(records).replace("\n", "\r\n"),
    "cr": lambda records: lines(records).replace("\n", "\r"),
    "blank lines": lambda records: "\n \n" + lines(records).replace("\n", "\n\t\n"),
    "no last line end": lambda records: lines(records).rstrip(),
    "utf-16": lambda records: lines(records).encode("utf-16"),
    "utf-16-be, no mark": lambda records: lines(records).encode("utf-16-be"),
    "utf-32": lambda records: lines(records).encode("utf-32"),
    "gzip under a plain name": lambda records: gzip.compress(lines(records).encode("utf-16")),
    "pretty": lambda records: lines(records, indent=2),
    "pretty without indent": lambda records: lines(records, indent=0),
    "all in one line": lambda records: lines(records).replace("\n", " "),
    "a list": lambda records: json.dumps(records, indent=2),
    "joined files": lambda records: b"".join(lines([record]).encode("utf-8-sig") for record in records),
    "typed cards": lambda records: lines(records).replace('"10H"', '" t♥ "').replace('"draw"', '"DRAW"'),
    "capitals": lambda records: lines(records).replace('"moves"', '"Moves"').replace("crazy_eights", "Crazy_Eights"),
}


@pytest.mark.parametrize("way", SAVED)
def test_however_it_was_saved(tmp_path, records, way):
    assert read(tmp_path, SAVED[way](records)) == records


def changed(records, **changes):
    record = {key: value for key, value in (records[0] | changes).items() if value is not ...}
    return lines([records[0], record])


DAMAGED = {
    "line 2: The record is cut off.*Unterminated string": lambda records: lines(records[:1]) + '{"format": 1, "ga',
    "line 1: The record is cut off": lambda records: '{"format": 1, "moves": [\n' + lines(records),
    "line 2: The record is cut off.*line 2, column 15": lambda records: lines(records[:1]) + '{"format": 1, ',
    "line 2: Move 2: player_1 cannot play '10H'": lambda records: changed(records, moves=["10H", "10H"]),
    r"line 2: .*Expected `str`.*moves\[0\]": lambda records: changed(records, moves=[35]),
    "line 1: Move .* after the end": lambda records: lines([records[2] | {"moves": records[2]["moves"] + ["draw"]}]),
    "line 2: The record .*missing .*`seed`": lambda records: changed(records, seed=...),
    "line 2: The record .*missing .*`deal_number`": lambda records: changed(records, deal_number=None),
    "line 2: The record has format 2.*Upgrade": lambda records: changed(records, format=2, novelty=1),
    "line 2: Unknown record key 'forfiet'": lambda records: changed(records, forfiet="player_1"),
    "line 2: .*not their turn": lambda records: changed(records, forfeit="player_0"),
    "line 2: Unknown game 'os.py'": lambda records: changed(records, game="os.py"),
    "line 1: .* key 'seed' is there twice": lambda records: lines(records).replace('"seed"', '"seed": 5, "seed"'),
    "line 1: .*not JSON.*line 1, column 2": lambda records: repr(records[0]),
    "line 1: .*not JSON.*line 4": lambda records: lines(records[:1], indent=2).replace('"options":', '"options"'),
    "line 2: It is not Unicode": lambda records: lines(records).encode("cp1252"),
    "line .: The gzip file is cut off": lambda records: gzip.compress(lines(records).encode())[:-30],
    "line 1: The record cannot be read: maximum recursion": lambda records: "[" * 100_000,
    "line 1: It is longer than 16,000,000": lambda records: gzip.compress(b" " * (MAX_RECORD_LENGTH + 5), 1),
    "line 2: The record is longer than the limit": lambda records: "\n[" + f'"{"x" * 9999}",\n' * 2000,
    "line 1, item 2 of the list: A record must be": lambda records: json.dumps([records[0], 17], indent=1),
    "line 7: A record must be a JSON object": lambda records: lines(records).replace("\n", ",\r\n\r\n") + "17",
    "line 1: A record must be a JSON object": lambda records: "17",
}


@pytest.mark.parametrize("message", DAMAGED)
def test_damage_is_located(tmp_path, records, message):
    with pytest.raises(ValueError, match=f"games.jsonl, {message}"):
        read(tmp_path, DAMAGED[message](records))


def test_a_failed_write_keeps_the_old_file(tmp_path, records):
    path = tmp_path / "games.jsonl"
    envs.write_records(path, records)
    with pytest.raises(ValueError, match=r"Record 2: The record .*missing .*`format`"):
        envs.write_records(path, [records[0], {}])
    assert list(envs.read_records(path)) == records
    assert list(tmp_path.iterdir()) == [path]


def test_the_stored_sample_of_format_1_opens():
    results = [(record["notes"], envs.replay(record).view(0)["scores"]) for record in envs.read_records(SAMPLE)]
    assert len(results) == 6
    assert all(notes["scores"] == scores for notes, scores in results)


def test_the_home_folder_and_a_files_privacy_are_respected(tmp_path, records, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    (tmp_path / "games.jsonl").touch(0o600)
    envs.write_records("~/games.jsonl", records)
    assert list(envs.read_records("~/games.jsonl")) == records
    assert (tmp_path / "games.jsonl").stat().st_mode & 0o777 == 0o600


def test_pretty_records_know_their_lines_and_come_before_the_damage(tmp_path, records):
    text = lines(records * 20, indent=2)
    (tmp_path / "games.jsonl").write_text(text + "{oops", encoding="utf-8")
    starts = [number for number, line in enumerate(text.splitlines(), 1) if line == "{"]
    values = read_values(tmp_path / "games.jsonl")
    assert [next(values) for _ in starts] == [
        (f"{tmp_path / 'games.jsonl'}, line {start}", each) for start, each in zip(starts, records * 20, strict=True)
    ]
    with pytest.raises(ValueError, match=f"line {len(text.splitlines()) + 1}: "):
        next(values)


def test_a_record_never_imports_its_game(tmp_path, records):
    (tmp_path / "theirs.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    with pytest.raises(ValueError, match="Unknown game"):
        read(tmp_path, changed(records, game=str(tmp_path / "theirs.py")))
    assert not (tmp_path / "ran").exists()


def test_each_move_is_credited_to_who_made_it():
    bots = {"notes": {"seats": ["ppo", "search"]}}
    mine = {"notes": {"seats": ["human", "random"]} | handover_notes(bots, 10, "runs/a")}
    later = {"notes": {"seats": ["heuristic", "human"]} | handover_notes(mine, 20, "my game")}
    assert [entrants_of(later, move)[0] for move in (0, 9, 10, 19, 20, None)] == [
        *("ppo", "ppo", "human", "human", "heuristic", "heuristic")
    ]
    again = handover_notes(later, 5, "again")
    assert again == {"earlier": [{"seats": ["ppo", "search"], "until": 5}], "origin": "again"}
    unnamed = {"notes": {"seats": ["human", "random"]} | handover_notes({}, 3, "a file")}
    assert (entrants_of(unnamed, 2), entrants_of(unnamed, 3)) == ([], ["human", "random"])
    assert entrants_of({"notes": {"seats": ["a", "b"], "earlier": "my own note"}}, 0) == ["a", "b"]

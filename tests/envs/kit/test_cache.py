"""Whatever is wrong with the compile cache costs a new compile, and nothing else."""

import errno
import logging
import os

import numba
import numpy as np
import platformdirs
import pytest
from platformdirs import windows

from cardzoo import envs
from cardzoo.envs.kit import cache, jit


def double(values):
    values[0] *= 2


@pytest.fixture
def stored(tmp_path, monkeypatch):
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path))
    return lambda: sorted(path for path in tmp_path.rglob("*") if path.is_file())


@pytest.fixture
def compiles(stored, caplog):
    """Run the loop as a new process would, check what it does, and tell whether it had to be compiled."""

    def run():
        caplog.clear()
        values = np.array([21])
        with caplog.at_level(logging.INFO, "cardzoo.compile"):
            jit.driver(double)(envs.GAMES["pec"])(values)
        assert values[0] == 42
        return "Compiling" in caplog.text

    return run


def flip_a_bit(content):
    middle = len(content) // 2
    return content[:middle] + bytes([content[middle] ^ 1]) + content[middle + 1 :]


@pytest.mark.parametrize("damage", [lambda _: b"", lambda content: content[:-100], flip_a_bit])
def test_a_damaged_file_is_replaced(compiles, stored, damage):
    assert [compiles(), compiles()] == [True, False]
    (path,) = stored()
    path.write_bytes(damage(path.read_bytes()))
    assert [compiles(), compiles()] == [True, False]


def test_a_full_disk_stores_nothing_and_stops_nothing(compiles, stored, monkeypatch):
    def fail(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, "fsync", fail)
    assert compiles() and compiles() and not stored()


def test_so_does_a_folder_that_cannot_be_made(compiles, tmp_path):
    (tmp_path / "cardzoo").write_text("A file is in the way.")
    assert compiles() and compiles()


def test_each_kind_of_processor_has_files_of_its_own(compiles, stored, monkeypatch):
    assert compiles()
    with monkeypatch.context() as elsewhere:
        elsewhere.setattr(numba.core.codegen.CPUCodegen, "magic_tuple", lambda _: ("x86_64", "another", ""))
        assert compiles()
    assert len(stored()) == 2 and not compiles()


def name_of(letter):
    return f"game/loop_{letter * 16}"


def test_what_was_used_longest_ago_makes_room(stored, monkeypatch):
    monkeypatch.setattr(cache, "MOST_BYTES", 3500)
    for age, name in enumerate(map(name_of, "abc")):
        cache.store(name, bytes(1000))
        os.utime(cache.cache_folder() / name, (age, age))
    assert cache.load(name_of("a")) == bytes(1000)
    cache.store(name_of("d"), bytes(1000))
    assert [path.name[-1] for path in stored()] == ["a", "c", "d"]


def test_a_compiled_loop_is_among_the_files_that_make_room(compiles, stored, monkeypatch):
    assert compiles()
    (loop,) = stored()
    monkeypatch.setattr(cache, "MOST_BYTES", loop.stat().st_size)
    cache.store(name_of("a"), bytes(10))
    assert stored() == [cache.cache_folder() / name_of("a")]


def test_a_users_files_are_never_deleted_and_take_no_room(stored, monkeypatch):
    monkeypatch.setattr(cache, "MOST_BYTES", 3500)
    sizes = {"runs/records.jsonl": 9000, "notes.txt": 3000, name_of("e"): 3000, name_of("f"): 9000, "a/b/c": 3000}
    for name, size in sizes.items():
        path = cache.cache_folder() / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(bytes(size))
        os.utime(path, (0, 0))
    for name in map(name_of, "abc"):
        cache.store(name, bytes(1000))
    assert set(stored()) == {cache.cache_folder() / name for name in [*sizes, *map(name_of, "abc")]}


def test_on_windows_the_cache_does_not_hold_the_users_data(monkeypatch, tmp_path):
    monkeypatch.delenv("NUMBA_CACHE_DIR", raising=False)
    monkeypatch.setattr(platformdirs, "PlatformDirs", windows.Windows)
    monkeypatch.setattr(windows, "get_win_folder", lambda _: str(tmp_path))
    assert cache.cache_folder() == tmp_path / "cardzoo/Cache"
    assert platformdirs.user_data_path("cardzoo", False) == tmp_path / "cardzoo"

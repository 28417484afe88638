"""Whatever is wrong with the compile cache costs a new compile, and nothing else."""

import errno
import logging
import os

import numba
import numpy as np
import pytest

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


def test_what_was_used_longest_ago_makes_room(stored, monkeypatch):
    monkeypatch.setattr(cache, "MOST_BYTES", 3500)
    for age, name in enumerate("abc"):
        cache.store(name, bytes(1000))
        os.utime(cache.cache_folder() / name, (age, age))
    assert cache.load("a") == bytes(1000)
    cache.store("d", bytes(1000))
    assert [path.name for path in stored()] == ["a", "c", "d"]

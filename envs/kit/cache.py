"""Compiled code on disk. Whatever goes wrong here costs a new compile, and nothing else."""

import hashlib
import os
from contextlib import suppress
from pathlib import Path

import platformdirs

from cardzoo.envs.util.files import replacing

MOST_BYTES = 2**28
_CHECKSUM_BYTES = hashlib.sha256().digest_size


def cache_folder() -> Path:
    """Never a shared temporary folder: what is found here is run."""
    return Path(os.environ.get("NUMBA_CACHE_DIR") or platformdirs.user_cache_path(), "cardzoo")


def _checksum(name: str, content: bytes) -> bytes:
    return hashlib.sha256(name.encode() + content).digest()


def load(name: str) -> bytes | None:
    """What was stored under the name, or None if that is missing or damaged."""
    path = cache_folder() / name
    try:
        stored = path.read_bytes()
    except OSError:
        return None
    with suppress(OSError):
        os.utime(path)  # Marks it as in use.
    checksum, content = stored[:_CHECKSUM_BYTES], stored[_CHECKSUM_BYTES:]
    return content if checksum == _checksum(name, content) else None


def store(name: str, content: bytes) -> None:
    with suppress(OSError, ValueError):
        _make_room(MOST_BYTES - len(content))
    with suppress(OSError, ValueError), replacing(cache_folder() / name) as file:
        file.write(_checksum(name, content) + content)


def _make_room(most: int) -> None:
    """Delete the files that were used longest ago, until the rest fit."""
    files = [(path.stat(), path) for path in cache_folder().rglob("*") if path.is_file()]
    for status, path in sorted(files, key=lambda file: -file[0].st_mtime):
        most -= status.st_size
        if most < 0:
            path.unlink()

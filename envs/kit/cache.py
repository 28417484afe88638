"""Compiled code on disk. Whatever goes wrong here costs a new compile, and nothing else."""

import hashlib
import os
import re
import stat
from contextlib import suppress
from pathlib import Path

import platformdirs

from cardzoo.envs.util.files import replacing

MOST_BYTES = 2**28
_CHECKSUM_BYTES = hashlib.sha256().digest_size
_OUR_NAMES = re.compile(r"\w+_[0-9a-f]{16,32}")


def cache_folder() -> Path:
    """Never a shared temporary folder: what is found here is run. On Windows it lies beside the user's data."""
    chosen = os.environ.get("NUMBA_CACHE_DIR")
    return Path(chosen, "cardzoo") if chosen else platformdirs.user_cache_path("cardzoo", appauthor=False)


def _checksum(name: str, content: bytes) -> bytes:
    return hashlib.sha256(name.encode() + content).digest()


def _read(name: str) -> bytes | None:
    try:
        stored = (cache_folder() / name).read_bytes()
    except OSError:
        return None
    checksum, content = stored[:_CHECKSUM_BYTES], stored[_CHECKSUM_BYTES:]
    return content if checksum == _checksum(name, content) else None


def load(name: str) -> bytes | None:
    """What was stored under the name, or None if that is missing or damaged."""
    if (content := _read(name)) is not None:
        with suppress(OSError):
            os.utime(cache_folder() / name)  # Marks it as in use.
    return content


def store(name: str, content: bytes) -> None:
    """`name` is a folder and a file in it, whose name ends in a hash: `belote/step_0123456789abcdef`."""
    with suppress(OSError, ValueError):
        _make_room(MOST_BYTES - len(content))
    with suppress(OSError, ValueError), replacing(cache_folder() / name) as file:
        file.write(_checksum(name, content) + content)


def _make_room(most: int) -> None:
    """Delete those of our files that were used longest ago, until the rest fit.

    The folder may hold a user's files too, even with names like ours. Only a checksum proves that we wrote one.
    """
    named_like_ours = (path for path in cache_folder().glob("*/*") if _OUR_NAMES.fullmatch(path.name))
    files = [(status, path) for path in named_like_ours if stat.S_ISREG((status := path.lstat()).st_mode)]
    for status, path in sorted(files, key=lambda file: -file[0].st_mtime):
        if status.st_size <= most:
            most -= status.st_size
        elif status.st_size <= MOST_BYTES and _read(f"{path.parent.name}/{path.name}") is not None:
            path.unlink()

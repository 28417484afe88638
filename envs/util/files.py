"""The paths that users give: resolving them, checking outputs, and writing a file whole."""

import logging
import os
import secrets
import shutil
import sys
import time
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, overload

from cardzoo.envs.util.text import printable

AnyPath = str | os.PathLike[str]
_TRIES_TO_REPLACE, _SECONDS_BETWEEN_TRIES = 20, 0.05


class InUseError(PermissionError):
    """A file is written, and cannot take the place of the old one."""


@overload
def resolve(path: AnyPath) -> Path: ...
@overload
def resolve(path: None) -> None: ...
def resolve(path: AnyPath | None) -> Path | None:
    """The absolute path, which no later `chdir` can move. A link to a file stays, as its name tells the format."""
    if path is None:
        return None
    try:
        whole = Path(path).expanduser().absolute()
        with suppress(FileNotFoundError, NotADirectoryError):
            whole.stat()  # A loop of links, or a name that is too long, fails here.
        return whole.resolve() if whole.is_dir() else whole.parent.resolve() / whole.name
    except RuntimeError:
        raise ValueError(f"Cannot use {path}: it names no home folder that exists. Give the full path.") from None
    except OSError as error:
        raise OSError(f"Cannot use {path}: {error.strerror}. Give another path.") from None


def check_outputs(files: Mapping[str, Path | None], folder: Path | None = None, own: Collection[str] = ()) -> None:
    """Refuse before the work what would fail or lose a file after it.

    `files` maps each flag to its resolved path. `folder` is that of `--out`, and `own` names what a run keeps there.
    """
    kept = {_identity(folder / name) for name in own} if folder else set()
    earlier: dict[str, Path] = {}
    for flag, path in files.items():
        if path is None or _is_stream(path):
            continue
        if path.is_dir() or (folder and _holds(path, folder)):
            raise ValueError(f"{path} is a folder{'' if path.is_dir() else ' for --out'}. Give {flag} a file's name.")
        if kept.intersection(map(_identity, (path, *path.parents))):
            raise ValueError(f"{path} is taken by the run's own files in {folder}. Give {flag} another name.")
        for other, taken in earlier.items():
            if _holds(path, taken) or _holds(taken, path):
                raise ValueError(f"{other} and {flag} would both write to {taken}. Give each a name of its own.")
        try:
            _try_writing(path.resolve())
        except OSError as error:
            fix = f"{'Close it in other programs, or give' if path.exists() else 'Give'} {flag} another place."
            raise OSError(f"Cannot write {path}: {error.strerror}. {fix}") from None
        earlier[flag] = path


def _try_writing(path: Path) -> None:
    """Not by `tempfile`, which on Windows tries new names for ever in a folder that it may not write to."""
    folder = next((parent for parent in path.parents if parent.exists()), path.parent)  # A drive may be missing.
    trial = _partial_for(folder / path.name)
    trial.touch(exist_ok=False)
    trial.unlink()
    if sys.platform == "win32" and path.exists():
        path.open("r+b").close()  # This fails while a spreadsheet has the file open.


def _partial_for(target: Path) -> Path:
    return target.with_name(f".{target.name:.50}.{secrets.token_hex(4)}.partial")


def _identity(path: Path) -> str:
    return str(path.resolve()).casefold()  # To macOS and Windows, names that differ in case are one file.


def _holds(outer: Path, inner: Path) -> bool:
    return Path(_identity(inner)).is_relative_to(_identity(outer))


def _is_stream(path: Path) -> bool:
    """A pipe or a device cannot be replaced, only written to."""
    return path.exists() and not path.is_file() and not path.is_dir()


@contextmanager
def replacing(path: AnyPath) -> Iterator[IO[bytes]]:
    """A binary file that takes the place of `path` when the block ends well. Missing folders are made."""
    target = resolve(path)
    if target.is_dir():
        raise ValueError(f"{path} is a folder. Give the name of a file.")
    if _is_stream(target):
        with target.open("wb") as file:
            yield file
        return
    target = target.resolve()
    target.parent.mkdir(parents=True, exist_ok=True)
    partial = _partial_for(target)
    try:
        with partial.open("xb") as file:
            if target.exists():
                shutil.copymode(target, partial)
            yield file
            file.flush()
            os.fsync(file.fileno())
        _replace(partial, target)
    finally:
        partial.unlink(missing_ok=True)


def _replace(partial: Path, target: Path) -> None:
    """Windows cannot replace a file that is open. A virus scanner soon lets go, but a spreadsheet does not."""
    for _ in range(_TRIES_TO_REPLACE):
        with suppress(PermissionError):
            partial.replace(target)
            return
        time.sleep(_SECONDS_BETWEEN_TRIES)
    raise InUseError(f"Cannot replace {target}: it is open in another program, or read-only. Close it, and try again.")


@contextmanager
def unless_in_use() -> Iterator[None]:
    """Around the writing of a table or a chart that the next save or run writes again. The run need not stop for it."""
    try:
        yield
    except InUseError as error:
        logging.getLogger("cardzoo.files").warning(printable(f"{error} Until then that file is out of date."))

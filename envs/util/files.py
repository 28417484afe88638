"""The paths that users give: resolving them, checking outputs, writing a file whole, and locking a folder."""

import os
import secrets
import shutil
import tempfile
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, overload

AnyPath = str | os.PathLike[str]
_LOCK_SECONDS = 0.5  # Not zero: clearing the lock of a run that died takes one try, and locking another.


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
            tempfile.TemporaryFile(dir=next(parent for parent in path.resolve().parents if parent.exists())).close()
        except OSError as error:
            raise OSError(f"Cannot write {path}: {error.strerror}. Give {flag} another place.") from None
        earlier[flag] = path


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
    partial = target.with_name(f".{target.name:.50}.{secrets.token_hex(4)}.partial")
    try:
        with partial.open("xb") as file:
            if target.exists():
                shutil.copymode(target, partial)
            yield file
            file.flush()
            os.fsync(file.fileno())
        partial.replace(target)
    finally:
        partial.unlink(missing_ok=True)


@contextmanager
def locked(folder: Path, name: str) -> Iterator[None]:
    """Make the folder, and keep other runs out of it through the lock file `name`, with or without `flock`."""
    import filelock  # Slow to import.

    if folder.exists() and not folder.is_dir():
        raise ValueError(f"{folder} is a file. A run is saved in a folder.")
    folder.mkdir(parents=True, exist_ok=True)
    try:
        held = filelock.FileLock(folder / name, thread_local=False).acquire(timeout=_LOCK_SECONDS)
    except filelock.Timeout:
        raise ValueError(
            f"Another run is writing to {folder}. Wait for it, or choose another folder. "
            f"If none is, on any machine, delete {folder / name}."
        ) from None
    with held:
        yield

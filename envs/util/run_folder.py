"""The folder of a run that can be resumed: its lock, its header, and the comparison with the run that it holds."""

import json
from collections.abc import Collection, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from itertools import takewhile
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import msgspec

from cardzoo.envs.util.files import replacing
from cardzoo.envs.util.schema import checked, parsed

T = TypeVar("T")

_LOCK_SECONDS = 0.5  # Not zero: clearing the lock of a run that died takes one try, and locking another.
_LARGEST_HEADER = 2**24


class Layout(NamedTuple):
    """What one kind of run keeps in its folder."""

    noun: str  # For messages, such as "a tournament".
    header: str  # The file that shows that the folder holds such a run.
    files: tuple[str, ...] = ()  # Glob patterns for all else that a run writes.
    lock: str = ".lock"


class RunFolder:
    """A folder that this run alone writes to. `open_run` gives one. `is_resumed` says whether it holds a run."""

    def __init__(self, path: Path, is_resumed: bool) -> None:
        self.path, self.is_resumed = path, is_resumed

    def refusal(self, reason: object, fix: str = "Change that back, or choose another folder.") -> ValueError:
        """The error for a run that cannot go on in this folder."""
        return ValueError(f"Cannot resume {self.path}: {str(reason).rstrip('.')}. {fix}".rstrip())

    def check_same(self, stored: Mapping[str, Any], asked: Mapping[str, Any], may_change: Collection[str] = ()) -> None:
        """Refuse a setting that differs from the stored one. Nested mappings are compared key by key.

        A key that is not stored, such as a setting of a later release, is no difference.
        """
        for name, old in stored.items():
            new = asked.get(name)
            if name in may_change or old == new:
                continue
            if not (isinstance(old, Mapping) and isinstance(new, Mapping)):
                raise self.refusal(f"it was begun with {name}={old!r:.200}, not {new!r:.200}")
            self.check_same(old, new, may_change)

    def write_json(self, name: str, data: Any) -> None:
        """Replace a file of the folder, whole or not at all."""
        with self.writing(), replacing(self.path / name) as file:
            # msgspec's own JSON refuses a file name that is not valid Unicode.
            file.write((json.dumps(msgspec.to_builtins(data), indent=2) + "\n").encode())

    @contextmanager
    def writing(self) -> Iterator[None]:
        """Say what to do about a failed write, such as to a full disk."""
        try:
            yield
        except OSError as error:
            if error.strerror is None:  # It has its advice already.
                raise
            raise OSError(f"Cannot write to {self.path}: {error.strerror}. Mend that, and resume the run.") from error


@contextmanager
def open_run(path: Path, layout: Layout, resume: bool) -> Iterator[RunFolder]:
    """Make and lock a run's folder. One that holds a run needs `resume`, and one with files in the way is refused.

    If the run writes nothing, as when its arguments are wrong, a folder that was made for it is removed again.
    """
    with ExitStack() as stack:
        with RunFolder(path, False).writing():
            stack.enter_context(_locked(path, layout.lock))
        folder = RunFolder(path, (path / layout.header).exists())
        if folder.is_resumed and not resume:
            raise ValueError(f"{path} already holds {layout.noun}. Add --resume, or choose another folder.")
        for pattern in (layout.header, *layout.files):
            for file in () if folder.is_resumed else path.glob(pattern):
                if file.is_dir() or file.stat().st_size:  # An empty file may be where the output is redirected to.
                    raise ValueError(f"{path} has a {file.name} that a run would overwrite. Choose another folder.")
            for leftover in path.glob(f".{pattern}.{'[0-9a-f]' * 8}.partial"):  # From a `replacing` that was killed.
                leftover.unlink()
        yield folder


@contextmanager
def _locked(path: Path, name: str) -> Iterator[None]:
    import filelock  # Slow to import.

    if path.exists() and not path.is_dir():
        raise ValueError(f"{path} is a file. A run is saved in a folder.")
    made = list(takewhile(lambda folder: not folder.exists(), [path, *path.parents]))
    path.mkdir(parents=True, exist_ok=True)
    try:
        held = filelock.FileLock(path / name, thread_local=False).acquire(timeout=_LOCK_SECONDS)
    except filelock.Timeout:
        raise ValueError(
            f"Another run is writing to {path}. Wait for it, or choose another folder. "
            f"If none is, on any machine, delete {path / name}."
        ) from None
    try:
        with held:
            try:
                yield
            finally:
                with suppress(OSError):  # Windows deletes the lock file when it is released.
                    if made and [*path.iterdir()] == [path / name]:
                        (path / name).unlink()
    finally:
        with suppress(OSError):  # Only an empty folder goes.
            for folder in made:
                folder.rmdir()


def is_running(path: Path, layout: Layout) -> bool:
    """Whether a run is writing to the folder now."""
    import filelock

    try:
        with ExitStack() as stack:
            if (path / layout.lock).exists():
                stack.enter_context(filelock.FileLock(path / layout.lock).acquire(timeout=0))
    except OSError as error:  # A folder that we may only read has no run of ours.
        return isinstance(error, filelock.Timeout)
    return False


class _Versioned(msgspec.Struct):
    format: int


def read_header(path: Path, layout: Layout, kind: type[T], newest_format: int) -> T:
    """A folder's header, if that is JSON with a `format`. It needs no lock, and nothing that it names is run."""
    file = path / layout.header
    if not file.is_file():
        raise ValueError(f"{path} is not the folder of {layout.noun}: it has no {layout.header}.")
    try:
        with file.open("rb") as stream:
            data = parsed(stream.read(_LARGEST_HEADER), dict[str, Any], "file")
        if (found := checked(data, _Versioned, "file").format) <= newest_format:
            return checked(data, kind, "file")
    except ValueError as error:
        raise ValueError(f"{file} is damaged. {str(error).rstrip('.')}. Restore it from a copy.") from None
    raise ValueError(f"{file} has format {found}, and this cardzoo reads up to {newest_format}. Upgrade it.")

"""From what people hand in to bots that can play. Nothing here runs a submission's code or follows its links."""

import codecs
import hashlib
import io
import os
import shlex
import stat
import unicodedata
import zipfile
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO, Any, NamedTuple, Self

from cardzoo.agents.arena.answers import Contestant
from cardzoo.agents.arena.bots import Bot
from cardzoo.agents.loading import AgentSpec, parse
from cardzoo.agents.loading.sources import Files

MOST_BYTES, MOST_FILES = 100 * 2**20, 2000  # Of one submission, packed and unpacked.
_POLICIES, _PROGRAMS = ("policy.npz", "policy.onnx"), ("bot.py", "run")
_WHAT_PLAYS = "policy.npz, policy.onnx, a bot.py with a class Bot, or a program called run"
_CLUTTER = ("__macosx", "__pycache__", "thumbs.db", "desktop.ini", "venv")  # And all whose names start with a dot.
_STRAYS = (".py", ".npz", ".onnx", ".rar", ".7z", ".tar", ".gz", ".tgz")  # Meant as submissions, but not usable so.
_LONGEST_NAME, _LONGEST_PATH = 120, 1000  # Bytes.

Contents = dict[PurePosixPath, bytes]


class Submission(NamedTuple):
    """The files beside and below the one that plays, which is `main`."""

    main: str
    contents: Contents

    def checksum(self) -> str:
        listed = [(path.parts, hashlib.sha256(data).hexdigest()) for path, data in sorted(self.contents.items())]
        return hashlib.sha256(ascii(listed).encode()).hexdigest()

    def copy_to(self, folder: Path) -> "SubmittedSpec":
        for path, data in self.contents.items():
            (folder / path).parent.mkdir(parents=True, exist_ok=True)
            (folder / path).write_bytes(data)
            (folder / path).chmod(0o700)  # A zip file or a download may have lost the right to run.
        return SubmittedSpec(self.main, folder)

    def write_zip(self, file: IO[bytes]) -> None:
        with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED) as archive:
            for path, data in self.contents.items():
                archive.writestr(str(path), data)


@dataclass(frozen=True)
class SubmittedSpec(AgentSpec):
    """The bot in a copy of a submission. `text` is the file that plays. The whole folder is the bot's own."""

    folder: Path

    @property
    def _spec(self) -> AgentSpec:
        main = self.folder / str(self.text)
        if self.text in _POLICIES:
            return parse(main)
        return parse(f"{main}:Bot" if self.text == "bot.py" else f"exec:{shlex.quote(str(main))}")

    def make(self, **keywords: Any) -> Bot:
        return self._spec.make(**keywords)

    def contestant(self, name: str, **supervision: Any) -> Contestant:
        return self._spec.contestant(name, **supervision, folder=self.folder)

    @property
    def runs_code(self) -> bool:
        return self.text in _PROGRAMS

    @property
    def has_memory(self) -> bool:
        return self.runs_code

    def files(self) -> Files:
        return {path.relative_to(self.folder).as_posix(): path for path in self.folder.rglob("*") if path.is_file()}

    def relocated(self, folder: Path, names: Sequence[str]) -> Self:
        return replace(self, folder=folder)


def find_entrants(folder: Path) -> dict[str, list[Path]]:
    """By name, what each entrant has handed in. That should be one folder or one zip file."""
    if not folder.is_dir():
        raise ValueError(
            f"{folder} is not a folder. Give the folder that holds a folder or a zip file for each entrant."
        )
    found = defaultdict(list)
    for path in sorted(folder.iterdir()):
        if not _is_clutter(path.name) and (path.is_dir() or path.suffix.lower() in (".zip", *_STRAYS)):
            found[entrant_name(path).casefold()].append(path)
    return dict(sorted((entrant_name(paths[0]), paths) for paths in found.values()))


def entrant_name(path: Path) -> str:
    """macOS spells accents in another way than other systems, and a name on disk need not be Unicode at all."""
    name = os.fsencode(path.name if path.is_dir() else path.stem).decode(errors="replace")
    return unicodedata.normalize("NFC", name).strip() or "unnamed"


def read_submission(paths: Sequence[Path]) -> Submission:
    """A ValueError tells the entrant what is wrong with it."""
    path, *others = paths
    if others:
        raise ValueError(f"It is unclear what should play: {' or '.join(each.name for each in paths)}. Keep one.")
    if path.is_symlink():
        raise ValueError("It is a link, which could lead to somebody else's files. Hand in the files themselves.")
    if not path.is_dir() and path.suffix.lower() != ".zip":
        raise ValueError(f"{path.name} is not a folder or a zip file. Hand in one that holds {_WHAT_PLAYS}.")
    contents = _read(_in_folder(path) if path.is_dir() else iter([(path.name, partial(_open, path))]))
    archives = [name for name in contents if name.suffix.lower() == ".zip"]
    if len(archives) == 1 and not _candidates(contents):
        contents = _read(_in_zip(contents[archives[0]]))
    main = _main_file(contents)
    kept = {name.relative_to(main.parent): data for name, data in contents.items() if main.parent in name.parents}
    data = contents[main]
    if data.removeprefix(codecs.BOM_UTF8).startswith(b"#!") and main.name.lower() == "run":
        data = data.removeprefix(codecs.BOM_UTF8).replace(b"\r\n", b"\n")  # Or the system finds no interpreter.
    return Submission(main.name.lower(), kept | {PurePosixPath(main.name.lower()): data})


def _candidates(contents: Contents) -> list[PurePosixPath]:
    return sorted(name for name in contents if name.name.lower() in (*_POLICIES, *_PROGRAMS))


def _main_file(contents: Contents) -> PurePosixPath:
    """The one that is nearest the top. A program may keep policies and old versions below it, but not the reverse."""
    if not (found := _candidates(contents)):
        raise ValueError(f"It holds nothing that can play. It needs {_WHAT_PLAYS}.")
    main = min(found, key=lambda name: len(name.parts))
    is_policy = main.name.lower() in _POLICIES
    rivals = [
        name
        for name in found
        if main.parent not in name.parent.parents or (is_policy and name.name.lower() in _PROGRAMS)
    ]
    if len(rivals) > 1:
        raise ValueError(
            f"It is unclear what should play: {' or '.join(map(str, rivals[:5]))}. Keep one. If a program needs the "
            "other file, give that another name."
        )
    return main


def _is_clutter(name: str) -> bool:
    return name.startswith(".") or name.lower() in _CLUTTER


def _open(path: Path) -> IO[bytes]:
    flags = sum(getattr(os, name, 0) for name in ("O_NOFOLLOW", "O_NONBLOCK"))  # It may have been swapped since.
    if not stat.S_ISREG(path.lstat().st_mode):
        raise ValueError(f"{path.name} is a link or a device. Hand in the file itself.")
    return open(path, "rb", opener=lambda name, usual: os.open(name, usual | flags))


def _in_folder(folder: Path, prefix: str = "") -> Iterator[tuple[str, Callable[[], IO[bytes]]]]:
    for path in sorted(each for each in folder.iterdir() if not _is_clutter(each.name)):
        if path.is_dir() and not path.is_symlink():
            yield from _in_folder(path, f"{prefix}{path.name}/")
        else:
            yield prefix + os.fsencode(path.name).decode(errors="replace"), partial(_open, path)


def _in_zip(packed: bytes) -> Iterator[tuple[str, Callable[[], IO[bytes]]]]:
    with zipfile.ZipFile(io.BytesIO(packed)) as archive:
        for entry in archive.infolist():
            if not (name := entry.filename.replace("\\", "/")).endswith("/"):  # Some zip programs write Windows' paths.
                if entry.compress_type not in (
                    zipfile.ZIP_STORED,
                    zipfile.ZIP_DEFLATED,
                ):  # Others unpack without limit.
                    raise ValueError("The zip file uses an unusual method. Make it with the usual one, called deflate.")
                yield name, partial(archive.open, entry)


def _read(files: Iterator[tuple[str, Callable[[], IO[bytes]]]]) -> Contents:
    contents: Contents = {}
    room = MOST_BYTES
    try:
        for name, open_file in files:
            path = PurePosixPath(name)
            is_long = len(name.encode()) > _LONGEST_PATH or any(len(x.encode()) > _LONGEST_NAME for x in path.parts)
            if path.is_absolute() or ".." in path.parts or ":" in name or "\\" in name or is_long or not path.parts:
                raise ValueError(f"The name {name!r:.60} leads out of the folder, or is too long. Rename that file.")
            if any(map(_is_clutter, path.parts)):
                continue
            with open_file() as file:
                contents[path] = file.read(room + 1)
            room -= len(contents[path])
            if room < 0 or len(contents) > MOST_FILES:
                raise ValueError(f"It is over the limit of {MOST_BYTES >> 20} MB and {MOST_FILES:,} files, unpacked.")
    except ValueError:
        raise
    except Exception as error:  # A damaged zip file raises many kinds.
        raise ValueError(f"It cannot be read: {getattr(error, 'strerror', None) or error}.") from None
    names = [str(path).casefold() for path in contents]
    folders = {str(parent).casefold() for path in contents for parent in path.parents}
    if len(set(names)) < len(names) or folders.intersection(names):
        raise ValueError("Two of its files have the same name, but for letter case. Keep one.")
    return contents

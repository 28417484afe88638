"""Copies of a run's files."""

from pathlib import Path
from typing import NamedTuple


class FileBundle(NamedTuple):
    contents: dict[str, bytes]

    @classmethod
    def of(cls, files: dict[str, Path]) -> "FileBundle":
        return cls({name: path.read_bytes() for name, path in files.items()})

"""Files of records: JSON Lines, gzipped or not, read however an editor saved them."""

import gzip
import io
import itertools
import json
import os
import zlib
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack
from pathlib import Path
from typing import IO, Any

from cardzoo.envs.records import check_shape, clean_record
from cardzoo.envs.util.files import replacing

MAX_RECORD_LENGTH = 16_000_000  # Characters: room for the longest game that `max_steps` allows.

# Besides spacing: commas between records, the marks of files that were joined, and DOS's end of file.
_FILLER = " \t\n,\ufeff\x1a"


def write_records(path: str | os.PathLike[str], records: Iterable[Mapping[str, Any]]) -> int:
    """Write one record to a line, gzipped if the name ends in `.gz`, and return how many there were.

    A file that is there already is replaced only once all is written.
    """
    written = 0
    with ExitStack() as stack:
        file: IO[bytes] | gzip.GzipFile = stack.enter_context(replacing(path))
        if Path(path).suffix.lower() == ".gz":
            file = stack.enter_context(gzip.GzipFile("", "wb", fileobj=file, mtime=0))
        for record in [records] if isinstance(records, Mapping) else records:
            written += 1
            try:
                file.write(json.dumps(check_shape(record), allow_nan=False).encode() + b"\n")
            except (TypeError, ValueError) as error:
                raise ValueError(f"Nothing was written to {path}. Record {written}: {error}") from None
    return written


def read_records(path: str | os.PathLike[str]) -> Iterator[dict[str, Any]]:
    """Yield each record in a file. It is checked by replaying it, and its moves and cards get their proper names."""
    for place, value in read_values(path):
        try:
            yield clean_record(value)
        except ValueError as error:
            raise ValueError(f"{place}: {error}") from None


def read_values(path: str | os.PathLike[str]) -> Iterator[tuple[str, Any]]:
    """Each JSON value in a file, after its place for a message: "FILE, line 3". A list counts as its items."""
    for line, value in _values(path):
        if isinstance(value, list):
            yield from ((f"{path}, line {line}, item {number} of the list", x) for number, x in enumerate(value, 1))
        else:
            yield f"{path}, line {line}", value


def _values(path: str | os.PathLike[str]) -> Iterator[tuple[int, Any]]:
    """The values, each after the number of its first line. The parser says whether one goes on in the next line."""
    text, first, tried = "", 1, 0
    for line in itertools.chain(_lines(path), [""]):
        text += line
        if line and len(text) < min(2 * tried, MAX_RECORD_LENGTH):
            continue  # Trying a long list again after each of its lines would take quadratic time.
        while rest := text.lstrip(_FILLER):
            first, text = first + text.count("\n", 0, len(text) - len(rest)), rest
            try:
                value, end = _DECODER.raw_decode(text)
            except json.JSONDecodeError as error:
                if len(text) > MAX_RECORD_LENGTH:
                    problem = f"The record is longer than the limit of {MAX_RECORD_LENGTH:,} characters"
                elif line and error.pos == len(text):
                    break
                else:
                    where = f"line {first + error.lineno - 1}, column {error.colno}"
                    problem = f"The record is cut off or is not JSON ({error.msg}: {where}). Mend it, or remove it"
                raise ValueError(f"{path}, line {first}: {problem}.") from None
            except (ValueError, RecursionError) as error:
                raise ValueError(f"{path}, line {first}: The record cannot be read: {error}.") from None
            yield first, value
            first, text = first + text.count("\n", 0, end), text[end:]
        else:
            first, text = first + text.count("\n"), ""
        tried = len(text)


def _lines(path: str | os.PathLike[str]) -> Iterator[str]:
    number = 1
    with Path(path).expanduser().open("rb") as file:
        binary: Any = gzip.GzipFile(fileobj=file) if file.peek(2).startswith(b"\x1f\x8b") else file
        try:
            with io.TextIOWrapper(binary, json.detect_encoding(binary.peek(4))) as text:
                while line := text.readline(MAX_RECORD_LENGTH + 1):
                    if len(line) > MAX_RECORD_LENGTH:
                        raise ValueError(f"{path}, line {number}: It is longer than {MAX_RECORD_LENGTH:,} characters.")
                    yield line
                    number += 1
        except UnicodeDecodeError as error:
            number += error.object.count(b"\n", 0, error.start)  # Text is decoded some lines ahead.
            raise ValueError(f"{path}, line {number}: It is not Unicode text. Save the file as UTF-8.") from None
        except (EOFError, gzip.BadGzipFile, zlib.error):
            raise ValueError(f"{path}, line {number}: The gzip file is cut off or damaged from about here.") from None


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(mapping := dict(pairs)) < len(pairs):
        repeated, _ = Counter(key for key, _ in pairs).most_common(1)[0]
        raise ValueError(f"the key {repeated!r:.60} is there twice")
    return mapping


_DECODER = json.JSONDecoder(object_pairs_hook=_object)

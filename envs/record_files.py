"""Files of records: JSON Lines, gzipped or not, read however an editor saved them."""

import gzip
import io
import json
import os
import re
import zlib
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack
from pathlib import Path
from typing import IO, Any

from cardzoo.envs.records import check_shape, clean_record
from cardzoo.envs.util.files import replacing

MAX_RECORD_LENGTH = 16_000_000  # Characters: room for the longest game that `max_steps` allows.
MAX_NESTING = 32

_STRING = re.compile(r'"(?:[^"\\\n]++|\\.)*+("?)')
_BRACKET = re.compile(r"[\[\]{}]")
# Besides spacing: commas between records, the marks of files that were joined, and DOS's end of file.
_FILLER = re.compile(r"[\s,\ufeff\x1a]*")
_UNDECODED = re.compile(r"[\udc80-\udcff]")


class _LineError(ValueError):
    def __init__(self, line: int, message: str) -> None:
        super().__init__(f"line {line}: {message}")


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
    """Each record in a file, checked by replaying it, with its moves and cards under their proper names."""
    for line, value in read_values(path):
        for index, record in enumerate(value if isinstance(value, list) else [value], 1):
            try:
                yield clean_record(record)
            except ValueError as error:
                which = f"Record {index} of the list: " if isinstance(value, list) else ""
                raise ValueError(f"{path}, line {line}: {which}{error}") from None


def read_values(path: str | os.PathLike[str]) -> Iterator[tuple[int, Any]]:
    """Each JSON value in a file, with the number of its first line. A list is one value."""
    with Path(path).expanduser().open("rb") as file:
        try:
            for line, text in _split_values(_read_lines(file)):
                yield from ((line, value) for value in _parse(line, text))
        except _LineError as error:
            raise ValueError(f"{path}, {error}") from None


def _read_lines(file: io.BufferedReader) -> Iterator[tuple[int, str]]:
    number = 1
    try:
        binary: Any = gzip.GzipFile(fileobj=file) if file.peek(2).startswith(b"\x1f\x8b") else file
        with io.TextIOWrapper(binary, json.detect_encoding(binary.peek(4)), "surrogateescape") as text:
            while line := text.readline(MAX_RECORD_LENGTH + 1):
                if len(line) > MAX_RECORD_LENGTH:
                    raise _LineError(number, f"It is longer than the limit of {MAX_RECORD_LENGTH:,} characters.")
                if not line.isascii() and _UNDECODED.search(line):
                    raise _LineError(number, "It is not UTF-8 text. Save the file as UTF-8.")
                yield number, line
                number += 1
    except UnicodeError:
        raise _LineError(number, "The text is damaged from about here on. Save the file as UTF-8.") from None
    except (EOFError, gzip.BadGzipFile, zlib.error):
        raise _LineError(number, "The gzip file is cut off or damaged from about here on.") from None


def _split_values(lines: Iterable[tuple[int, str]]) -> Iterator[tuple[int, str]]:
    """Join the lines of a record that is spread over several. Yields the first line's number and the text."""
    pending: list[str] = []
    first = depth = length = 0
    for number, line in lines:
        if not pending:
            if _FILLER.fullmatch(line):
                continue
            first, length = number, 0
        elif line.startswith("{") and pending[0].startswith('{"'):
            break  # The next record of a JSON Lines file.
        pending.append(line)
        if (length := length + len(line)) > MAX_RECORD_LENGTH:
            raise _LineError(first, f"The record is longer than the limit of {MAX_RECORD_LENGTH:,} characters.")
        if not all(_STRING.findall(line)):
            raise _LineError(number, "A closing quote is missing: is the line cut off? Complete it, or remove it.")
        for bracket in _BRACKET.finditer(_STRING.sub("", line)):
            depth += 1 if bracket[0] in "[{" else -1
            if depth > MAX_NESTING:
                raise _LineError(number, f"It is nested deeper than the limit of {MAX_NESTING} levels.")
        if depth <= 0:
            yield first, "".join(pending)
            pending, depth = [], 0
    if pending:
        raise _LineError(first, "The record is cut off: a bracket is never closed. Complete it, or remove it.")


def _parse(first_line: int, text: str) -> Iterator[Any]:
    position = _skip_filler(text, 0)
    while position < len(text):
        try:
            value, end = _DECODER.raw_decode(text, position)
        except json.JSONDecodeError as error:
            found = text[error.pos : error.pos + 20].strip()
            message = f"This is not JSON. {error.msg} at column {error.colno}, before {found!r}."
            raise _LineError(first_line + error.lineno - 1, message) from None
        except ValueError as error:
            raise _LineError(first_line, str(error)) from None
        yield value
        position = _skip_filler(text, end)


def _skip_filler(text: str, position: int) -> int:
    filler = _FILLER.match(text, position)
    return filler.end() if filler else position


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(mapping := dict(pairs)) < len(pairs):
        repeated, _ = Counter(key for key, _ in pairs).most_common(1)[0]
        raise ValueError(f"The key {repeated!r:.60} is there twice. Keep one.")
    return mapping


_DECODER = json.JSONDecoder(object_pairs_hook=_object, strict=False)

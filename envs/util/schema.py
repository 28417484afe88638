"""Checking stored files and settings against a type."""

import json
from typing import Any, TypeVar

import msgspec

T = TypeVar("T")


def checked(value: Any, kind: type[T], what: str) -> T:
    """The value as a `kind`, such as a `msgspec.Struct`, or a ValueError. `what` is its noun: "record"."""
    try:
        return msgspec.convert(value, kind)
    except msgspec.ValidationError as error:
        raise ValueError(f"The {what} is not valid: {error!s:.300}.") from None


def parsed(document: bytes | str, kind: type[T], what: str) -> T:
    """Likewise for one JSON document. Bytes may be UTF-8, UTF-16 or UTF-32, with or without a byte order mark."""
    try:
        value = json.loads(document)
    except (ValueError, RecursionError) as error:
        raise ValueError(f"The {what} is not JSON: {error}.") from None
    return checked(value, kind, what)

"""Checking stored files and settings against a type, with errors in plain words."""

import re
from typing import Any, TypeVar

import msgspec

from cardzoo.envs.util.names import unknown

T = TypeVar("T")

_WORDS = {"int": "a whole number", "float": "a number", "str": "text", "bool": "true or false", "array": "a list"}
_WORDS |= {"object": "a JSON object"}


def checked(value: Any, kind: type[T], what: str) -> T:
    """The value as a `kind`, such as a `msgspec.Struct`, or a ValueError. `what` is its noun: "record"."""
    try:
        return msgspec.convert(value, kind)
    except msgspec.ValidationError as error:
        problem, _, path = str(error).partition(" - at `$")
    path = path.strip(".`")
    where = f"The {what}'s {path}" if path else f"The {what}"
    if missing := re.fullmatch(r"Object missing required field `(.*)`", problem):
        raise ValueError(f"{where} has no {missing[1]!r}.")
    if stray := re.fullmatch(r"Object contains unknown field `(.*)`", problem, re.DOTALL):
        if not path and (keys := getattr(kind, "__struct_encode_fields__", None)):
            raise unknown(f"{what} key", stray[1], keys)
        raise ValueError(f"{where} has the unknown key {stray[1]!r:.60}.")
    if "at `key`" in problem:
        raise ValueError(f"The {what} has a key that is not text.")
    if not (expected := re.fullmatch(r"Expected `([^`]*)`(?:, got `.*`|(.*))", problem)):
        raise ValueError(f"{where} is wrong: {problem}")
    wanted = " or ".join(_WORDS.get(name, name) for name in expected[1].split(" | ")) + (expected[2] or "")
    if "[...]" in path:  # msgspec does not say under which key of a dict.
        raise ValueError(f"{where} must be {wanted}.")
    for key, index in re.findall(r"(\w+)|\[(\d+)\]", path):
        value = value[key or int(index)]
    raise ValueError(f"{where} must be {wanted}, not {value!r:.60}.")

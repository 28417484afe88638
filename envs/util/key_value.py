"""Reading `key=value` as people type it, for a game's options and an agent's parameters."""

import re
from collections.abc import Iterable
from typing import Any

_WORDS = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False, "none": None, "null": None}


def read_settings(settings: Iterable[str]) -> dict[str, Any]:
    values: dict[str, Any] = {}
    for setting in settings:
        key, equals, text = setting.partition("=")
        key = key.strip().lower().replace("-", "_")
        if not key or not equals:
            raise ValueError(f"Write a setting as key=value, not {setting!r:.60}.")
        if key in values:
            raise ValueError(f"{key} is set twice. Keep one.")
        values[key] = _read_value(text.strip().strip("'\""))
    return values


def _read_value(text: str) -> Any:
    if text.lower() in _WORDS:
        return _WORDS[text.lower()]
    if re.fullmatch(r"[(\[]?\s*\d{1,9}(\s*[,xX]\s*\d{1,9})+\s*[)\]]?", text):
        return tuple(map(int, re.findall(r"\d+", text)))
    for number in (int, float):
        try:
            return number(text)
        except ValueError:
            continue
    return text

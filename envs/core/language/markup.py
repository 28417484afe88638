"""Turning the markup of a reply into plain lines: thoughts go, and JSON, tags and boxes become "Move: ..."."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

_THOUGHT = r"(?:think|thinking|thought|reasoning|scratchpad|analysis)"
_ANSWER = r"(?:final|best|my|chosen|selected)?[ _-]?(?:move|action|answer|choice|decision|play|bid|card|tile|cards)"
_ANSWER_KEY = re.compile(rf"{_ANSWER}(?:[ _-]?name)?", re.IGNORECASE)
_DETAIL_KEY = re.compile(r"rank|value|suit|trump|end|side|direction|target|to|player|amount", re.IGNORECASE)
_COUNT_KEY = re.compile(r"count|copies|quantity|qty|times|n|num\w*|how_many", re.IGNORECASE)
_MOST_OBJECTS = 200  # Each try may read the rest of the reply.


def plain_lines(reply: str) -> str:
    reply = re.split(rf"</{_THOUGHT}>", reply, flags=re.IGNORECASE)[-1].strip() or _outside_thoughts(reply)
    reply = re.split(rf"<{_THOUGHT}>", reply, flags=re.IGNORECASE)[0]  # A thought that was cut off.
    reply = re.sub(r"(?m)```(?:\w+$)?", "\n", _without_json(reply))
    reply = re.sub(
        r"\\(heart|spade|club|diamond)suit", r" of \1s", re.sub(r"\\(?:text|math)\w*\{([^{}]*)\}", r"\1", reply)
    )
    reply = re.sub(r"\\boxed\{([^{}]*)\}", r"\nMove: \1\n", reply)
    reply = re.sub(rf"<({_ANSWER})>([^<>]*)</\1>", r"\nMove: \2\n", reply, flags=re.IGNORECASE)
    reply = re.sub(r"~~[^~\n]*~~", " ", reply)  # Struck out.
    reply = re.sub(r"\A[-*•] (?=.*\Z)", "", reply.strip())  # A list of one is no list of candidates.
    return re.sub(r"</?(?:b|strong|code)>", "**", reply)


def _outside_thoughts(reply: str) -> str:
    """For a reply that gives its move first and its thoughts last."""
    return re.split(rf"<{_THOUGHT}>", reply, flags=re.IGNORECASE)[0] if re.search(rf"(?i)<{_THOUGHT}>", reply) else ""


def _without_json(reply: str) -> str:
    """What is not quite JSON stays, and is read as text."""
    pieces, done = [], 0
    for _, opening in zip(range(_MOST_OBJECTS), re.finditer(r'\{\s*"', reply), strict=False):
        if opening.start() >= done:
            with suppress(ValueError, RecursionError):
                value, end = json.JSONDecoder(strict=False).raw_decode(reply, opening.start())
                pieces += [reply[done : opening.start()], *_lines_of(value)]
                done = end
    return "\n".join([*pieces, reply[done:]])


def _lines_of(value: Any) -> Iterator[str]:
    """An object with a move counts for that alone, whatever reasons and alternatives it lists."""
    if isinstance(value, dict) and (any(map(_ANSWER_KEY.fullmatch, value)) or {"rank", "suit"} <= set(value)):
        yield f"Move: {_joined(value)}"
    elif isinstance(value, dict | list):
        for part in value.values() if isinstance(value, dict) else value:
            yield from _lines_of(part)
    elif isinstance(value, str):
        yield _without_json(value)


def _joined(value: Any) -> str:
    """The parts of a move in one phrase. Brackets part them, since a spelling may run across those."""
    if isinstance(value, list):
        return " ( ".join(map(_joined, value))
    if not isinstance(value, dict):
        return "" if value is None else " ".join(str(value).split())
    kinds = ((_ANSWER_KEY, ""), (re.compile("rank|type|name"), ""), (_DETAIL_KEY, ""), (_COUNT_KEY, "x"))
    parts: dict[str, str] = {}
    for keys, sign in kinds:
        for key in filter(keys.fullmatch, value):
            is_seat = key in ("player", "to", "target") and isinstance(value[key], int)
            parts.setdefault(key, f"{'player ' if is_seat else sign}{_joined(value[key])}")
    return " ( ".join(filter(None, parts.values()))

"""Turning a reply into plain text. Thoughts go, and JSON, tags and boxes become lines of the form "Move: ..."."""

import json
import re
from contextlib import suppress

# Such as <think>, </mm:think>, [THINK], <|begin_of_thought|> and ◁/think▷.
_THOUGHT = "think|thought|reason|reflection|scratchpad|analysis"
_MARKER = re.compile(rf"(?i)[<\[◁][\w:|/]{{0,20}}(?:{_THOUGHT})[\w|]{{0,20}}[>\]▷]")
_CHANNELS = {
    r"<\|channel\|?>(?:analysis|thought)|<\|inner_prefix\|>|\Aanalysis(?=[A-Z])": "<think>",
    r"<\|channel\|>final<\|message\|>|<channel\|>|<\|inner_suffix\|>|assistantfinal": "</think>",
}
# Any other marker that opens a reply is taken for a thought too, unless it is one of an answer.
_FIRST_MARKER = re.compile(r"(?!(?i:<(?:move|answer)>))(?:<[^<>\s/]{4,40}>|\[[A-Z_]{5,40}\])(?=\s*\S)")
_MOVE_KEYS = ("move", "action")
_REMARK = re.compile(f"(?i){_THOUGHT}|explanation|rationale")


def plain_text(reply: str) -> str | None:
    """None if the reply may still be inside a thought."""
    if (text := _after_thoughts(reply.strip().lstrip("\ufeff"))) is None:
        return None
    text = _without_json(re.sub(r"(?m)```(?:\w+\r?$)?|<\|\w+\|>", "\n", text))
    text = re.sub(r"\\text\w*\{([^{}]*)\}", r"\1", text)
    text = re.sub(r"\\boxed\{([^{}]*)\}", r"\nMove: \1\n", text)
    text = re.sub(r"(?i)<(move|answer)>(?:\s*move:)?([^<>]*)</\1>", r"\nMove: \2\n", text)
    return re.sub(r"\*\*|__|`", "", text).strip()


def _after_thoughts(reply: str) -> str | None:
    """A chat template may open the thought itself, so a closing marker needs no opening one."""
    for pattern, marker in _CHANNELS.items():
        reply = re.sub(pattern, marker, reply)
    if first := _FIRST_MARKER.match(reply):
        reply = "<think>" + reply[first.end() :].replace(f"{first[0][0]}/{first[0][1:]}", "</think>")
    depth = end = 0
    for found in _MARKER.finditer(reply):
        depth = max(depth - 1, 0) if re.search("(?i)/|end_", found[0]) else depth + 1
        end = found.end()
    return None if depth else reply[end:].strip()


def _without_json(text: str) -> str:
    """An object counts if it has a move and at most remarks beside it. Any other key might change the move."""
    start, end = text.find("{"), text.rfind("}") + 1
    if not 0 <= start < end:
        return text
    with suppress(ValueError, RecursionError):
        members = json.loads(text[start:end], object_pairs_hook=list)  # A dict would hide a key that comes twice.
        pairs = [(key, value) for key, value in members if not _REMARK.search(key)]
        if all(key.lower() in _MOVE_KEYS and isinstance(move, str) for key, move in pairs):
            return "\n".join([text[:start], *(f"Move: {' '.join(move.split())}" for _, move in pairs), text[end:]])
    return text

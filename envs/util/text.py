"""Keeping other people's text harmless."""

import re
import shlex
import sys
from collections.abc import Iterable


def printable(text: str) -> str:
    """The text on one line, with control characters spelled out so that a terminal cannot act on them."""
    return "".join(char if char.isprintable() else char.encode("unicode_escape").decode() for char in text)


def command_line(words: Iterable[str]) -> str:
    """A command for the user to paste into this system's shell."""
    return " ".join(map(_quoted_for_windows, words)) if sys.platform == "win32" else shlex.join(words)


def _quoted_for_windows(word: str) -> str:
    """For cmd and PowerShell alike. What one of them would act on, even in quotes, becomes a question mark."""
    if re.fullmatch(r"[\w./\\:=+-]+", word):
        return word
    word = re.sub(r"[$`%\u201c-\u201e\x00-\x1f]", "?", word)
    return '"' + re.sub(r'(\\*)("|$)', r"\1\1\2\2", word) + '"'  # Backslashes before a quote are doubled too.

"""What `play`, `replay` and `--report` share: showing text, and reading what the user types."""

import io
import sys

from rich.text import Text

from cardzoo.cli.shared import results
from cardzoo.envs.core.variant import Variant
from cardzoo.envs.kit import Game
from cardzoo.envs.rendering.modes import viewer_seat
from cardzoo.envs.util.text import printable


def say(text: str = "", style: str = "") -> None:
    """Print lines of plain text. A terminal gets red suits and the seat to move picked out."""
    for line in text.split("\n"):
        styled = Text(printable(line), style)
        styled.highlight_regex(r"\b(10|[2-9AJQK])[DH]\b", "red")
        styled.highlight_regex(r"^> .*", "bold")
        results.print(styled, soft_wrap=True)


def ask(prompt: str) -> str | None:
    """A line without its spacing, or None once the input has ended."""
    if sys.stdin is None:
        return None
    if isinstance(sys.stdin, io.TextIOWrapper) and sys.stdin.errors != "replace":
        sys.stdin.reconfigure(errors="replace", newline=None)
    try:
        typed = input(prompt).replace("\ufeff", "").strip()
    except EOFError:
        print()
        return None
    if not sys.stdin.isatty():  # Nothing has echoed it.
        say(printable(typed[:80]))
    return typed


def rules_of(game: Game) -> list[str]:
    """The paragraphs of the docstring that has the game's rules, after those of its parent.

    An indented paragraph is a table, and keeps its lines. Its first line has the headings.
    """
    module = sys.modules.get(f"{game.module}.rules", game.rules)
    text = (module.__doc__ or "This game's module has no docstring with its rules.").strip()
    paragraphs = [each if each.startswith(" ") else " ".join(each.split()) for each in text.split("\n\n")]
    is_title = paragraphs[0].startswith(("The rules of", f"{game.title}: "))
    return [*(rules_of(game.parent) if game.parent else []), *(paragraphs[is_title:] or paragraphs)]


def typed_viewer(variant: Variant, typed: str) -> int | None:
    """The seat that `1` or `player_1` means, or None for `all`."""
    text = typed.strip().lower()
    return viewer_seat(variant, int(text) if text.isdecimal() and len(text) < 9 else text)

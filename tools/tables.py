"""Fills the tables of the games' pages from their specs: `make docs`. A test fails when they have drifted."""

import re
from collections.abc import Iterable, Sequence
from itertools import groupby
from pathlib import Path

from cardzoo import envs
from cardzoo.envs.core.variant import options_of
from cardzoo.envs.kit import Game, Layout

PAGES = Path(__file__).parent.parent / "docs/games"
_AS_IN_THE_PARENT = ("actions", "observation", "hidden")


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    return "\n".join(f"| {' | '.join(map(str, row))} |" for row in [header, ["---"] * len(header), *rows])


def span(start: int, size: int) -> str:
    return str(start) if size == 1 else f"{start}-{start + size - 1}"


def layout_table(layout: Layout, offset: int = 0) -> str:
    rows = [(f"`{part.name}`", span(offset + part.start, part.size), part.meaning) for part in layout.segments]
    return table(("segment", "indices", "meaning"), rows)


def action_table(game: Game) -> str:
    width = 13 if len(game.cards) % 13 == 0 else 8
    rows = []
    for _, numbered in groupby(enumerate(game.actions), lambda action: action[0] // width):
        numbers, names = zip(*numbered, strict=True)
        rows.append((span(numbers[0], len(numbers)), ", ".join(f"`{name}`" for name in names)))
    return table(("numbers", "names"), rows)


def token_table(game: Game) -> str:
    rows = []
    for part in game.tokens.segments:
        first, *others = (f"`{name}`" for name in game.vocabulary[game.tokens[part.name]])
        rows.append((f"`{part.name}`", span(part.start, part.size), " to ".join([first, *others[-1:]]), part.meaning))
    return table(("kind", "numbers", "names", "meaning"), rows)


def tables_of(game: Game) -> dict[str, str]:
    options = [(f"`{o.name}`", f"`{o.default!r}`", o.values, o.meaning) for o in options_of(game)]
    size, tokens = (
        game.observation.size,
        f"{game.tokens.size} [tokens](../environments.md#tokens), named in `vocabulary`.",
    )
    return {
        "options": table(("option", "default", "values", "meaning"), options),
        "actions": action_table(game),
        "observation": f"{size} numbers from 0 to 1. Seats count from the viewer.\n\n{layout_table(game.observation)}",
        "hidden": f"`env.state()` is seat 0's observation, and then:\n\n{layout_table(game.hidden, size)}",
        "tokens": f"{tokens}\n\n{token_table(game)}",
    }


def filled_page(game: Game) -> str:
    text = (PAGES / f"{game.name}.md").read_text(encoding="utf-8")
    for name, content in tables_of(game).items():
        if game.small and name in _AS_IN_THE_PARENT:
            continue
        before, _, after = re.split(f"<!-- /?{name} -->", text)
        text = f"{before}<!-- {name} -->\n{content}\n<!-- /{name} -->{after}"
    return text


if __name__ == "__main__":
    for page in PAGES.glob("*.md"):
        page.write_text(filled_page(envs.GAMES[page.stem]), encoding="utf-8")

"""Fills the tables of the games' pages from their specs: `make docs`. A test fails when they have drifted."""

import re
from collections.abc import Iterable, Sequence
from itertools import groupby
from pathlib import Path

from cardzoo import envs
from cardzoo.envs.core.variant import options_of
from cardzoo.envs.kit import Game, Layout

PAGES = Path(__file__).parent.parent / "docs/games"


def table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    return "\n".join(f"| {' | '.join(map(str, row))} |" for row in [header, ["---"] * len(header), *rows])


def span(start: int, size: int) -> str:
    return str(start) if size == 1 else f"{start}-{start + size - 1}"


def layout_table(layout: Layout, parents: Layout | None, offset: int = 0) -> str:
    """A variant's page lists only what it adds."""
    own = layout.segments[len(parents or ()) :]
    rows = [(f"`{part.name}`", span(offset + part.start, part.size), part.meaning) for part in own]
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
    size, position, move = game.observation.size, game.features.position, game.features.move
    parent = game.parent if game.parent and game.parent.name != game.name else None  # Versions share a page.
    after = f" It begins as in [{parent.title}]({parent.name}.md), and goes on with:" if parent else ""
    return {
        "options": table(("option", "default", "values", "meaning"), options),
        "actions": action_table(game),
        "observation": f"An observation has {size} numbers from 0 to 1. Seats are counted from the viewer.{after}\n\n"
        + layout_table(game.observation, parent and parent.observation),
        "hidden": "`env.state()` is the observation of seat 0, followed by what is hidden:\n\n"
        + layout_table(game.hidden, parent and parent.hidden, size),
        "features": f"The row of a position has {position.size} numbers.{after}\n\n"
        + layout_table(position, parent and parent.features.position)
        + f"\n\nThe row of a legal move has {move.size} numbers.{after}\n\n"
        + layout_table(move, parent and parent.features.move),
        "tokens": f"There are {game.tokens.size} [tokens](../environments.md). The game's `vocabulary` names each.\n\n"
        + token_table(game),
    }


def filled_page(game: Game) -> str:
    tables, text = tables_of(game), (PAGES / f"{game.name}.md").read_text(encoding="utf-8")
    return re.sub(
        r"(?s)<!-- (\w+) -->.*?<!-- /\1 -->", lambda m: f"<!-- {m[1]} -->\n{tables[m[1]]}\n<!-- /{m[1]} -->", text
    )


if __name__ == "__main__":
    for page in PAGES.glob("*.md"):
        page.write_text(filled_page(envs.GAMES[page.stem]), encoding="utf-8")

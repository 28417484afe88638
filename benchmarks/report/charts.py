"""The report's charts. Each is drawn once, and saved in every format that the page offers."""

import functools
import io
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, Any

import numpy as np

from cardzoo.benchmarks.tournaments.game_results import GameResults, Group, Standing
from cardzoo.envs.rendering.wording import short_names
from cardzoo.envs.util.extras import import_extra

if TYPE_CHECKING:
    from matplotlib import colors, figure, font_manager, style
else:
    _PARTS = ("colors", "figure", "font_manager", "style")
    colors, figure, font_manager, style = (import_extra(f"matplotlib.{name}", "report") for name in _PARTS)

# A name with dollar signs is no formula. Journals refuse Type 3 fonts. With no salt and no date, output is repeatable.
_SETTINGS = {"text.parse_math": False, "pdf.fonttype": 42, "svg.hashsalt": "cardzoo", "font.size": 9}
_METADATA: dict[str, dict[str, Any]] = {"svg": {"Date": None}, "pdf": {"CreationDate": None}}
_COLOUR = "#20704c"
_MOST_WITH_FIGURES = 12  # A larger matrix has colours only.


Chart = Callable[[GameResults], figure.Figure]


def charts_of(game: GameResults) -> dict[str, Chart]:
    """Those that its results have something for, by name."""
    charts = (
        ("ratings", ratings, game.standings),
        ("pair scores", pair_scores, game.pairs),
        ("cross-play", cross_play, game.cross_play),
        ("groups", groups, game.groups),
    )
    return {name: chart for name, chart, rows in charts if rows}


def files_of(chart: Chart, game: GameResults) -> dict[str, bytes]:
    """The chart's files, by their endings."""
    files = {}
    families, missing = fonts_for(game)
    # An SVG holds the shapes of its letters. Where some are missing, it leaves its text to the reader's own fonts.
    fonts = {"font.family": families, "svg.fonttype": "none" if missing else "path"}
    with style.context(["default", _SETTINGS | fonts]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # The report says so, once.
        drawn = chart(game)
        for ending, metadata in _METADATA.items():
            buffer = io.BytesIO()
            drawn.savefig(buffer, format=ending, metadata=metadata, bbox_inches="tight")
            files[ending] = buffer.getvalue()
    return files


def fonts_for(game: GameResults) -> tuple[list[str], str]:
    """The installed fonts that draw the entrants' and groups' names, and the characters that none of them has."""
    return _fonts_with(frozenset("".join([*_labels(game), *short_names([each.group for each in game.groups])])))


@functools.cache
def _fonts_with(characters: frozenset[str]) -> tuple[list[str], str]:
    families, missing = ["DejaVu Sans"], set(characters)
    for path in _font_files():
        with suppress(OSError, RuntimeError, NotImplementedError):  # Not every file in a folder of fonts can be used.
            font = font_manager.get_font(path)
            if found := {each for each in missing if font.get_char_index(ord(each))}:
                font_manager.fontManager.addfont(path)
                families.append(font.family_name)
                missing -= found
        if not missing:
            break
    return [*dict.fromkeys(families), "sans-serif"], "".join(sorted(missing))


def _font_files() -> Iterator[str]:
    """Matplotlib's own font, and then the system's. Its stored list of those misses any that were installed since."""
    yield font_manager.findfont("DejaVu Sans")
    yield from sorted(font_manager.findSystemFonts())


def _labels(game: GameResults) -> list[str]:
    return short_names([standing.agent for standing in game.standings])


def ratings(game: GameResults) -> figure.Figure:
    return _intervals(game.id, _labels(game), game.standings)


def groups(game: GameResults) -> figure.Figure:
    labels = short_names([group.group for group in game.groups])
    return _intervals(f"{game.id}: means over training seeds", labels, game.groups)


def _intervals(title: str, labels: list[str], rated: Sequence[Standing | Group]) -> figure.Figure:
    drawn = figure.Figure((4.6, 0.7 + 0.38 * len(rated)))
    axes, rows = drawn.subplots(), range(len(rated))
    elo, low, high = np.array([(each.elo, each.elo_low, each.elo_high) for each in rated]).T
    axes.axvline(0, color="0.6", linewidth=0.8)
    axes.hlines(rows, low, high, color=_COLOUR, linewidth=1.6)
    axes.plot([*low, *high], [*rows, *rows], "|", color=_COLOUR, markersize=7)
    axes.plot(elo, rows, "o", color=_COLOUR, markersize=4.5)
    axes.set_yticks(rows, labels)
    axes.set(ylim=(len(rows) - 0.5, -0.5), xlabel="Elo rating, with its 95% interval", title=title)
    axes.grid(axis="x", color="0.92")
    axes.set_axisbelow(True)
    axes.spines[["top", "right"]].set_visible(False)
    return drawn


def pair_scores(game: GameResults) -> figure.Figure:
    # In `solo` with three sides or more, the reverse of a pair is other games, and is a pair itself.
    cells = {(pair.b, pair.a): 1 - pair.score for pair in game.pairs}
    cells |= {(pair.a, pair.b): pair.score for pair in game.pairs}
    return _matrix(game, "row's score " + ("against column" if game.sides == 2 else "alone among column"), cells)


def cross_play(game: GameResults) -> figure.Figure:
    cells = {key: each.score for each in game.cross_play for key in ((each.a, each.b), (each.b, each.a))}
    return _matrix(game, "score of row beside column", cells)


def _matrix(game: GameResults, title: str, cells: dict[tuple[str, str], float]) -> figure.Figure:
    place = {standing.agent: index for index, standing in enumerate(game.standings)}
    scores = np.full((len(place), len(place)), np.nan)
    for (a, b), score in cells.items():
        scores[place[a], place[b]] = score
    shade = colors.TwoSlopeNorm(1 / game.sides, 0, 1)  # White is what equals score.
    side = min(len(place), _MOST_WITH_FIGURES) + 0.3 * max(len(place) - _MOST_WITH_FIGURES, 0)
    drawn = figure.Figure((1.3 + 0.7 * side, 0.6 + 0.45 * side))
    axes = drawn.subplots()
    mesh = axes.pcolormesh(scores, cmap="RdBu", norm=shade, edgecolors="white", linewidth=1)
    if len(place) > _MOST_WITH_FIGURES:
        drawn.colorbar(mesh)
    else:
        for row, column in np.argwhere(~np.isnan(scores)):
            score = scores[row, column]
            ink = "white" if abs(shade(score) - 0.5) > 0.3 else "black"
            axes.text(column + 0.5, row + 0.5, f"{score:.3f}", color=ink, ha="center", va="center")
    middles = np.arange(len(place)) + 0.5
    axes.set_xticks(middles, _labels(game), rotation=30, ha="right", rotation_mode="anchor")
    axes.set_yticks(middles, _labels(game))
    axes.set(ylim=(len(place), 0), facecolor="0.94", title=f"{game.id}: {title}")
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)
    return drawn

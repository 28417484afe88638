"""The report's charts. Each is drawn once, and saved in every format that the page offers."""

import io
import warnings
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np

from cardzoo.benchmarks.tournaments.results import GameResults
from cardzoo.envs.replays import seat_names
from cardzoo.envs.util.extras import import_extra

if TYPE_CHECKING:
    from matplotlib import figure, style
else:
    figure, style = (import_extra(f"matplotlib.{name}", "report") for name in ("figure", "style"))

# A name with dollar signs is no formula. Journals refuse Type 3 fonts. With no salt and no date, output is repeatable.
_SETTINGS = {"text.parse_math": False, "pdf.fonttype": 42, "svg.hashsalt": "cardzoo", "font.size": 9}
_METADATA: dict[str, dict[str, Any]] = {"svg": {"Date": None}, "pdf": {"CreationDate": None}}
_COLOUR = "#20704c"
_MOST_WITH_FIGURES = 12  # A larger matrix has colours only.


def files_of(chart: Callable[[GameResults], figure.Figure], game: GameResults) -> dict[str, bytes]:
    """The chart's files, by their endings."""
    files = {}
    with style.context(["default", _SETTINGS]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # The tables beside the chart have every name in full.
        drawn = chart(game)
        for ending, metadata in _METADATA.items():
            buffer = io.BytesIO()
            drawn.savefig(buffer, format=ending, metadata=metadata, bbox_inches="tight")
            files[ending] = buffer.getvalue()
    return files


def _labels(game: GameResults) -> list[str]:
    return seat_names([standing.agent for standing in game.standings])


def ratings(game: GameResults) -> figure.Figure:
    drawn = figure.Figure((4.6, 0.7 + 0.38 * len(game.standings)))
    axes, rows = drawn.subplots(), range(len(game.standings))
    elo, low, high = np.array([(each.elo, each.elo_low, each.elo_high) for each in game.standings]).T
    axes.axvline(0, color="0.6", linewidth=0.8)
    axes.hlines(rows, low, high, color=_COLOUR, linewidth=1.6)
    axes.plot([*low, *high], [*rows, *rows], "|", color=_COLOUR, markersize=7)
    axes.plot(elo, rows, "o", color=_COLOUR, markersize=4.5)
    axes.set_yticks(rows, _labels(game))
    axes.set(ylim=(len(rows) - 0.5, -0.5), xlabel="Elo rating, with its 95% interval", title=game.id)
    axes.grid(axis="x", color="0.92")
    axes.set_axisbelow(True)
    axes.spines[["top", "right"]].set_visible(False)
    return drawn


def pair_scores(game: GameResults) -> figure.Figure:
    place = {standing.agent: index for index, standing in enumerate(game.standings)}
    scores = np.full((len(place), len(place)), np.nan)
    for pair in game.pairs:
        scores[place[pair.a], place[pair.b]], scores[place[pair.b], place[pair.a]] = pair.score, 1 - pair.score
    side = min(len(place), _MOST_WITH_FIGURES) + 0.3 * max(len(place) - _MOST_WITH_FIGURES, 0)
    drawn = figure.Figure((1.3 + 0.7 * side, 0.6 + 0.45 * side))
    axes = drawn.subplots()
    mesh = axes.pcolormesh(scores, cmap="RdBu", vmin=0, vmax=1, edgecolors="white", linewidth=1)
    if len(place) > _MOST_WITH_FIGURES:
        drawn.colorbar(mesh)
    else:
        for row, column in np.argwhere(~np.isnan(scores)):
            score = scores[row, column]
            ink = "white" if abs(score - 0.5) > 0.3 else "black"
            axes.text(column + 0.5, row + 0.5, f"{score:.3f}", color=ink, ha="center", va="center")
    middles = np.arange(len(place)) + 0.5
    axes.set_xticks(middles, _labels(game), rotation=30, ha="right", rotation_mode="anchor")
    axes.set_yticks(middles, _labels(game))
    axes.set(ylim=(len(place), 0), facecolor="0.94", title=f"{game.id}: row's score against column")
    axes.tick_params(length=0)
    axes.spines[:].set_visible(False)
    return drawn

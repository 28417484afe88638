"""The report's HTML. Whatever comes from the folder passes through `escape`."""

import base64
import logging
from collections.abc import Sequence
from importlib import resources

from cardzoo.benchmarks.report.games import SingleGames, note
from cardzoo.benchmarks.report.verdict import verdict
from cardzoo.benchmarks.tournaments import tables
from cardzoo.benchmarks.tournaments.folder import load_results
from cardzoo.benchmarks.tournaments.results import GameResults, Results
from cardzoo.envs.rendering.pages import escape, page
from cardzoo.envs.rendering.wording import options_in_words
from cardzoo.envs.util.files import AnyPath, replacing, resolve
from cardzoo.envs.util.text import printable

STYLE = resources.files("cardzoo.benchmarks.report").joinpath("report.css").read_text(encoding="utf-8")
_MEDIA_TYPES = {"svg": "image/svg+xml", "pdf": "application/pdf"}


def write_report(folder: AnyPath, path: AnyPath, *, results: Results | None = None) -> None:
    """Write one HTML page about the tournament in `folder`, which need not have finished. No bot is run.

    Give `results` to show them in place of the folder's own, for example with fewer deals or other groups.
    """
    results = results or load_results(folder)
    if not results.games:
        raise ValueError(f"{folder} has no results yet. Play on with --resume.")
    single = SingleGames(resolve(folder), results.games)
    links = [(f"game-{index}", game.id) for index, game in enumerate(results.games)]
    links += [("watch", "Replays"), ("reproduce", "Reproduce")]
    parts = [
        "<nav>" + " ".join(f'<a href="#{anchor}">{escape(text)}</a>' for anchor, text in links) + "</nav>",
        _introduction(results),
        *(
            f'<h2 id="game-{index}">{escape(game.id)}</h2>{_game(game, single)}'
            for index, game in enumerate(results.games)
        ),
        f'<h2 id="watch">Replays</h2>{single.replays()}',
        f'<h2 id="reproduce">Reproduce</h2>{_origin(results)}',
    ]
    with replacing(path) as file:
        file.write(page("Tournament report", "\n".join(parts), STYLE))


def table(kind: str, listing: tables.Listing) -> str:
    names, figures, rows = listing

    def cells(tag: str, values: Sequence[object]) -> str:
        classes = ["name"] * len(names) + ["figure"] * len(figures)
        return "".join(f'<{tag} class="{c}">{escape(value)}</{tag}>' for c, value in zip(classes, values, strict=True))

    body = "".join(f"<tr>{cells('td', row)}</tr>" for row in rows)
    head = f"<thead><tr>{cells('th', [*names, *figures])}</tr></thead>"
    return f'<div class="scroll"><table class="{kind}">{head}<tbody>{body}</tbody></table></div>'


def _introduction(results: Results) -> str:
    text = (
        f"{tables.LINEUPS[results.settings['lineup']]} A score is a share of the wins. Ratings count "
        f"from {results.settings['agents'][0]['name']} at 0, and compare only within one game."
    )
    if any(game.pairs for game in results.games):
        text += " A margin is a's mean lead in points, and var. cut is the part of the variance"
        text += " that swapping seats removed."
    if any(game.nash for game in results.games):
        text += " Nash is the score against the mixture of entrants that none of them beats, so the best have 0.5."
    return note(text) if results.complete else note(text) + note(tables.CUT_SHORT, "warning")


def _game(game: GameResults, single: SingleGames) -> str:
    parts = [note(verdict(game), "strongest"), note(f"{tables.extent(game)}: {options_in_words(game.options)}.")]
    if warning := tables.warning(game):
        parts.append(note(warning, "warning"))
    parts.append(_charts(game))
    for title, listing in tables.sections(game):
        caption = note(tables.CAPTIONS[title]) if title in tables.CAPTIONS else ""
        parts.append(f"<h3>{title}</h3>{caption}{table(title.lower().replace(' ', '-'), listing)}")
    return "".join([*parts, f"<h3>Forfeits</h3>{single.forfeits(game)}"])


def _charts(game: GameResults) -> str:
    from cardzoo.benchmarks.report import charts  # Picking a game from a folder must work without Matplotlib.

    figures = []
    for name, chart in charts.charts_of(game).items():
        addresses = {
            ending: f"data:{_MEDIA_TYPES[ending]};base64,{base64.b64encode(content).decode()}"
            for ending, content in charts.files_of(chart, game).items()
        }
        stem = escape(f"{game.game}-{name.replace(' ', '-')}")
        links = "".join(f'<a download="{stem}.{end}" href="{to}">{end.upper()}</a>' for end, to in addresses.items())
        picture = f'<img alt="Chart of the {name}" src="{addresses["svg"]}">'
        figures.append(f"<figure>{picture}<figcaption>Save as {links}</figcaption></figure>")
    parts = [f'<div class="charts">{"".join(figures)}</div>']
    if missing := charts.fonts_for(game)[1]:
        trouble = (
            f"No font on the computer that wrote this report has the characters {missing:.40}, so the PDF charts of "
            f"{game.id} show boxes for them. Install a font that has them, such as Noto Sans, or rename the entrants."
        )
        logging.getLogger("cardzoo.report").warning(printable(trouble))
        parts.append(note(trouble, "warning"))
    return "".join(parts)


def _origin(results: Results) -> str:
    if results.command:
        command = f'<pre id="command">{escape(results.command)}</pre>'
    else:
        command = note(
            "Some entrants or settings can only be given from Python, so no command plays these games again."
        )
    versions = ", ".join(f"{name} {version}" for name, version in results.versions.items())
    entrants = [
        [agent["name"], agent["spec"] or "a Python object", agent["version"] or ""]
        for agent in results.settings["agents"]
    ]
    origin = note(f"Played with seed {results.seed} on {versions}.")
    return command + origin + table("entrants", tables.Listing(["entrant", "spec", "version"], [], entrants))

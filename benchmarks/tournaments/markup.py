"""A listing as a table in Markdown or LaTeX. Whatever a name holds, it stays text in its own cell."""

import re

from cardzoo.benchmarks.tournaments.formatting import Listing
from cardzoo.envs.util.text import printable

# Besides Markdown's own marks: GitHub's mathematics, mentions, emoji and bare links.
_MARKDOWN_MARKS = re.compile(r"[\\`*_\[\]<>|&~$#@^]|:(?=//|[\w+-]+:)|(?<=www)\.", re.IGNORECASE)
_LATEX_MARKS = str.maketrans(
    {mark: f"\\{mark}" for mark in "{}$&#_%"}
    # At the start of a row, these would be taken as arguments of the command that ended the one before.
    | {mark: f"{{{mark}}}" for mark in "[]*("}
    | {
        "\\": r"\textbackslash{}",
        "^": r"\textasciicircum{}",
        "~": r"\textasciitilde{}",
        "`": r"\textasciigrave{}",
        "'": r"\textquotesingle{}",
        '"': r"\texttt{\char34}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
    }
)


def markdown(title: str, listing: Listing) -> str:
    rows = [[_markdown_text(cell) for cell in row] for row in [listing.names + listing.figures, *listing.rows]]
    rows.insert(1, ["---"] * len(listing.names) + ["---:"] * len(listing.figures))
    return f"**{_markdown_text(title).strip()}**\n\n" + "".join(f"| {' | '.join(row)} |\n" for row in rows)


def latex(title: str, listing: Listing) -> str:
    """The document needs the package booktabs."""
    names = len(listing.names)
    head = [_latex_text(cell) for cell in listing.names + listing.figures]
    body = [[*map(_latex_text, row[:names]), *map(_latex_figure, row[names:])] for row in listing.rows]
    head_line, *body_lines = (" & ".join(row) + r" \\" for row in [head, *body])
    lines = [
        r"\begin{table}",
        r"\centering",
        rf"\caption{{{_latex_text(title)}}}",
        rf"\begin{{tabular}}{{{'l' * names}{'r' * len(listing.figures)}}}",
        r"\toprule",
        head_line,
        r"\midrule",
        *body_lines,
        r"\bottomrule",
        r"\end{tabular}",
        r"\end{table}",
    ]
    return "\n".join(lines) + "\n"


def _markdown_text(text: str) -> str:
    return _MARKDOWN_MARKS.sub(r"\\\g<0>", printable(text))


def _latex_text(text: str) -> str:
    return re.sub("-(?=-)", "-{}", printable(text).translate(_LATEX_MARKS))  # Two hyphens would make a dash.


def _latex_figure(text: str) -> str:
    return re.sub(r"(?<!\w)-(?=\d)", "$-$", _latex_text(text))

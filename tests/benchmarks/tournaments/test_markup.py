import re

import pytest
from markdown_it import MarkdownIt

from cardzoo.benchmarks.tournaments.tables import Listing, latex, markdown
from cardzoo.envs.util.text import printable

NAMES = [
    "search-v0:rollouts=10",
    "a|b\\|c\\",
    "<img src=x> &amp; <https://example.com>",
    "[link](x) ![picture](x)",
    "**bold** _it_ `code` ~~gone~~",
    "two\nlines\x1b[31m",
    "$x^2$ 100% #1 {a}",
    r"\input{notes} ^^5c",
    "[1cm]",
    "*",
    "Żółw 龍",
]


def listing(name):
    return Listing(["agent"], ["Elo", "95% interval"], [[name, "-12", "-30 to +6"]])


@pytest.mark.parametrize("name", NAMES)
def test_a_markdown_reader_sees_a_name_as_text_in_its_cell(name):
    tokens = MarkdownIt("commonmark").enable(["table", "strikethrough"]).parse(markdown(name, listing(name)))
    title, *cells = (token.children for token in tokens if token.type == "inline")
    assert [part.content for part in title if part.content] == [printable(name)]
    expected = ["agent", "Elo", "95% interval", printable(name), "-12", "-30 to +6"]
    assert [[(part.type, part.content) for part in cell] for cell in cells] == [[("text", text)] for text in expected]


def test_markdown_leaves_ordinary_names_alone_and_breaks_bare_links():
    assert "| search-v0:rollouts=10 | -12 | -30 to +6 |" in markdown("Belote", listing(NAMES[0]))
    assert r"| https\://www\.example.com |" in markdown("Belote", listing("https://www.example.com"))


def test_a_latex_table():
    assert latex("crazy_eights-v0", listing("run--1")).splitlines() == [
        r"\begin{table}",
        r"\centering",
        r"\caption{crazy\_eights-v0}",
        r"\begin{tabular}{lrr}",
        r"\toprule",
        r"agent & Elo & 95\% interval \\",
        r"\midrule",
        r"run-{}-1 & $-$12 & $-$30 to +6 \\",
        r"\bottomrule",
        r"\end{tabular}",
        r"\end{table}",
    ]


@pytest.mark.parametrize("name", NAMES)
def test_a_name_brings_no_command_into_latex(name):
    lines = latex("Belote", listing(name)).splitlines()
    assert len(lines) == 11
    cell = lines[7].removesuffix(r" & $-$12 & $-$30 to +6 \\")
    letters = re.sub(r"\\text[a-z]+\{\}|\\[{}$&#_%]|\{[\[\]*(]\}", "", cell)
    assert not set(letters) & set("\\{}$&#_%^~[*<>|")

"""The manual is true: its code runs, its tables match the specs, and its links lead somewhere."""

import re
import runpy

import pytest

import support
from cardzoo import envs

PAGES = [support.ROOT / "README.md", *sorted((support.ROOT / "docs").rglob("*.md"))]


def page_id(page):
    return str(page.relative_to(support.ROOT))


def python_blocks(page):
    return re.findall(r"^```python\n(.*?)^```", page.read_text(encoding="utf-8"), re.MULTILINE | re.DOTALL)


def on_a_small_budget(block):
    return block.replace("2_000_000, 20_000", "8_000, 100").replace("seeds=3", "seeds=2")


@pytest.mark.parametrize("page", list(filter(python_blocks, PAGES)), ids=page_id)
def test_the_code_runs(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    namespace = {"__name__": "manual"}
    for block in python_blocks(page):
        exec(compile(on_a_small_budget(block), page_id(page), "exec"), namespace)


@pytest.mark.parametrize("game", support.ALL_GAMES)
def test_the_tables_match_the_spec(game):
    filled = runpy.run_path(str(support.ROOT / "tools/tables.py"))["filled_page"](envs.GAMES[game])
    assert (support.ROOT / f"docs/games/{game}.md").read_text(encoding="utf-8") == filled, "run `make docs`"


def test_the_reference_matches_the_docstrings():
    made = runpy.run_path(str(support.ROOT / "tools/reference.py"))["page"]()
    assert (support.ROOT / "docs/reference.md").read_text(encoding="utf-8") == made, "run `make docs`"


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(encoding="utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=page_id)
def test_links_lead_somewhere(page):
    prose = re.sub(r"```.*?```|`[^`\n]*`", "", page.read_text(encoding="utf-8"), flags=re.DOTALL)
    for link in re.findall(r"\]\((?!https?:)([^)]+)\)", prose):
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        assert target.exists(), link
        assert not anchor or anchor in anchors(target), link


def test_every_test_that_the_guarantees_name_exists():
    text = (support.ROOT / "docs/guarantees.md").read_text(encoding="utf-8")
    sources = "".join(path.read_text(encoding="utf-8") for path in (support.ROOT / "tests").rglob("test_*.py"))
    assert all(f"def {name}(" in sources for name in re.findall(r"`(test_\w+)`", text))
    assert all((support.ROOT / path).exists() for path in re.findall(r"`(tests/[^`]*)`", text))

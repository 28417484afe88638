"""The manual is true: its code runs, its tables match the specs, and its links lead somewhere."""

import ast
import importlib
import re
import runpy
import subprocess
import sys

import griffe
import pytest

import support
from cardzoo import envs

PAGES = [support.ROOT / "README.md", *sorted((support.ROOT / "docs").rglob("*.md"))]
PUBLIC_MODULES = re.findall(
    r"^::: (.*)", (support.ROOT / "docs/reference.md").read_text(encoding="utf-8"), re.MULTILINE
)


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


def test_the_page_of_commands_matches_the_help(tmp_path):
    command = [sys.executable, "-m", "typer", "tools/commands.py", "utils", "docs", "--name", "cardzoo"]
    command += ["--title", "Commands and flags", "--output", tmp_path / "page.md"]
    subprocess.run(command, cwd=support.ROOT, check=True)
    made = (tmp_path / "page.md").read_text(encoding="utf-8")
    assert (support.ROOT / "docs/commands.md").read_text(encoding="utf-8") == made, "run `make docs`"


@pytest.fixture(scope="module")
def package():
    return griffe.load("cardzoo", search_paths=[support.ROOT / ".typing"], resolve_aliases=True)


def unexplained_members(kind):
    """A field may be explained in the docstring of its class, where its name stands in backticks."""
    told = kind.docstring.value if kind.docstring else ""
    members = {name: member for name, member in kind.all_members.items() if not name.startswith("_")}
    return [f"{kind.name}.{name}" for name, each in members.items() if not each.docstring and f"`{name}`" not in told]


@pytest.mark.parametrize("module", PUBLIC_MODULES)
def test_every_public_name_has_a_sentence(package, module):
    module = package[module.removeprefix("cardzoo.")]
    names = [module[name] for name in module.exports or ()]
    bare = [each.name for each in names if not each.docstring]
    bare += [member for each in names if each.is_class for member in unexplained_members(each)]
    assert module.docstring and not bare, " ".join(bare)


def is_public(module, name):
    if module.startswith("cardzoo.envs.games"):  # A variant imports the game that it changes.
        return module.count(".") <= 3
    is_listed = module in PUBLIC_MODULES and (name is None or name in importlib.import_module(module).__all__)
    return is_listed or f"{module}.{name}" in PUBLIC_MODULES


def test_guides_and_examples_import_only_public_names():
    programs = [block for page in PAGES for block in python_blocks(page)]
    programs += [path.read_text(encoding="utf-8") for path in (support.ROOT / "examples").glob("*.py")]
    nodes = [node for program in programs for node in ast.walk(ast.parse(program))]
    imported = {(each.name, None) for node in nodes if isinstance(node, ast.Import) for each in node.names}
    imported |= {(node.module, each.name) for node in nodes if isinstance(node, ast.ImportFrom) for each in node.names}
    ours = {each for each in imported if each[0].partition(".")[0] == "cardzoo"}
    assert ("cardzoo", "envs") in ours
    assert [each for each in ours if not is_public(*each)] == []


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

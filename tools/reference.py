"""Writes docs/reference.md from the docstrings of the public names: `make docs`. A test fails when it has drifted."""

import dataclasses
import importlib
import inspect
from collections.abc import Iterator
from pathlib import Path
from typing import Any

PAGE = Path(__file__).parent.parent / "docs/reference.md"
MODULES = ("envs", "agents", "benchmarks", "benchmarks.statistics", "benchmarks.report", "envs.rendering", "envs.kit")
INTRODUCTION = """# Reference

The public names, from their docstrings. They keep working in every later release, and nothing else is promised.
`cardzoo COMMAND --help` lists the flags.
"""


def signature(function: Any) -> str:
    """Without `self` and the types, which an editor shows better."""
    parameters = [each for each in inspect.signature(function).parameters.values() if each.name not in ("self", "cls")]
    return str(inspect.Signature([each.replace(annotation=each.empty) for each in parameters]))


def docstring(thing: Any) -> str:
    text = inspect.cleandoc(thing.__doc__ or "")
    return "" if text.startswith(f"{getattr(thing, '__name__', '')}(") else text  # A dataclass makes one up.


def members(kind: type) -> Iterator[str]:
    fields = [each.name for each in dataclasses.fields(kind)] if dataclasses.is_dataclass(kind) else []
    if fields := [name for name in [*fields, *getattr(kind, "_fields", ())] if not name.startswith("_")]:
        yield f"- Fields: {', '.join(f'`{name}`' for name in fields)}."
    ours = [each for each in reversed(kind.__mro__) if each.__module__.startswith("cardzoo.")]
    for name, member in {name: member for each in ours for name, member in vars(each).items()}.items():
        function = getattr(member, "__func__", member)
        if not name.startswith("_") and (
            inspect.isfunction(function) or hasattr(member, "fget") or hasattr(member, "func")
        ):
            call = signature(function) if inspect.isfunction(function) else ""
            yield f"- `{name}{call}` {' '.join(docstring(function).split())}".rstrip()


def entries(module: Any) -> Iterator[str]:
    others = []
    for name in module.__all__:
        thing = getattr(module, name)
        thing = getattr(thing, "py_func", thing)
        if inspect.isclass(thing) and thing.__module__.startswith("cardzoo."):
            yield from (f"### `{name}`", docstring(thing), "\n".join(members(thing)))
        elif inspect.isfunction(thing):
            yield from (f"### `{name}`", f"`{name}{signature(thing)}`", docstring(thing))
        else:
            others.append(f"`{name}`")
    if others:
        yield from ("### Constants and types", f"{', '.join(others)}.")


def page() -> str:
    parts = [INTRODUCTION.strip()]
    for name in MODULES:
        module = importlib.import_module(f"cardzoo.{name}")
        parts += [f"## cardzoo.{name}", docstring(module), *entries(module)]
    return "\n\n".join(filter(None, parts)) + "\n"


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")

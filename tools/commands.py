"""The whole command, from which Typer writes docs/commands.md: `make docs`."""

from cardzoo.cli.main import build_app

app = build_app([])

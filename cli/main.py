"""The `cardzoo` command. Results go to standard output, and progress and errors to standard error."""

import importlib
import io
import logging
import os
import sys
from importlib.metadata import version
from typing import Annotated, NoReturn

import typer

# Each is a function in the module of its name. Only the one that is asked for is imported.
COMMANDS = ("games", "tournament", "compare", "train", "exploit", "play", "replay", "speed")
BAD_INPUT, INTERRUPTED = 2, 130


class _SayOnce(logging.Handler):
    def __init__(self) -> None:
        super().__init__()
        self.said: set[str] = set()

    def emit(self, record: logging.LogRecord) -> None:
        if (message := record.getMessage()) not in self.said:
            self.said.add(message)
            print(message, file=sys.stderr)


def _show_version(asked: bool) -> None:
    if asked:
        print(f"cardzoo {version('cardzoo')}")
        raise typer.Exit


def _about(
    _: Annotated[bool, typer.Option("--version", callback=_show_version, help="Print the version and exit.")] = False,
) -> None:
    """Train and benchmark agents on hidden-information games."""


def _build(arguments: list[str]) -> typer.Typer:
    app = typer.Typer(add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)
    app.callback()(_about)
    for name in arguments[:1] if arguments and arguments[0] in COMMANDS else COMMANDS:
        app.command(name)(getattr(importlib.import_module(f"cardzoo.cli.{name}"), name))
    return app


def _announce_compiling() -> None:
    from cardzoo.envs.kit.jit import compile_log  # Slow, so it is imported where Ctrl-C leaves without a traceback.

    compile_log.setLevel(logging.INFO)
    compile_log.addHandler(_SayOnce())
    compile_log.propagate = False


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # A name that cannot be encoded must not cost the results.
    arguments = sys.argv[1:] or ["--help"]
    try:
        _announce_compiling()
        sys.exit(_build(arguments)(arguments, prog_name="cardzoo", standalone_mode=False))
    except (KeyboardInterrupt, typer.Abort):
        sys.exit(INTERRUPTED)
    except typer.TyperException as error:
        _fail(f"{error.format_message().rstrip('.')}. See --help.")
    except (ValueError, OSError, ImportError) as error:  # What the library raises for bad input or a missing extra.
        if os.environ.get("CARDZOO_TRACEBACK"):
            raise
        _fail(str(error))


def _fail(message: str) -> NoReturn:
    from cardzoo.envs.util.text import printable

    print(f"Error: {printable(message)}", file=sys.stderr)
    sys.exit(BAD_INPUT)


if __name__ == "__main__":
    main()

"""The `cardzoo` command. Results go to standard output, and progress and errors to standard error."""

import importlib
import io
import logging
import os
import sys
import traceback
from importlib.metadata import version
from pathlib import Path
from typing import Annotated, Any, NoReturn

import typer

# Each is a function in the module of its name. Only the one that is asked for is imported.
COMMANDS: tuple[str, ...] = ("games", "tournament", "compare", "benchmark", "train", "sweep", "learn", "exploit")
COMMANDS += ("leaderboard", "play", "replay", "dataset", "serve", "check", "speed")
BAD_INPUT, INTERRUPTED, READER_LEFT = 2, 130, 141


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


def build_app(arguments: list[str]) -> typer.Typer:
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


def _run(arguments: list[str]) -> Any:
    if sys.stdout is None:
        raise ValueError("Standard output is closed, so the results would be lost. Send it to a file, or to /dev/null.")
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # A name that cannot be encoded must not cost the results.
    _announce_compiling()
    try:
        status = build_app(arguments)(arguments, prog_name="cardzoo", standalone_mode=False)
    except (SystemExit, typer.Abort) as error:
        # Typer and rich would end quietly here, with a status that means something else.
        if isinstance(error.__context__, BrokenPipeError | EOFError):
            raise error.__context__ from None
        raise
    sys.stdout.flush()
    return status


def main() -> None:
    sys.stderr = sys.stderr or Path(os.devnull).open("w")  # noqa: SIM115 (for as long as the process lives)
    try:
        sys.exit(_run(sys.argv[1:] or ["--help"]))
    except (KeyboardInterrupt, typer.Abort):
        sys.exit(INTERRUPTED)
    except BrokenPipeError:  # As behind `| head`.
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
        sys.exit(READER_LEFT)
    except typer.TyperException as error:
        _fail(f"{error.format_message().rstrip('.')}. See --help.")
    except Exception as error:
        # The library raises these for bad input or a missing extra.
        if isinstance(error, ValueError | OSError | ImportError) and not os.environ.get("CARDZOO_TRACEBACK"):
            _fail(str(error))
        traceback.print_exc()
        sys.exit(BAD_INPUT)  # Python's own status, 1, is a verdict of `compare`.


def _fail(message: str) -> NoReturn:
    from cardzoo.envs.util.text import printable

    print(f"Error: {printable(message)}", file=sys.stderr)
    sys.exit(BAD_INPUT)

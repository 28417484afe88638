"""`cardzoo tournament --report`."""

import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Annotated

import typer

from cardzoo.cli.shared import progress
from cardzoo.envs.extras import import_extra
from cardzoo.envs.text import printable

Report = Annotated[
    Path | None,
    typer.Option(metavar="FILE", help="Also write an HTML report. With --out alone, report on that folder's games."),
]


@contextmanager
def reporting(report: Path | None, out: Path | None) -> Iterator[Path | None]:
    """Yields the folder to play into, and then writes its report. What would prevent that is refused before play."""
    if report is None:
        yield out
        return
    if report.suffix.lower() not in (".html", ".htm") or report.is_dir():
        raise ValueError(f"Cannot write {report}: give --report the name of a file that ends in .html.")
    import_extra("matplotlib", "report")
    from cardzoo.benchmarks.report import write_report

    try:
        tempfile.TemporaryFile(dir=next(parent for parent in report.absolute().parents if parent.exists())).close()
    except OSError as error:
        raise OSError(f"Cannot write {report}: {error.strerror}. Give --report another place.") from None
    with ExitStack() as stack:
        folder = out or Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="cardzoo-")))
        yield folder
        write_report(folder, report)
    progress.print(printable(f"Wrote {report}."), soft_wrap=True)

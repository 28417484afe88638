"""`cardzoo tournament --report`."""

import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Annotated

import typer

from cardzoo.cli.shared import progress
from cardzoo.cli.watching import check_writable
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
    if report.suffix.lower() not in (".html", ".htm"):
        raise ValueError(f"Cannot write {report}: give --report the name of a file that ends in .html.")
    check_writable(report, "--report")
    import_extra("matplotlib", "report")
    from cardzoo.benchmarks.report import write_report

    with ExitStack() as stack:
        folder = out or Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="cardzoo-")))
        yield folder
        write_report(folder, report)
    progress.print(printable(f"Wrote {report}."), soft_wrap=True)

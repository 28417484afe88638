"""The files that `cardzoo tournament` writes once it has its results: `--csv` and `--report`."""

from pathlib import Path
from typing import Annotated

import typer

from cardzoo.benchmarks.tournaments.store import FILES
from cardzoo.cli.shared import progress
from cardzoo.envs.util.extras import import_extra
from cardzoo.envs.util.files import check_outputs
from cardzoo.envs.util.text import printable

Csv = Annotated[Path | None, typer.Option(metavar="FILE", help="Also write the results as CSV.")]
Report = Annotated[
    Path | None,
    typer.Option(metavar="FILE", help="Also write an HTML report. With --out alone, report on that folder's games."),
]


def check_files(csv: Path | None, report: Path | None, out: Path | None) -> None:
    """Refuse before play what would keep either file from being written after it."""
    # The folder's own results.csv is the same table, so --csv may name it.
    check_outputs({"--csv": csv, "--report": report}, out, [name for name in FILES if name != "results.csv"])
    if report is not None:
        if report.suffix.lower() not in (".html", ".htm"):
            raise ValueError(f"Cannot write {report}: give --report the name of a file that ends in .html.")
        import_extra("matplotlib", "report")


def save_report(folder: Path, report: Path) -> None:
    from cardzoo.benchmarks.report import write_report

    write_report(folder, report)
    progress.print(printable(f"Wrote {report}."), soft_wrap=True)

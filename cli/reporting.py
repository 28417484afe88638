"""The files that `cardzoo tournament` writes once it has its results: `--csv` and `--report`."""

from pathlib import Path
from typing import Annotated

import typer

from cardzoo.benchmarks.tournaments.stored import OUTCOMES, RECORDS, SETTINGS
from cardzoo.cli.shared import progress
from cardzoo.cli.watching import check_writable
from cardzoo.envs.util.extras import import_extra
from cardzoo.envs.util.text import printable

Csv = Annotated[Path | None, typer.Option(metavar="FILE", help="Also write the results as CSV.")]
Report = Annotated[
    Path | None,
    typer.Option(metavar="FILE", help="Also write an HTML report. With --out alone, report on that folder's games."),
]


def check_files(csv: Path | None, report: Path | None, out: Path | None) -> None:
    """Refuse before play what would keep either file from being written after it."""
    if csv is not None:
        check_writable(csv, "--csv")
        if out is not None and csv.resolve() in [(out / name).resolve() for name in (SETTINGS, OUTCOMES, RECORDS)]:
            raise ValueError(f"{csv} holds the tournament itself. Give --csv another name.")
    if report is not None:
        if report.suffix.lower() not in (".html", ".htm"):
            raise ValueError(f"Cannot write {report}: give --report the name of a file that ends in .html.")
        check_writable(report, "--report")
        import_extra("matplotlib", "report")


def save_report(folder: Path, report: Path) -> None:
    from cardzoo.benchmarks.report import write_report

    write_report(folder, report)
    progress.print(printable(f"Wrote {report}."), soft_wrap=True)

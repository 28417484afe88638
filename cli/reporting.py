"""The files that `cardzoo tournament` writes once it has its results."""

from pathlib import Path
from typing import Annotated, NamedTuple

import typer

from cardzoo.benchmarks.tournaments.folder import FILES, HEADER, RESULTS_CSV, read_header
from cardzoo.benchmarks.tournaments.results import Results
from cardzoo.cli.shared import progress
from cardzoo.envs.util.extras import import_extra
from cardzoo.envs.util.files import check_outputs, replacing
from cardzoo.envs.util.text import printable

Csv = Annotated[Path | None, typer.Option(metavar="FILE", help="Also write the results as CSV.")]
Markdown = Annotated[Path | None, typer.Option(metavar="FILE", help="Also write the standings as Markdown.")]
Latex = Annotated[Path | None, typer.Option(metavar="FILE", help="Also write the standings as LaTeX.")]
Report = Annotated[
    Path | None,
    typer.Option(metavar="FILE", help="Also write an HTML report. With --out alone, report on that folder's games."),
]


class Files(NamedTuple):
    """Resolved paths, named as their flags are."""

    csv: Path | None
    markdown: Path | None
    latex: Path | None
    report: Path | None

    def check(self, out: Path | None, deals: int | None, stacked: Path | None) -> None:
        """Refuse before play what would lose a file, or keep one from being written after it."""
        flags = {f"--{name}": path for name, path in zip(self._fields, self, strict=True)}
        # The folder's own CSV is the same table, so --csv may name it, unless the table is to have fewer deals.
        is_own_csv = out is not None and self.csv == out / RESULTS_CSV and not _has_more(out, deals)
        check_outputs(flags | {"--csv": None} if is_own_csv else flags, out, FILES)
        for flag, path in flags.items():
            if stacked and path and stacked.is_file() and path.exists() and path.samefile(stacked):
                raise ValueError(f"{flag} would overwrite the stacked deals in {path}. Give it another name.")
        if self.report is not None:
            if self.report.suffix.lower() not in (".html", ".htm"):
                raise ValueError(f"Cannot write {self.report}: give --report the name of a file that ends in .html.")
            import_extra("matplotlib", "report")

    def write(self, results: Results, folder: Path | None) -> None:
        if self.csv is not None:
            results.write_csv(self.csv)
        for path, text in ((self.markdown, results.to_markdown), (self.latex, results.to_latex)):
            if path is not None:
                with replacing(path) as file:
                    file.write(text().encode())
        if self.report is not None and folder is not None:
            from cardzoo.benchmarks.report import write_report

            write_report(folder, self.report, results=results)
            progress.print(printable(f"Wrote {self.report}."), soft_wrap=True)


def _has_more(folder: Path, deals: int | None) -> bool:
    return deals is not None and (folder / HEADER).exists() and read_header(folder).settings.deals > deals

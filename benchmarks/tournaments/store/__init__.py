"""A tournament's folder; docs/tournaments.md has the format. Reading one never runs code from it."""

from cardzoo.benchmarks.tournaments.store.formats import FILES, FOLDER_FORMAT, HEADER, RESULTS_CSV, STACKED, Header
from cardzoo.benchmarks.tournaments.store.reading import (
    Bookmark,
    first_records,
    load_records,
    load_results,
    read_header,
    record_at,
    scan_records,
    seat_shares,
)
from cardzoo.benchmarks.tournaments.store.writing import Folder

__all__ = [
    "FILES",
    "FOLDER_FORMAT",
    "HEADER",
    "RESULTS_CSV",
    "STACKED",
    "Bookmark",
    "Folder",
    "Header",
    "first_records",
    "load_records",
    "load_results",
    "read_header",
    "record_at",
    "scan_records",
    "seat_shares",
]

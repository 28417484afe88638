"""Moved."""

from cardzoo.benchmarks.tournaments.folder import (
    FILES,
    HEADER,
    RESULTS_CSV,
    Bookmark,
    load_records,
    load_results,
    read_header,
    record_at,
    scan_records,
    seat_shares,
)

__all__ = [
    "FILES",
    "HEADER",
    "RESULTS_CSV",
    "Bookmark",
    "load_records",
    "load_results",
    "read_header",
    "record_at",
    "scan_records",
    "seat_shares",
]

"""Moved."""

from cardzoo.benchmarks.tournaments.tables import (
    CAPTIONS,
    CUT_SHORT,
    LINEUPS,
    Listing,
    extent,
    forfeits,
    heading,
    pairs,
    sections,
    standings,
    warning,
)

__all__ = [
    "CAPTIONS",
    "CUT_SHORT",
    "LINEUPS",
    "Listing",
    "extent",
    "forfeits",
    "heading",
    "pairs",
    "sections",
    "standings",
    "warning",
]

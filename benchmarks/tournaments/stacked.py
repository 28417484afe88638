"""A tournament's stacked deals, from a file or a list."""

import hashlib
import itertools
import json
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from cardzoo.envs.core.deals import Deal, clean_deal
from cardzoo.envs.core.variant import Variant
from cardzoo.envs.record_files import read_values
from cardzoo.envs.records import fold_keys
from cardzoo.envs.util.files import AnyPath, resolve

MAX_STACKED_DEALS = 100_000

Stacked = AnyPath | Iterable[Mapping[str, Any]]


def read_stacked(source: Stacked, variants: Sequence[Variant]) -> list[Deal]:
    if len(variants) != 1:
        raise ValueError("Stacked deals hold the cards of one game. Name that game, and no other.")
    deals = []
    for where, deal in itertools.islice(_listed(source), MAX_STACKED_DEALS + 1):
        try:
            deals.append(clean_deal(variants[0], fold_keys(deal, "A deal")))
        except ValueError as error:
            raise ValueError(f"{where}: {error}") from None
    if not 1 <= len(deals) <= MAX_STACKED_DEALS:
        found = "more" if deals else "none"
        raise ValueError(f"A tournament takes from 1 to {MAX_STACKED_DEALS:,} stacked deals, and was given {found}.")
    return deals


def as_lines(deals: Sequence[Deal]) -> bytes:
    return "".join(json.dumps(deal, sort_keys=True) + "\n" for deal in deals).encode()


def stacked_checksum(deals: Sequence[Deal]) -> dict[str, dict[str, str]]:
    """Of the deals rather than of their file, which may be saved again in another way."""
    return {"deals": {"the stacked deals": hashlib.sha256(as_lines(deals)).hexdigest()}} if deals else {}


def _listed(source: Stacked) -> Iterator[tuple[str, Any]]:
    """Each deal, with its place for an error message."""
    if isinstance(source, str | os.PathLike):
        if not (path := resolve(source)).exists() or path.is_dir():
            raise ValueError(f"There is no file {source} of stacked deals.")
        yield from read_values(path)
    elif isinstance(source, Iterable) and not isinstance(source, Mapping):
        yield from ((f"Stacked deal {number}", deal) for number, deal in enumerate(source, 1))
    else:
        raise ValueError(f"stacked is a file or a list of deals, not {source!r:.60}.")

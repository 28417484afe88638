"""Which checks `cardzoo check` runs, on which variants of a game, and how hard."""

import functools
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from typing import Any, NamedTuple

from cardzoo.agents.loading import default_opponent, make
from cardzoo.benchmarks.conformance import consistency, invariants, leaks, worlds
from cardzoo.benchmarks.conformance.declaration import check_declaration
from cardzoo.benchmarks.conformance.features import check_features
from cardzoo.envs.core.variant import Variant, variant_of
from cardzoo.envs.kit import Choice, Flag, Game, Integer

_MOST_SEEDS = 400


class Check(NamedTuple):
    name: str
    meaning: str
    run: Callable[[Variant, int], int]
    positions: int  # Seeds are tried until it has looked at this many in a variant, so short games get more.
    every_variant: bool = True


def _redraw_with_bots(variant: Variant, seed: int) -> int:
    return leaks.search_by_redrawing(variant, seed, _bots(variant.game))


@functools.cache
def _bots(game: Game) -> list[Any]:
    return [make(spec) for spec in dict.fromkeys(["random", default_opponent(game), "search:rollouts=20"])]


# In order: a later check takes for granted what the earlier ones hold.
CHECKS = (
    Check("declaration", "The names are distinct, and the deck fits its cards and piles.", check_declaration, 1),
    Check("play", "Observations, moves, views, scores and winners keep the contract.", invariants.check_play, 1500),
    Check("ending", "Games end by their rules.", invariants.check_ending, 1, every_variant=False),
    Check("deal", "Stacked deals reach the right seats.", invariants.check_deal, 20),
    Check("copies", "Copies, pickles and records replay the same game.", consistency.check_copies, 100),
    Check("features", "Features are finite, and writing them changes nothing.", check_features, 300),
    Check("redrawing", "Redrawing hidden cards changes nothing that a seat has.", _redraw_with_bots, 300),
    Check("twin deals", "Deals that differ in unseen cards look the same.", leaks.search_by_twin_deals, 600),
    Check("worlds", "Sampled worlds vary, and play to the end.", worlds.check_worlds, 100),
    Check("true deal", "The true deal is always one of the sampled worlds.", worlds.check_true_deal, 100),
    Check("batch", "The batch plays as the AEC environment does.", consistency.check_batch, 1),
    Check("pettingzoo", "PettingZoo's api_test and seed_test pass.", consistency.check_pettingzoo, 1),
    Check("words", "The table and the moves can be put into words.", consistency.check_words, 60),
)


def variants_to_check(game: Game, options: Mapping[str, Any]) -> list[Variant]:
    """The variant with these options, and then each with one of the other options changed."""
    found = [variant_of(game, options)]
    for name, value in _other_values(game):
        if name not in options:
            with suppress(ValueError):  # A game may refuse a combination.
                found.append(variant_of(game, {**options, name: value}))
    return list(dict.fromkeys(found))


def _other_values(game: Game) -> Iterator[tuple[str, Any]]:
    yield from (("players", players) for players in game.players)
    yield "reward", "points"
    for option in game.options:
        if isinstance(option, Flag):
            yield option.name, not option.default
        elif isinstance(option, Choice):
            yield from ((option.name, choice) for choice in option.choices)
        elif isinstance(option, Integer):
            yield from ((option.name, option.low), (option.name, option.high))


def run_check(check: Check, variant: Variant, seed: int) -> int:
    """How many positions passed. It is 0 where the check found nothing to compare."""
    positions = 0
    for number in range(_MOST_SEEDS):
        positions += check.run(variant, seed + number)
        if positions >= check.positions:
            break
    return positions

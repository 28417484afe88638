"""Checks of what a game declares, which need no play."""

from collections import Counter
from collections.abc import Iterable

from cardzoo.benchmarks.conformance.playing import require
from cardzoo.envs.core.variant import Variant


def check_declaration(variant: Variant, seed: int) -> int:
    game, setup = variant.game, variant.setup
    _require_distinct("cards", game.cards, "List each kind once, and repeat its number in Setup.deck.")
    _require_distinct("actions", game.actions, "Records store moves by name, so give each its own.")
    for field, layout in (("observation", game.observation), ("hidden", game.hidden)):
        _require_distinct(field, layout, "Give each segment a name of its own.")
    require(
        variant.players % (game.teams or 1) == 0 and game.teams != 1,
        f"{variant.players} players cannot form {game.teams} equal, opposed teams. Mend GAME.players or GAME.teams.",
    )
    strays = [card for card in setup.deck if not 0 <= card < len(game.cards)]
    require(not strays, f"Setup.deck holds {strays[:5]}, but GAME.cards has the numbers 0 to {len(game.cards) - 1}.")
    dealt = variant.players * sum(setup.piles.values())
    require(dealt <= len(setup.deck), f"Setup.piles deals {dealt} cards, but Setup.deck has only {len(setup.deck)}.")
    again = game.rules.setup(variant.options)
    require(
        (list(again.deck), again.piles) == (list(setup.deck), setup.piles),
        "`setup` gave two different decks for the same options. List the cards in a fixed order: cardzoo shuffles.",
    )
    return 1


def _require_distinct(field: str, names: Iterable[str], advice: str) -> None:
    for name, copies in Counter(iter(names)).items():
        require(isinstance(name, str) and name.strip(), f"GAME.{field} holds {name!r}, but a name must be text.")
        require(copies == 1, f"GAME.{field} has {name!r} {copies} times. {advice}")

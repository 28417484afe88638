"""Stacked deals: checking one, and filling its gaps from a shuffled deck."""

from collections import Counter
from collections.abc import Mapping
from typing import Any

import numpy as np

from cardzoo.envs.core.variant import Variant
from cardzoo.envs.kit import MAX_PLAYERS, Integer, Words
from cardzoo.envs.util.names import find_name, unknown

Deal = dict[str, Any]

_SCORE = Integer("Each of the deal's scores", 0, "", 0, 1_000_000)


def clean_deal(variant: Variant, deal: Any) -> Deal:
    """The deal with every card under its proper name. Raises a ValueError if it cannot be dealt."""
    setup, game = variant.setup, variant.game
    keys = [*setup.piles, *(["stock"] if setup.stock else []), "dealer", "scores"]
    if not isinstance(deal, Mapping):
        raise ValueError(f"A deal is a dict with any of the keys {', '.join(keys)}, not {deal!r:.60}.")
    for key in deal:
        if key not in keys:
            raise unknown(f"{game.name} deal key", key, keys)
    clean: Deal = {}
    for key, size in setup.piles.items():
        if key in deal:
            piles = _listed(deal[key], key, variant.players, "lists of cards, one for each seat")
            clean[key] = [_cards(variant, pile, f"{key}[{seat}]", size) for seat, pile in enumerate(piles)]
    if "stock" in deal:
        size = len(setup.deck) - variant.players * sum(setup.piles.values())
        clean["stock"] = _cards(variant, deal["stock"], "stock", size)
    if "dealer" in deal:
        clean["dealer"] = Integer("dealer", 0, "", 0, variant.players - 1).clean(deal["dealer"])
    if "scores" in deal:
        clean["scores"] = _scores(variant, deal["scores"])
    in_deck = Counter(game.cards[card] for card in setup.deck)
    for name, used in Counter(name for pile, _ in _piles(variant, clean) for name in pile).items():
        if used > in_deck[name]:
            raise ValueError(f"The deal uses the card {name} {used} times, but the deck has {in_deck[name]}.")
    return clean


def clean_deals(variant: Variant, deals: Any, count: int) -> list[Deal | None]:
    """Likewise for a list with a deal, or None, for each of `count` rows. Without a list the result is empty."""
    if deals is None:
        return []
    if not isinstance(deals, list | tuple) or len(deals) != count:
        given = len(deals) if isinstance(deals, list | tuple) else f"a {type(deals).__name__}"
        raise ValueError(f"deals must be a list with a deal, or None, for each of the {count} rows, not {given}.")
    clean: list[Deal | None] = []
    for index, deal in enumerate(deals):
        try:
            clean.append(None if deal is None else clean_deal(variant, deal))
        except ValueError as error:
            raise ValueError(f"deals[{index}]: {error}") from None
    return clean


def stack(variant: Variant, state: Words, deal: Deal) -> None:
    """Arrange one shuffled state, which is not dealt yet, for a clean deal."""
    deck = variant.field(state, "deck")[0, : len(variant.setup.deck)]
    deck[:] = stack_deck(variant, deal, deck.tolist())
    if "dealer" in deal:
        variant.field(state, "dealer")[0] = deal["dealer"]
    if "scores" in deal:
        variant.field(state, "scores")[0, : variant.players] = deal["scores"]


def stack_deck(variant: Variant, deal: Deal, shuffled: list[int]) -> list[int]:
    """The deck in the order that gives a clean deal. The cards that it does not name keep their shuffled order."""
    piles = [([variant.game.cards.index(name) for name in pile], size) for pile, size in _piles(variant, deal)]
    spare = list(shuffled)
    for pile, _ in piles:
        for card in pile:
            spare.remove(card)
    deck: list[int] = []
    for pile, size in piles:
        missing = max(0, size - len(pile))
        deck += pile + spare[:missing]
        del spare[:missing]
    return deck + spare


def _piles(variant: Variant, deal: Deal) -> list[tuple[list[str], int]]:
    """Each pile's named cards, in the order of dealing, with the size to fill it to. The stock takes what is left."""
    piles = []
    for key, size in variant.setup.piles.items():
        named = deal.get(key, [])
        piles += [(named[seat] if seat < len(named) else [], size) for seat in range(variant.players)]
    return [*piles, (deal.get("stock", []), 0)]


def _scores(variant: Variant, typed: Any) -> list[int]:
    scores = [_SCORE.clean(score) or 0 for score in _listed(typed, "scores", MAX_PLAYERS, "scores")]
    if len(scores) != variant.players:
        raise ValueError(f"The deal's scores need one for each of the {variant.players} seats, not {scores}.")
    if any(score != scores[side] for score, side in zip(scores, variant.sides, strict=True)):
        raise ValueError(f"Partners share a score, and the seats' sides are {variant.sides}, so not {scores}.")
    target = int(variant.field(variant.blank, "target")[0])
    if any(scores) and not target:
        raise ValueError(f"The deal's scores need a match with a target, and this {variant.game.name} is one hand.")
    if max(scores) >= target and len(set(scores)) > 1:
        raise ValueError(f"At scores of {scores} a match to {target} is over. Lower them, or raise the target.")
    return scores


def _listed(value: Any, where: str, most: int, what: str) -> list[Any]:
    value = value.tolist() if isinstance(value, np.ndarray) else value
    if not isinstance(value, list | tuple):
        raise ValueError(f"The deal's {where} must be a list of {what}, not {value!r:.60}.")
    if len(value) > most:
        raise ValueError(f"The deal's {where} has {len(value)} entries, but holds at most {most} {what}.")
    return list(value)


def _cards(variant: Variant, pile: Any, where: str, most: int) -> list[str]:
    cards = variant.game.cards
    names = []
    for typed in _listed(pile, where, most, "cards"):
        card = find_name(str(typed), cards)
        if card is None:
            raise ValueError(f"Unknown card {typed!r:.60} in the deal's {where}. The cards are: {' '.join(cards)}.")
        names.append(cards[card])
    return names

"""What many tests share."""

import subprocess
import sys
from pathlib import Path

from cardzoo.benchmarks.conformance.playing import is_over, legal_names, play_randomly  # noqa: F401 (for the tests)
from cardzoo.envs.core.deals import stack_deck
from cardzoo.envs.kit import roll, shuffle, split
from cardzoo.envs.registry import all_games

ROOT = Path(__file__).parent.parent
GAMES = ["belote", "crazy_eights", "dominoes", "pec", "three_up_three_down"]
SMALL_GAMES = ["tiny_dominoes", "small_dominoes", "tiny_eights"]
HOUSE_GAMES = ["action_eights", "belote_melds", "partnership_dominoes"]
ALL_GAMES = [*GAMES, *SMALL_GAMES, *HOUSE_GAMES]
EVERY_ID = [game.id for game in all_games() if game.built_in]

# Every game with every player count, and every option away from its default.
VARIANTS = [
    ("belote", {}),
    ("belote", {"rules": "french", "reward": "points"}),
    ("belote", {"target": 0}),
    ("belote", {"rules": "french", "target": 0}),
    *[("crazy_eights", {"players": players}) for players in range(2, 7)],
    ("crazy_eights", {"players": 6, "hand_size": 7, "voluntary_draw": False, "reward": "points"}),
    ("crazy_eights", {"players": 2, "hand_size": 1, "voluntary_draw": False}),
    ("crazy_eights", {"players": 3, "reshuffle": True, "max_steps": 400}),
    ("crazy_eights", {"players": 6, "hand_size": 7, "reshuffle": True, "voluntary_draw": False}),
    ("dominoes", {}),
    ("dominoes", {"table": None, "reward": "points"}),
    ("dominoes", {"table": (12, 8), "reserve": 0, "target": 0}),
    ("dominoes", {"reserve": 14, "target": 50}),
    *[("pec", {"players": players}) for players in range(2, 7)],
    ("pec", {"players": 2, "decks": 4, "mistakes": False}),
    ("pec", {"players": 5, "decks": 3, "mistakes": False, "target": 3, "reward": "points"}),
    *[("three_up_three_down", {"players": players}) for players in range(2, 7)],
    ("three_up_three_down", {"cards": 74, "reward": "points"}),
    ("three_up_three_down", {"players": 6, "cards": 74}),
    ("three_up_three_down-v0", {}),
    *[(game, {}) for game in (*SMALL_GAMES, *HOUSE_GAMES)],
    ("action_eights", {"players": 2, "voluntary_draw": False, "reward": "points"}),
    ("action_eights", {"players": 6, "hand_size": 7, "reshuffle": True, "voluntary_draw": False}),
    ("belote_melds", {"target": 0, "reward": "points"}),
    ("partnership_dominoes", {"target": 0, "reward": "points"}),
]


def variant_id(variant):
    game, options = variant
    return "-".join([game, *(f"{name}={value}" for name, value in options.items())]).replace(" ", "")


def dealt(env, k):
    """The k-th deal of cards of the game in progress, in the form of a stacked deal."""
    engine, record = env._started, env.record()
    variant, setup = engine.variant, engine.variant.setup
    seed = split(engine.keys[0], record["deal_number"])
    deck, deal = list(setup.deck), {}
    shuffle(deck, len(deck), split(seed, k))
    if k == 0:
        stacked = record["deal"] or {}
        deck = stack_deck(variant, stacked, deck)
        deal["dealer"] = stacked.get("dealer", roll(seed, -2, variant.players))
    names = iter(variant.game.cards[card] for card in deck)
    for key, size in setup.piles.items():
        deal[key] = [[next(names) for _ in range(size)] for _ in range(variant.players)]
    if setup.stock:
        deal["stock"] = list(names)
    return deal


def run_cardzoo(*arguments, timeout=600, **keywords):
    """Run the command as a user would."""
    command = [sys.executable, "-P", "-m", "cardzoo.cli", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, timeout=timeout, check=False, **keywords)

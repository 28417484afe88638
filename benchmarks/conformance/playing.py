"""What the checks share: playing at random, and saying where a fault was found."""

import copy
import random
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from cardzoo.agents.arena import compiled_play
from cardzoo.envs import CardEnv, GameError
from cardzoo.envs.core.engine import engine_of
from cardzoo.envs.core.variant import Variant

Deal = dict[str, Any]


def require(condition: object, fault: str) -> None:
    if not condition:
        raise GameError(fault)


@contextmanager
def noting_position(env: CardEnv, then: str = "") -> Iterator[None]:
    """Add to any error the Python that leads to the position in which the game then stands."""
    try:
        yield
    except Exception as error:
        if not hasattr(error, "__notes__"):
            error.add_note(f"To get there: envs.replay({env.record()!r}){then}")
        raise


def started(variant: Variant, seed: int, **reset_options: object) -> CardEnv:
    env = CardEnv(variant)
    env.reset(seed=seed, options=reset_options)
    return env


def legal_names(env: CardEnv) -> list[str]:
    mask = env.observe(env.agent_selection)["action_mask"]
    return [env.action_names[action] for action in np.flatnonzero(mask)]


def is_over(env: CardEnv) -> bool:
    return not env.agents or env.terminations[env.agent_selection] or env.truncations[env.agent_selection]


def play_randomly(env: CardEnv, seed: int, moves: int = 10**9) -> Iterator[None]:
    """Make random moves, and yield before each of them and once at the end."""
    rng = random.Random(seed)
    for _ in range(moves):
        yield
        if is_over(env):
            return
        env.step(rng.choice(legal_names(env)))
    yield


def heuristic_move(env: CardEnv, noise: int) -> int:
    """The heuristic's move on the true state, with nothing redrawn, as in a playout."""
    engine, action = engine_of(env), np.zeros(1, np.int64)
    choose = compiled_play.choose_rows(engine.game, policy=compiled_play.heuristic_of(engine.game))
    choose(engine.states, np.array([noise]), action)
    return int(action[0])


def random_deal(variant: Variant, rng: random.Random) -> Deal:
    """A stacked deal that names every card in play."""
    setup = variant.setup
    cards = (variant.game.cards[card] for card in rng.sample(setup.deck, len(setup.deck)))
    deal: Deal = {
        key: [[next(cards) for _ in range(size)] for _ in range(variant.players)] for key, size in setup.piles.items()
    }
    return deal | ({"stock": list(cards)} if setup.stock else {})


def swap_two_cards(deal: Deal, spared_seat: int | None, rng: random.Random) -> tuple[Deal, set[str]]:
    """The deal with two different cards swapped, neither in the spared seat's hand, and their names, if it has two."""
    other = copy.deepcopy(deal)
    piles = [other.get("stock", [])]
    for key in sorted(other.keys() - {"stock", "dealer", "scores"}):
        piles += [pile for seat, pile in enumerate(other[key]) if (key, seat) != ("hands", spared_seat)]
    places = [(pile, index) for pile in piles for index in range(len(pile))]
    if len({pile[index] for pile, index in places}) < 2:
        return other, set()
    first, first_index = rng.choice(places)
    second, second_index = rng.choice([(pile, index) for pile, index in places if pile[index] != first[first_index]])
    first[first_index], second[second_index] = second[second_index], first[first_index]
    return other, {first[first_index], second[second_index]}

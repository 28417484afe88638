"""The agent `nash`, and its equilibria on disk."""

import functools
import hashlib
import io
import logging
import threading
from collections.abc import Iterable
from importlib.metadata import version
from typing import Any, NamedTuple

import numpy as np

from cardzoo.agents.arena.bots import BuiltInAgent
from cardzoo.agents.solver.cfr import TOLERANCE, solve
from cardzoo.agents.solver.deals import check_seats_and_hands
from cardzoo.agents.solver.sequence_form import ranges
from cardzoo.agents.solver.tree import build_tree
from cardzoo.envs import Turn, Turns
from cardzoo.envs.core.drivers import Doubles
from cardzoo.envs.core.seeds import split_all
from cardzoo.envs.core.tokens import log_deal, log_move
from cardzoo.envs.core.turns import decisions_of
from cardzoo.envs.core.variant import Variant, variant_of
from cardzoo.envs.kit import Game, Words, cache
from cardzoo.envs.kit.fingerprint import fingerprint

FORMAT = 1
_DECIDING = ("reset", "legal", "apply", "observe", "shown", "shown_at_deal", "view")

_solving = threading.Lock()


class Equilibrium(NamedTuple):
    """A policy for every information state that has a choice."""

    keys: Words  # Ascending.
    starts: Words  # Where each state's probabilities begin: one for each legal move, in the order of their numbers.
    probabilities: Doubles


class NashAgent(BuiltInAgent):
    """Plays an equilibrium of a small two-player game. It is solved for at first use, and kept on disk."""

    reads_history = True

    def check_game(self, game: Game) -> None:
        """Whether a user's game is small enough can depend on its options, and so shows only at the first turn."""
        if game.built_in or 2 not in game.players:
            check_seats_and_hands(variant_of(game, {"players": 2} if 2 in game.players else {}))

    def act_batch(self, turns: Turns) -> Words:
        due, totals = decisions_of(turns), self.probabilities(turns).cumsum(axis=1)
        draws = split_all(due.keys, due.variant.field(due.worlds, "steps")) % 2**32 / 2**32
        return (totals > draws[:, None] * totals[:, -1:]).argmax(axis=1)

    def probabilities(self, turns: Turns) -> Doubles:
        with _solving:
            equilibrium = equilibrium_of(decisions_of(turns).variant)
        masks = turns.action_mask
        answers, sizes = masks.astype(np.float64), masks.sum(axis=1)
        rows = np.flatnonzero(sizes > 1)
        keys = _keys(turns[row] for row in rows.tolist())
        places = np.searchsorted(equilibrium.keys, keys)
        if (places == len(equilibrium.keys)).any() or (equilibrium.keys[places] != keys).any():
            raise ValueError(
                "nash needs all that its seat has seen since an ordinary deal. It cannot take over in a copy without a "
                "history, play another seat in a sampled world, or start from a score."
            )
        places_in_rows, actions = masks[rows].nonzero()
        answers[rows[places_in_rows], actions] = equilibrium.probabilities[
            ranges(equilibrium.starts[places], sizes[rows])
        ]
        return answers


def _keys(turns: Iterable[Turn]) -> Words:
    digests = (hashlib.blake2b(repr(turn.information_state).encode(), digest_size=8).digest() for turn in turns)
    return np.frombuffer(b"".join(digests), "<i8")


@functools.lru_cache(maxsize=8)
def equilibrium_of(variant: Variant) -> Equilibrium:
    name = _file_name(variant)
    if (stored := cache.load(name)) is not None:
        return Equilibrium(**np.load(io.BytesIO(stored), allow_pickle=False))
    equilibrium, file = _solved(variant), io.BytesIO()
    np.savez(file, allow_pickle=False, **equilibrium._asdict())
    cache.store(name, file.getvalue())
    return equilibrium


def _file_name(variant: Variant) -> str:
    """It changes with all that the equilibrium or its keys depend on."""
    game = variant.game
    parts: list[Any] = [
        log_deal,
        log_move,
        *(getattr(game.rules, name) for name in _DECIDING if hasattr(game.rules, name)),
    ]
    code = [fingerprint(getattr(part, "py_func", None) or part, [game.rules]) for part in parts]
    data = game.id, game.vocabulary, str(game.state), variant.options, variant.blank.tolist()
    digest = hashlib.sha256(repr((FORMAT, version("cardzoo"), TOLERANCE, code, data)).encode()).hexdigest()
    return f"{game.name}/equilibrium_{digest[:32]}"


def _solved(variant: Variant) -> Equilibrium:
    tree = build_tree(variant)
    logging.getLogger("cardzoo.compile").info("Solving %s for nash. This is done once.", variant.game.name)
    policies, keys, starts = solve(tree), [np.zeros(0, np.int64)], [np.zeros(0, np.int64)]
    for seat, plex in enumerate(tree.seats):
        for level in plex.levels:
            choices = level.states.start + np.flatnonzero(plex.sizes[level.states] > 1)
            for _, engine in tree.engines_at(seat, choices):
                keys.append(_keys(engine.turns(engine.rows)))
            starts.append(plex.starts[choices] + seat * len(policies[0]))
    order = np.argsort(np.concatenate(keys))
    return Equilibrium(np.concatenate(keys)[order], np.concatenate(starts)[order], np.concatenate(policies))

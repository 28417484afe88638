"""A small two-player game's whole tree, boiled down to each seat's information states and a matrix of payoffs."""

import functools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from cardzoo.agents.solver import walk
from cardzoo.agents.solver.deals import Deals
from cardzoo.agents.solver.refusals import NotSolvableError, too_large
from cardzoo.agents.solver.sequence_form import Treeplex, Vector, ranges
from cardzoo.envs import GameError
from cardzoo.envs.core.engine import Engine
from cardzoo.envs.core.variant import Variant
from cardzoo.envs.kit import Words

MOST_PAYOFFS = 40_000_000
_BATCH = 4096
# For one call, since compiled code cannot be interrupted.
_CHUNK_HISTORIES, _CHUNK_DEALS = 2_000_000, 16_384


@dataclass(frozen=True, eq=False)
class Tree:
    variant: Variant
    deals: Deals
    histories: int  # Positions, counted along every line of play in every deal.
    seats: Sequence[Treeplex]
    payoffs: Any  # A sparse matrix, by the seats' last sequences: seat 0's reward, summed over the deals.
    found: "_Found"
    numbers: Sequence[Words]  # For each seat's states, their numbers in `found`.

    @property
    def information_states(self) -> int:
        """Those in which a seat is to move, forced moves included."""
        return sum(len(seat.sizes) for seat in self.seats)

    def gains(self, seat: int, other_plan: Vector) -> Vector:
        """What the seat expects from the games that end after each of its sequences, if it plays that sequence."""
        return (-(other_plan @ self.payoffs) if seat else self.payoffs @ other_plan) / self.deals.count

    def value(self, policies: Sequence[Vector]) -> float:
        """Seat 0's expected reward when each seat plays its policy."""
        first, second = (seat.plan(policy) for seat, policy in zip(self.seats, policies, strict=True))
        return float((first * self.gains(0, second)).sum())

    def exploitability(self, policies: Sequence[Vector]) -> float:
        """What a best response wins against the policies, averaged over the two seats."""
        plans = [seat.plan(policy) for seat, policy in zip(self.seats, policies, strict=True)]
        won = sum(seat.best_value(self.gains(index, plans[1 - index])) for index, seat in enumerate(self.seats))
        return max(won / 2, 0.0)  # Rounding can leave an equilibrium just below zero.

    def engines_at(self, seat: int, states: Words, seed: int = 0) -> Iterator[tuple[Words, Engine]]:
        """Some states of one level in batches, each with a game that stands in it. `seed` decides the bots' chance."""
        for start in range(0, len(states), _BATCH):
            batch = states[start : start + _BATCH]
            numbers = self.numbers[seat][batch]
            yield (
                batch,
                _replay(
                    self.deals, self.found.deals[numbers].astype(np.int64), self.found.moves_to(numbers), seed + start
                ),
            )


class _Found:
    """What is kept of the walk's records: how to reach each information state."""

    def __init__(self, records: walk.Records) -> None:
        states = records.states[: records.counts[walk.STATES]]
        self.deals, self.depths, self.latest, self.starts = (
            states[:, column].astype(np.int32) for column in (walk.DEAL, walk.DEPTH, walk.LATEST, walk.FIRST_SEQUENCE)
        )
        self.actions = records.actions[: records.counts[walk.SEQUENCES]].copy()

    def moves_to(self, states: Words) -> Words:
        """Plies by states, which must be equally deep. Moves are public, so they are the same in any deal."""
        moves = np.empty((self.depths[states[0]], len(states)), np.int64)
        for ply in reversed(range(len(moves))):
            sequences = self.latest[states]
            moves[ply] = self.actions[sequences]
            states = np.searchsorted(self.starts, sequences, side="right") - 1
        return moves


def _replay(deals: Deals, numbers: Words, moves: Words, seed: int) -> Engine:
    engine = Engine(deals.variant, len(numbers), seed, "exact")
    engine.begin_at(deals.roots(numbers))
    for ply in moves:
        engine.play(engine.rows, ply)
    return engine


def is_solvable(variant: Variant) -> bool:
    try:
        build_tree(variant)
    except NotSolvableError:
        return False
    return True


@functools.lru_cache(maxsize=4)
def build_tree(variant: Variant) -> Tree:
    """Walk the whole game, or raise a `NotSolvableError`. The latest few trees are kept."""
    deals = Deals(variant)
    while isinstance(tree := _walk_all(deals), int):
        deals.refine(tree)
    return tree


def _walk_all(deals: Deals) -> Tree | int:
    """The tree, or the number of a deal that plays unlike its twin."""
    variant, records, payoffs = deals.variant, walk.new_records(), _sparse(walk.new_records(with_room=False))
    chunk = int(np.clip(_CHUNK_HISTORIES / deals.mean_histories, 1, _CHUNK_DEALS))
    done = histories = 0
    while done < deals.count:
        numbers = np.arange(done, min(done + chunk, deals.count))
        walked = walk.walk(variant, deals.roots(numbers), records, done)
        if walked.status == walk.AMBIGUOUS:
            raise _ambiguity(deals, records, done + len(walked.digests))
        twins = walk.walk(variant, deals.twins(numbers[: len(walked.digests)]))
        if (twins.digests != walked.digests).any():
            return done + int(np.argmax(twins.digests != walked.digests))
        done, histories = done + len(walked.digests), histories + int(walked.histories.sum())
        if walked.status == walk.LEAVES_FULL or done == deals.count:
            payoffs.resize((records.counts[walk.SEQUENCES],) * 2)
            payoffs, records.counts[walk.LEAVES] = payoffs + _sparse(records), 0
            if payoffs.nnz > MOST_PAYOFFS:
                raise too_large(variant, "different endings", MOST_PAYOFFS)
    seats, state_numbers, sequences = zip(*(_treeplex(records, seat) for seat in range(2)), strict=True)
    payoffs = payoffs[sequences[0]][:, sequences[1]]
    return Tree(variant, deals, histories, seats, payoffs, _Found(records), state_numbers)


def _sparse(records: walk.Records) -> Any:
    from scipy.sparse import csr_array  # It is slow to import.

    leaves, shape = records.counts[walk.LEAVES], (records.counts[walk.SEQUENCES],) * 2
    return csr_array((records.payoffs[:leaves], tuple(records.leaves[:leaves].T)), shape)


def _treeplex(records: walk.Records, seat: int) -> tuple[Treeplex, Words, Words]:
    """A seat's part of the records, and the numbers that its states and its sequences have in them."""
    every = records.states[: records.counts[walk.STATES]]
    numbers = np.flatnonzero(every[:, walk.SEAT] == seat)
    numbers = numbers[np.argsort(every[numbers, walk.DEPTH], kind="stable")]
    starts = every[:, walk.FIRST_SEQUENCE]
    sizes = np.diff(starts, append=records.counts[walk.SEQUENCES])[numbers]
    sequences = np.concatenate([[0], ranges(starts[numbers], sizes)])
    renumbered = np.zeros(records.counts[walk.SEQUENCES], np.int64)
    renumbered[sequences] = np.arange(len(sequences))
    parents = renumbered[every[numbers, walk.PARENT]]
    return Treeplex(every[numbers, walk.DEPTH], parents, sizes, records.actions[sequences]), numbers, sequences


def _ambiguity(deals: Deals, records: walk.Records, deal: int) -> GameError:
    found, states = _Found(records), records.counts[[walk.CULPRIT] * 2]
    engine = _replay(deals, np.array([found.deals[states[0]], deal]), found.moves_to(states), 0)
    one, other = (deals.variant.view(state, int(engine.field("player")[0])) for state in engine.states)
    moves = [engine.game.actions[move] for move in found.moves_to(states)[:, 0]]
    return GameError(
        f"In {deals.variant.game.name}, a seat has seen the same cards and moves in two positions, yet has "
        f"another observation or other legal moves. Let `shown` list every card that a move shows, and let `observe` "
        f"read no hidden one. The moves were {moves}, and the views are {one} and "
        f"{other}."
    )

"""The unit of work: one pair plays some consecutive deals in both seatings."""

import json
import threading
from collections.abc import Iterator, Sequence
from concurrent.futures import CancelledError
from dataclasses import dataclass
from time import perf_counter

import numpy as np

from cardzoo.agents.external.answers import Contestant, Fault, illegal_move
from cardzoo.agents.external.guarded import GuardedBot, is_trusted
from cardzoo.benchmarks.tournaments.outcomes import ENDINGS, TRUNCATED, Example, Outcomes, PairKey
from cardzoo.envs.core.engine import Engine
from cardzoo.envs.core.seeds import derive_seed
from cardzoo.envs.core.variant import Variant
from cardzoo.envs.kit import Words, state

# The fewest and the most deals in a chunk, for agents known to be quick and for all others.
QUICK_SIZES, SLOW_SIZES = (500, 1000), (8, 128)


@dataclass(frozen=True)
class Chunk:
    pair: PairKey
    deals: range
    seed: int
    keep_records: bool


def deal_ranges(first: int, end: int, *, quick: bool) -> Iterator[range]:
    """Chunks start small, so that a short run still spreads over workers, and grow, so that batches pay."""
    least, most = QUICK_SIZES if quick else SLOW_SIZES
    start = 0
    while max(start, first) < end:
        stop = start + min(max(start // 8, least), most)
        if stop > first:
            yield range(max(start, first), min(stop, end))
        start = stop


def play_chunk(
    chunk: Chunk, variant: Variant, contestants: Sequence[Contestant], stop: threading.Event
) -> tuple[Outcomes, bytes]:
    """The outcomes, and the games' records as JSON Lines if they are wanted."""
    outcomes = Outcomes.blank(chunk.deals.start, len(chunk.deals))
    lines: dict[tuple[int, int], str] = {}
    for seating in range(2):
        # In an order of its own, so that a game's place in a batch does not link it to the other seating.
        order = np.random.default_rng(derive_seed("order", chunk.seed, *chunk.pair, seating, chunk.deals.start))
        waiting = [order.permutation(chunk.deals)]
        while waiting:
            tables = _Tables(chunk, variant, seating, waiting.pop())
            tables.play(contestants, outcomes, stop)
            tables.score(outcomes)
            if chunk.keep_records:
                lines.update(tables.records(outcomes))
            waiting += list(tables.deals[tables.abandoned, None])
    return outcomes, "".join(line for _, line in sorted(lines.items())).encode()


class _Tables:
    """Some deals in one seating, played side by side. Side 0 is the pair's entrant a, and side 1 is b."""

    def __init__(self, chunk: Chunk, variant: Variant, seating: int, deals: Words) -> None:
        self.chunk, self.seating, self.deals = chunk, seating, deals
        self.sides = (np.arange(variant.players) + seating) % 2
        self.names = [(chunk.pair.a, chunk.pair.b)[side] for side in self.sides]
        # The label keeps the bots' keys apart from those of every other game on the same cards.
        self.engine = Engine(variant, len(deals), chunk.seed, json.dumps([variant.game.id, *self.names]))
        self.engine.deal(self.engine.rows, deals)
        self.abandoned = np.zeros(len(deals), bool)
        self.faults: dict[int, tuple[int, Fault]] = {}  # By row, with the side at fault.

    def play(self, contestants: Sequence[Contestant], outcomes: Outcomes, stop: threading.Event) -> None:
        engine = self.engine
        status, player = engine.field("status"), engine.field("player")
        rows = engine.playing()
        while len(rows):
            if stop.is_set():
                raise CancelledError
            for side, contestant in enumerate(contestants):
                due = rows[self.sides[player[rows]] == side]
                if len(due):
                    outcomes.moves[side] += len(due)
                    outcomes.seconds[side] += self._move(side, contestant, due)
                    rows = rows[status[rows] == state.PLAYING]

    def _move(self, side: int, contestant: Contestant, rows: Words) -> float:
        """Make a move in each row, or end its game. Returns the time that the bot took."""
        engine = self.engine
        if isinstance(contestant, GuardedBot) and is_trusted(contestant.bot):
            turns = engine.turns(rows, with_history=False)
            started = perf_counter()
            actions = contestant.bot.act_batch(turns)
            seconds = perf_counter() - started
            engine.play(rows, actions)
            return seconds

        contestant.prepare(engine.variant)  # Restarts a bot that has failed, off the clock.
        turns = engine.turns(rows)
        started = perf_counter()
        answers = contestant.answer(turns)
        seconds = perf_counter() - started
        actions = np.zeros(len(rows), np.int64)
        for index, answer in enumerate(answers):
            if isinstance(answer, int):
                actions[index] = answer
            else:
                self._end(side, int(rows[index]), answer)
        while (index := engine.find_illegal(rows, actions)) >= 0:
            turn = engine.turns(rows[index, None], with_history=False)[0]  # The bot may have changed the one it got.
            self._end(side, int(rows[index]), illegal_move(turn, actions[index]))
        engine.play(rows, actions)
        return seconds

    def _end(self, side: int, row: int, fault: Fault | None) -> None:
        self.engine.forfeit(row)
        if fault is None:
            self.abandoned[row] = True
        else:
            self.faults[row] = side, fault

    def score(self, outcomes: Outcomes) -> None:
        """Write down the games. An abandoned game's entry is overwritten when it is played again."""
        engine, of_a = self.engine, self.sides == 0
        truncated = engine.field("status") == state.TRUNCATED
        won = (engine.field("winners")[:, None] >> np.arange(len(of_a))) & 1
        won[truncated] = 1
        scores = engine.field("scores")[:, : len(of_a)]
        places = self.deals - outcomes.first, self.seating
        outcomes.shares[places] = won[:, of_a].sum(axis=1) / won.sum(axis=1)
        outcomes.margins[places] = scores[:, of_a].mean(axis=1) - scores[:, ~of_a].mean(axis=1)
        outcomes.endings[places] = truncated * TRUNCATED
        for row, (side, fault) in self.faults.items():
            deal, ending = int(self.deals[row]), f"{'ab'[side]}:{fault.cause}"
            outcomes.shares[deal - outcomes.first, self.seating] = 1.0 if side else 0.0
            outcomes.endings[deal - outcomes.first, self.seating] = ENDINGS.index(ending)
            outcomes.note(ending, Example(deal, self.seating, fault.detail))

    def records(self, outcomes: Outcomes) -> Iterator[tuple[tuple[int, int], str]]:
        pair = self.chunk.pair
        for row in np.flatnonzero(~self.abandoned).tolist():
            deal = int(self.deals[row])
            place = deal - outcomes.first, self.seating
            notes = {"a": pair.a, "b": pair.b, "seats": self.names, "score": float(outcomes.shares[place])}
            if row in self.faults:
                notes |= {"ending": "forfeit", "cause": self.faults[row][1].cause}
            else:
                notes["ending"] = ENDINGS[outcomes.endings[place]]
            record = self.engine.record(row) | {"notes": notes}
            yield (deal, self.seating), json.dumps(record, separators=(",", ":")) + "\n"

"""The unit of work: one pair plays some consecutive deals in both seatings."""

import json
import threading
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from cardzoo.agents.arena import Arena
from cardzoo.agents.external.answers import Contestant
from cardzoo.benchmarks.tournaments.outcomes import ENDINGS, TRUNCATED, Example, Outcomes, PairKey
from cardzoo.envs.core.engine import Engine
from cardzoo.envs.core.seeds import derive_seed
from cardzoo.envs.core.variant import Variant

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
        deals = order.permutation(chunk.deals)
        lineup = (np.arange(variant.players) + seating) % 2
        names = [(chunk.pair.a, chunk.pair.b)[entrant] for entrant in lineup]
        # The label keeps the bots' keys apart from those of every other game on the same cards.
        engine = Engine(variant, len(deals), chunk.seed, json.dumps([variant.game.id, *names]))
        engine.deal(engine.rows, deals)
        arena = Arena(engine, contestants, lineup, stop=stop)
        ended, of_a, places = arena.play().outcomes(), lineup == 0, (deals - outcomes.first, seating)
        outcomes.shares[places] = ended.share(of_a)
        outcomes.margins[places] = ended.scores[:, of_a].mean(axis=1) - ended.scores[:, ~of_a].mean(axis=1)
        outcomes.endings[places] = ended.truncated * TRUNCATED
        for entrant in range(2):
            outcomes.moves[entrant] += arena.moves[entrant]
            outcomes.seconds[entrant] += arena.seconds[entrant]
        for row, (seat, fault) in ended.faults.items():
            deal, ending = int(deals[row]), f"{'ab'[lineup[seat]]}:{fault.cause}"
            outcomes.shares[deal - outcomes.first, seating] = lineup[seat]
            outcomes.endings[deal - outcomes.first, seating] = ENDINGS.index(ending)
            outcomes.note(ending, Example(deal, seating, fault.detail))
        for row, deal in enumerate(deals.tolist() if chunk.keep_records else []):
            place = deal - outcomes.first, seating
            notes = {"a": chunk.pair.a, "b": chunk.pair.b, "seats": names, "score": float(outcomes.shares[place])}
            if row in ended.faults:
                notes |= {"ending": "forfeit", "cause": ended.faults[row][1].cause}
            else:
                notes["ending"] = ENDINGS[outcomes.endings[place]]
            lines[deal, seating] = json.dumps(engine.record(row) | {"notes": notes}, separators=(",", ":")) + "\n"
    return outcomes, "".join(line for _, line in sorted(lines.items())).encode()

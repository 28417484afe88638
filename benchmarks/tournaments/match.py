"""Playing one chunk: an arena for each seating, and each seat's outcome credited to the entrant that held it."""

import json
import threading
from collections.abc import Sequence
from typing import Any

import numpy as np

from cardzoo.agents.arena import Arena, SeatOutcomes
from cardzoo.agents.external.answers import Contestant
from cardzoo.benchmarks.tournaments.outcomes import Failure, Outcomes, merged
from cardzoo.benchmarks.tournaments.schedule import Chunk, Matchup
from cardzoo.envs.core.engine import Engine
from cardzoo.envs.core.seeds import derive_seed
from cardzoo.envs.core.variant import Variant
from cardzoo.envs.kit import Words


def play_chunk(
    chunk: Chunk, variant: Variant, contestants: Sequence[Contestant], stop: threading.Event
) -> tuple[Outcomes, bytes]:
    """The outcomes, and the games' records as JSON Lines if they are wanted. Each entrant has one contestant."""
    outcomes = Outcomes.blank(chunk.matchup, chunk.deals)
    lines: dict[tuple[int, int], str] = {}
    for seating in range(len(chunk.matchup.seatings)):
        lines |= _play_seating(chunk, seating, variant, contestants, stop, outcomes)
    outcomes.failures = merged(outcomes.failures, chunk.deals.stop)
    return outcomes, "".join(line for _, line in sorted(lines.items())).encode()


def _play_seating(
    chunk: Chunk, seating: int, variant: Variant, bots: Sequence[Contestant], stop: threading.Event, outcomes: Outcomes
) -> dict[tuple[int, int], str]:
    """The records, by deal and seating. The engine ends with this call, and so bots learn that its games are over."""
    matchup, lines = chunk.matchup, {}
    # In an order of its own, so that a game's place in a batch links it to no other seating.
    order = derive_seed("order", chunk.seed, variant.game.name, *matchup.entrants, seating, chunk.deals.start)
    deals = np.random.default_rng(order).permutation(chunk.deals)
    # The label keeps the bots' keys apart from those of every other game on the same cards.
    engine = Engine(variant, len(deals), chunk.seed, json.dumps([variant.game.id, *matchup.seats(seating)]))
    engine.deal(engine.rows, deals)
    arena = Arena(engine, bots, matchup.seatings[seating], stop=stop).play()
    _credit(outcomes, arena, deals, seating)
    ended = arena.outcomes()
    for row, deal in enumerate(deals.tolist() if chunk.keep_records else []):
        notes = _notes(matchup, seating, ended, row, outcomes.shares[deal - outcomes.first, seating].tolist())
        lines[deal, seating] = json.dumps(engine.record(row) | {"notes": notes}, separators=(",", ":")) + "\n"
    return lines


def _credit(outcomes: Outcomes, arena: Arena, deals: Words, seating: int) -> None:
    ended, lineup, places, entrants = arena.outcomes(), arena.lineup[0], deals - outcomes.first, len(outcomes.moves)
    outcomes.truncated[places, seating] = ended.truncated
    for entrant in range(entrants):
        own = lineup == entrant
        margins = ended.scores[:, own].mean(axis=1) - ended.scores[:, ~own].mean(axis=1)
        outcomes.shares[places, seating, entrant] = ended.share(own)
        outcomes.margins[places, seating, entrant] = margins
        outcomes.moves[entrant] += arena.moves[entrant]
        outcomes.seconds[entrant] += arena.seconds[entrant]
    for row, (seat, fault) in ended.faults.items():
        culprit, made = int(lineup[seat]), len(arena.engine.record(row)["moves"])
        outcomes.shares[places[row], seating] = (np.arange(entrants) != culprit) / (entrants - 1)
        game = int(deals[row]), seating
        outcomes.failures.append(Failure(culprit, fault.cause, [game], fault.detail, seat, made, fault.move))


def _notes(matchup: Matchup, seating: int, ended: SeatOutcomes, row: int, shares: list[float]) -> dict[str, Any]:
    a, b = matchup.entrants
    notes = {"a": a, "b": b, "seats": matchup.seats(seating), "score": shares[0]}
    if row in ended.faults:
        return notes | {"ending": "forfeit", "cause": ended.faults[row][1].cause}
    return notes | {"ending": "truncated" if ended.truncated[row] else "finished"}

"""Playing one chunk: an arena for each seating, and each seat's outcome credited to the entrant that held it."""

import json
import threading
from collections.abc import Sequence
from typing import Any

import numpy as np

from cardzoo.agents.arena.answers import Contestant
from cardzoo.agents.arena.loop import Arena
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
    stacked = [chunk.stacked[deal - chunk.deals.start] for deal in deals] if chunk.stacked else []
    engine.deal(engine.rows, deals, stacked=stacked)
    arena = Arena(engine, bots, matchup.seatings[seating], stop=stop).play()
    failures, ended = _credit(outcomes, arena, deals, seating), arena.outcomes()
    for row, deal in enumerate(deals.tolist() if chunk.keep_records else []):
        notes = _notes(matchup, seating, outcomes.shares[deal - outcomes.first, seating].tolist())
        notes |= _ending(failures.get(row), ended.truncated[row])
        lines[deal, seating] = json.dumps(engine.record(row) | {"notes": notes}, separators=(",", ":")) + "\n"
    return lines


def _credit(outcomes: Outcomes, arena: Arena, deals: Words, seating: int) -> dict[int, Failure]:
    """Write down each entrant's figures. Returns the forfeits, by row."""
    ended, lineup, places, entrants = arena.outcomes(), arena.lineup[0], deals - outcomes.first, len(outcomes.moves)
    sides = np.array(arena.engine.variant.sides)
    outcomes.truncated[places, seating] = ended.truncated
    for entrant in range(entrants):
        own = lineup == entrant
        rivals = ~np.isin(sides, sides[own])
        theirs = ended.scores[:, rivals if rivals.any() else ~own]  # Alternate seats can split every team.
        outcomes.shares[places, seating, entrant] = ended.share(own)
        outcomes.margins[places, seating, entrant] = ended.scores[:, own].mean(axis=1) - theirs.mean(axis=1)
        outcomes.moves[entrant] += arena.moves[entrant]
        outcomes.seconds[entrant] += arena.seconds[entrant]
    failures = {}
    for row, (seat, fault) in ended.faults.items():
        culprit, made = int(lineup[seat]), len(arena.engine.record(row)["moves"])
        outcomes.shares[places[row], seating] = (np.arange(entrants) != culprit) / (entrants - 1)
        failures[row] = Failure(
            culprit, fault.cause, [(int(deals[row]), seating)], fault.detail, seat, made, fault.move
        )
    outcomes.failures += failures.values()
    return failures


def _notes(matchup: Matchup, seating: int, shares: list[float]) -> dict[str, Any]:
    if len(matchup.entrants) == 2:
        return {"a": matchup.entrants[0], "b": matchup.entrants[1], "seats": matchup.seats(seating), "score": shares[0]}
    return {"seats": matchup.seats(seating), "shares": [shares[entrant] for entrant in matchup.seatings[seating]]}


def _ending(failure: Failure | None, is_truncated: bool) -> dict[str, Any]:
    if failure is None:
        return {"ending": "truncated" if is_truncated else "finished"}
    return {"ending": "forfeit", "cause": failure.cause, "error": failure.error(), "tried": failure.tried}

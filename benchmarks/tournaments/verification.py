"""Playing a few stored games again before a resume, to see changes that no checksum covers, such as new weights."""

import itertools
import json
import logging
from collections.abc import Iterator, Sequence
from typing import Any

from cardzoo import envs
from cardzoo.agents.arena.answers import Cause
from cardzoo.benchmarks.tournaments.dispatch import Dispatcher
from cardzoo.benchmarks.tournaments.outcomes import Played
from cardzoo.benchmarks.tournaments.schedule import SLOW_SIZES, Chunk, Matchup
from cardzoo.benchmarks.tournaments.settings import Tournament
from cardzoo.benchmarks.tournaments.store import Folder, first_records

# A bot's first chunk, so that even its batches are the same as they were.
_DEALS, _SEATINGS = SLOW_SIZES[0], 2
# A bot that plays a stored game differently may just not be repeatable. These further tries tell the two apart.
# One is mostly enough to show it, which spares a bot whose moves are dear.
_FURTHER_TRIES = (1, 8)

Record = dict[str, Any]
log = logging.getLogger("cardzoo.tournament")


def verify_games(tournament: Tournament, folder: Folder, samples: list[Matchup], dispatcher: Dispatcher) -> None:
    """Raise if an entrant plays the same way on every try, and it is not the way that it played before."""
    for matchup, records in first_records(folder.path, folder.chunks, samples, _DEALS).items():
        seatings = matchup.seatings[:_SEATINGS]
        stored = [record for number, record in enumerate(records) if number % len(matchup.seatings) < _SEATINGS]
        chunk = Chunk.of(tournament, matchup._replace(seatings=seatings), range(len(stored) // _SEATINGS), True)
        again = _play(dispatcher, chunk)
        changed = dict(_deviations(stored, again))
        for tries in _FURTHER_TRIES:
            for name in changed.keys() & _unrepeatable(dispatcher, chunk, again, tries) if changed else ():
                log.warning("%r does not play a game the same way twice, so a change in it would go unnoticed.", name)
                del changed[name]
        for name, place in changed.items():
            raise ValueError(
                f"Cannot resume {folder.path}: {name} no longer plays as it did, as in {place}. Change its program "
                "and files back, or choose another folder. If it is unchanged, add --no-verify."
            )


def _unrepeatable(dispatcher: Dispatcher, chunk: Chunk, games: list[Record], tries: int) -> set[str]:
    """As one chunk, so that one copy of each bot plays all tries: a fresh copy would repeat a seeded generator."""
    repeated = chunk._replace(matchup=chunk.matchup._replace(seatings=chunk.matchup.seatings * tries))
    expected = [game for at in range(0, len(games), _SEATINGS) for game in games[at : at + _SEATINGS] * tries]
    return {name for name, _ in _deviations(expected, _play(dispatcher, repeated))}


def samples_to_verify(tournament: Tournament, played: Played) -> list[Matchup]:
    """For each game, a matchup for each of the users' bots. Our own agents are the best company, being repeatable."""
    users = {name for name, spec in tournament.entrants if spec.runs_code}
    begun = [matchup for matchup, chunks in played.items() if chunks]
    # The empty name stands for the rules, which can change too if they are a user's.
    covered = {(variant.game.id, "") for variant in tournament.variants if variant.game.built_in}
    samples = []
    for matchup in sorted(begun, key=lambda matchup: len(users.intersection(matchup.entrants))):
        if new := {(matchup.game, name) for name in ("", *users.intersection(matchup.entrants))} - covered:
            covered |= new
            samples.append(matchup)
    return samples


def _play(dispatcher: Dispatcher, chunk: Chunk) -> list[Record]:
    ((_, _, records),) = dispatcher.play([chunk])
    return [json.loads(line) for line in records.splitlines()]


def _deviations(games: Sequence[Record], others: Sequence[Record]) -> Iterator[tuple[str, str]]:
    """For each two games that differ, the entrant that was the first to deviate, and where."""
    for game, other in zip(games, others, strict=True):
        both = enumerate(itertools.zip_longest(game["moves"], other["moves"]))
        made, moves = next(((made, moves) for made, moves in both if moves[0] != moves[1]), (None, ()))
        is_slow = Cause.TIMEOUT in (game["notes"].get("cause"), other["notes"].get("cause"))
        if made is not None and not (is_slow and None in moves):  # The clock is no part of a bot.
            env = envs.replay(other, made)
            seat = env.possible_agents.index(env.agent_selection)
            yield other["notes"]["seats"][seat], f"move {made + 1} of deal {other['deal_number']} in {other['game']}"

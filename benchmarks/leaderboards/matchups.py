"""Playing the matchups that a leaderboard's folder does not hold yet, and taking out the entrants that break."""

from collections.abc import Collection, Iterable, Mapping
from contextlib import ExitStack
from dataclasses import dataclass, field
from typing import Any

from cardzoo.agents.arena.answers import Cause
from cardzoo.agents.loading import AgentSpec, source_checksum
from cardzoo.benchmarks.leaderboards.board import Board, Header, Played
from cardzoo.benchmarks.tournaments.folder import Record
from cardzoo.benchmarks.tournaments.plan import Plan, make_plan
from cardzoo.benchmarks.tournaments.play import Outcomes
from cardzoo.benchmarks.tournaments.run import Progress
from cardzoo.benchmarks.tournaments.schedule import LINEUPS, Chunk, Field, Matchup
from cardzoo.benchmarks.tournaments.workers import Compute, Workers, start_workers
from cardzoo.envs.core.seeds import derive_seed
from cardzoo.envs.registry import source_of, stored_game
from cardzoo.envs.util.schema import parsed

# Games that may be shown are played from this seed. It is no secret, so that an entrant can play the same trial.
PUBLIC_SEED = 0
_MOST_FORFEITS, _MOST_TIMEOUTS = 0.9, 3  # A part of the games that qualify an entrant, and a number of them.
_DEALS_IN_A_CHUNK = 256  # A bot's copies start anew on each worker, so a matchup is best played in one piece.


@dataclass
class Entrants:
    """Who takes part. Every entrant that has a spec has a checksum, and the anchors have none."""

    specs: dict[str, AgentSpec]
    checksums: dict[str, str] = field(default_factory=dict)
    broken: dict[str, str] = field(default_factory=dict)  # With the reasons.

    def sound(self) -> list[str]:
        return [name for name in self.specs if name not in self.broken]


class Matchups(ExitStack):
    """The workers start when there is something to play, and end when this is closed. `done` counts their games."""

    def __init__(
        self,
        board: Board,
        header: Header,
        entrants: Entrants,
        compute: Compute,
        limits: Mapping[str, Any],
        progress: Progress | None,
        replay: Collection[str] = (),
    ) -> None:
        super().__init__()
        self._board, self._header, self._entrants, self._compute = board, header, entrants, compute
        self._limits, self._progress, self._replay = limits, progress or (lambda done, total: None), replay
        self._rules = source_checksum(source_of(stored_game(header.game)))
        self._workers: Workers | None = None
        self._played: dict[tuple[Matchup, int], Played | None] = {}  # By the matchup and its seed.
        self.done = 0

    def plan(self) -> Plan:
        """The tournament of those who are not broken so far."""
        header, specs = self._header, {name: self._entrants.specs[name] for name in self._entrants.sound()}
        return make_plan(stored_game(header.game), specs, options=header.options, move_timeout=header.move_timeout)

    def qualify(self, seed: int | None, deals: int) -> dict[Matchup, Played]:
        """Play each entrant against the first anchor, and take out those that would only hold the others up."""
        names = [name for name in self._entrants.sound() if name in self._entrants.checksums]
        found = self.play([(self._header.anchors[0], name) for name in names], seed, deals)
        for matchup, (outcomes, _) in found.items():
            late = sum(len(each.games) for each in outcomes.failures if each.cause is Cause.TIMEOUT)
            if late > _MOST_TIMEOUTS or outcomes.forfeits(1) >= _MOST_FORFEITS * outcomes.games:
                commonest = max(outcomes.failures, key=lambda each: len(each.games))
                games = f"{outcomes.forfeits(1)} of its {outcomes.games} {'trial' if seed is None else 'first rated'}"
                said = f" {commonest.error()}" if seed is None else ""
                self._entrants.broken[matchup.entrants[1]] = f"It forfeited {games} games ({commonest.cause}).{said}"
        return found

    def play(self, pairs: Iterable[tuple[str, str]], seed: int | None, deals: int) -> dict[Matchup, Played]:
        """The first deals of each pair, but for the pairs of an entrant that breaks on the way.

        With a seed, the games are rated. Each matchup then has deals of its own, so that a copy of a bot can go on from
        one matchup to the next. Without one, they are public and have records.
        """
        players, seeds, chunks = self._header.options["players"], {}, []
        for meeting in (each for pair in pairs for each in LINEUPS["pairs"](Field(pair, players, 2))):
            matchup = Matchup(self._header.game, *meeting)
            seeds[matchup] = own = PUBLIC_SEED if seed is None else derive_seed("matchup", seed, *matchup.entrants)
            if (matchup, own) not in self._played:
                is_stale = any(name in self._replay for name in matchup.entrants)
                self._played[matchup, own] = None if is_stale else self._board.load(matchup, self._key(matchup, own))
            first = len(stored.outcomes) if (stored := self._played[matchup, own]) else 0
            for start in range(first, deals, _DEALS_IN_A_CHUNK):
                some = range(start, min(start + _DEALS_IN_A_CHUNK, deals))
                chunks.append(Chunk(matchup, some, own, seed is None, [], some))
        if chunks:
            self._play_chunks(chunks)
        return {
            matchup: Played(Outcomes.joined([played.outcomes], deals), played.records)
            for matchup, own in seeds.items()
            if self._is_sound(matchup) and (played := self._played[matchup, own])
        }

    def _play_chunks(self, chunks: list[Chunk]) -> None:
        if self._workers is None:
            self._workers = self.enter_context(start_workers(self.plan(), self._compute, None, **self._limits))
        total = self.done + sum(2 * len(chunk.deals) for chunk in chunks)
        self._progress(self.done, total)
        for chunk, wait in self._workers.hand_out(chunk for chunk in chunks if self._is_sound(chunk.matchup)):
            try:
                outcomes, lines = wait()
            except ValueError as error:
                if (name := getattr(error, "entrant", "")) not in self._entrants.checksums:
                    raise
                reason = str(error) if chunk.keep_records else "It stopped the run, or did not start, in a rated game."
                self._entrants.broken.setdefault(name, reason)
                continue
            if self._is_sound(chunk.matchup):  # Or an earlier chunk may be missing.
                if before := self._played[chunk.matchup, chunk.seed]:
                    outcomes = Outcomes.joined([before.outcomes, outcomes], chunk.deals.stop)
                played = Played(outcomes, [parsed(line, Record, "record") for line in lines.splitlines()])
                self._board.store(chunk.matchup, self._key(chunk.matchup, chunk.seed), played)
                self._played[chunk.matchup, chunk.seed] = played
            self.done += 2 * len(chunk.deals)
            self._progress(self.done, total)

    def _is_sound(self, matchup: Matchup) -> bool:
        return self._entrants.broken.keys().isdisjoint(matchup.entrants)

    def _key(self, matchup: Matchup, seed: int) -> object:
        checksums = [self._entrants.checksums.get(name) for name in matchup.entrants]
        return seed, checksums, self._header.move_timeout, self._rules

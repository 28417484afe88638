"""Playing one chunk: an arena for each seating, and each seat's outcome credited to the entrant that held it."""

import json
import re
import threading
from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import CancelledError
from contextlib import ExitStack, contextmanager, nullcontext
from dataclasses import dataclass
from typing import Any, NamedTuple

import msgspec
import numpy as np
from numpy.typing import NDArray

from cardzoo.agents.arena.answers import Cause, Contestant, Fault
from cardzoo.agents.arena.loop import Arena
from cardzoo.agents.arena.prints import bots_prints
from cardzoo.agents.loading import AgentSpec
from cardzoo.benchmarks.tournaments.schedule import Chunk, Matchup
from cardzoo.envs.core.engine import Engine
from cardzoo.envs.core.seeds import derive_seed
from cardzoo.envs.core.variant import Variant
from cardzoo.envs.kit import MAX_PLAYERS

# For each worker: the entrants whose code stays ready to be copied, and the copies that wait for later deals.
MOST_LOADED, _MOST_SPARE = 8, 2 * MAX_PLAYERS
_FRAME = re.compile(r'^  File ".*", (line \d+, in .*)$', re.MULTILINE)
_PARTICULARS = re.compile(r"0x[0-9a-f]+|-?\d+|(?<!\w)'[^']*'")  # Addresses, numbers and quoted values.
_LONGEST_ERROR = 200


class Failure(msgspec.Struct, frozen=True):
    """The games that one entrant forfeited through one error. The fields after `games` describe the first of them."""

    entrant: int  # An index into the matchup's.
    cause: Cause
    games: list[tuple[int, int]]  # Deal and seating, in order.
    detail: str
    seat: int | None = None
    move: int | None = None  # How many had been made.
    tried: str | None = None

    def error(self) -> str:
        """What went wrong, in one line."""
        return Fault(self.cause, self.detail).error.splitlines()[0][:_LONGEST_ERROR]

    def kind(self) -> Hashable:
        """Equal for one type of exception in one line of code, or for one message about any card or number."""
        frame, is_lumped = _FRAME.findall(self.detail)[-1:], self.seat is None  # Format 1 lumped a cause's errors.
        what = self.error().partition(":")[0] if frame else _PARTICULARS.sub("", self.error())
        return self.cause, *frame, what, is_lumped


def merged(failures: Iterable[Failure], deals: int) -> list[Failure]:
    """One failure for each entrant and error, with its games among the first `deals` deals."""
    firsts: dict[Hashable, Failure] = {}
    for failure in sorted(failures, key=lambda failure: failure.games[0]):
        if games := [game for game in failure.games if game[0] < deals]:
            key = failure.entrant, failure.kind()
            firsts.setdefault(key, msgspec.structs.replace(failure, games=[])).games.extend(games)
    return list(firsts.values())


def added(counts: Iterable[Mapping[str, int]]) -> dict[str, int]:
    total: Counter[str] = Counter()
    for each in counts:
        total.update(each)
    return dict(total)


@dataclass
class Outcomes:
    """The arrays run over deals, seatings and the matchup's entrants. An entrant's figures cover all of its seats."""

    first: int
    shares: NDArray[np.float64]  # Of the win.
    margins: NDArray[np.float64]  # Mean points, less those of the seats that it plays against.
    truncated: NDArray[np.bool_]  # By deal and seating only.
    failures: list[Failure]
    moves: list[int]  # By entrant only, as are `seconds` and what each has counted in a `Noted`.
    seconds: list[float]
    counts: list[dict[str, int]]

    @classmethod
    def blank(cls, matchup: Matchup, deals: range) -> "Outcomes":
        shape = _, _, entrants = len(deals), len(matchup.seatings), len(matchup.entrants)
        arrays = np.zeros(shape), np.zeros(shape), np.zeros(shape[:2], bool)
        return cls(deals.start, *arrays, [], [0] * entrants, [0.0] * entrants, [{} for _ in range(entrants)])

    @classmethod
    def joined(cls, parts: Sequence["Outcomes"], deals: int) -> "Outcomes":
        """The first `deals` deals of parts that follow each other from deal 0."""
        parts = [part for part in parts if part.first < deals]
        return cls(
            0,
            np.concatenate([part.shares for part in parts])[:deals],
            np.concatenate([part.margins for part in parts])[:deals],
            np.concatenate([part.truncated for part in parts])[:deals],
            merged((failure for part in parts for failure in part.failures), deals),
            [sum(moves) for moves in zip(*(part.moves for part in parts), strict=True)],
            [sum(seconds) for seconds in zip(*(part.seconds for part in parts), strict=True)],
            [added(counts) for counts in zip(*(part.counts for part in parts), strict=True)],
        )

    def __len__(self) -> int:
        return len(self.shares)

    @property
    def games(self) -> int:
        return self.truncated.size

    def culprits(self) -> NDArray[np.int8]:
        """By deal and seating, the entrant that forfeited, or -1."""
        culprits = np.full(self.truncated.shape, -1, np.int8)
        for failure in self.failures:
            deals, seatings = np.transpose(failure.games)
            culprits[deals - self.first, seatings] = failure.entrant
        return culprits

    def forfeits(self, entrant: int) -> int:
        return sum(len(failure.games) for failure in self.failures if failure.entrant == entrant)


# Each matchup's chunks, in the order of their deals.
Played = dict[Matchup, list[Outcomes]]


def deals_played(played: Played) -> dict[Matchup, int]:
    return {matchup: sum(map(len, chunks)) for matchup, chunks in played.items()}


class Setup(NamedTuple):
    """All that a run's workers need besides their chunks. Each is sent it once."""

    variants: Mapping[str, Variant]
    specs: Mapping[str, AgentSpec]
    limits: Mapping[str, Any]  # The keywords of `AgentSpec.contestant`, such as `isolate`.


class _Copy(NamedTuple):
    bot: Contestant
    unseen_from: dict[int, int]  # By seed, the number past the last deal that it was shown.


class Roster:
    """The bots of a run, which play one chunk at a time.

    A bot that can remember never plays itself. Each of its seats gets a copy that has not been shown the chunk's deals.
    """

    def __init__(self, setup: Setup, stop: threading.Event) -> None:
        self._setup, self._stop = setup, stop
        self._originals: dict[str, Contestant] = {}
        self._open: list[str] = []  # The originals that may hold a process or a bot, in the order of their last use.
        self._spare: list[_Copy] = []  # Likewise in that order.

    def loaded(self) -> dict[str, dict[str, str]]:
        """By entrant, a checksum for each file that its bot has loaded."""
        return {name: dict(bot.loaded) for name, bot in self._originals.items() if bot.loaded}

    def check(self) -> None:
        """Raise if a bot cannot start, or cannot play one of the games."""
        for name in self._setup.specs:
            for variant in self._setup.variants.values():
                self._original(name).prepare(variant)

    def play(self, chunk: Chunk) -> tuple[Outcomes, bytes]:
        """The outcomes, and the games' records as JSON Lines if they are wanted."""
        outcomes, lines = Outcomes.blank(chunk.matchup, chunk.deals), dict[tuple[int, int], str]()
        runs_code = any(self._setup.specs[name].runs_code for name in chunk.matchup.entrants)
        with bots_prints() if runs_code else nullcontext(), ExitStack() as stack:  # Dear to set up for each move.
            bots: dict[tuple[int, int], Contestant] = {}  # By entrant and, for a copy, by seat.
            for seating, seated in enumerate(chunk.matchup.seatings):
                keys = []
                for seat, entrant in enumerate(seated):
                    name = chunk.matchup.entrants[entrant]
                    keys.append(key := (entrant, seat * (chunk.is_rated and self._setup.specs[name].has_memory)))
                    bots[key] = bots.get(key) or stack.enter_context(self._lend(name, chunk))
                lineup = [list(bots).index(key) for key in keys]
                lines |= self._play_seating(chunk, seating, list(bots.values()), lineup, outcomes)
                if chunk.is_rated:
                    stack.close()
                    bots.clear()
        outcomes.failures = merged(outcomes.failures, chunk.deals.stop)
        return outcomes, "".join(line for _, line in sorted(lines.items())).encode()

    def close(self) -> None:
        """Let go of the bots and their processes."""
        with ExitStack() as stack:
            for bot in [*self._originals.values(), *(copy.bot for copy in self._spare)]:
                stack.callback(bot.close)

    def _original(self, name: str) -> Contestant:
        self._open = [*(each for each in self._open if each != name), name]
        if len(self._open) > MOST_LOADED:
            oldest = self._open.pop(0)
            for copy in [each for each in self._spare if each.bot.name == oldest]:
                self._spare.remove(copy)
                copy.bot.close()
            if oldest in self._originals:
                self._originals[oldest].close()
        if name not in self._originals:
            self._originals[name] = self._setup.specs[name].contestant(name, **self._setup.limits, stop=self._stop)
        return self._originals[name]

    @contextmanager
    def _lend(self, name: str, chunk: Chunk) -> Iterator[Contestant]:
        original = self._original(name)
        if not self._setup.specs[name].has_memory:
            yield original
            return
        own = (each for each in self._spare if each.bot.name == name)
        if copy := next((each for each in own if each.unseen_from.get(chunk.seed, 0) <= chunk.cards.start), None):
            self._spare.remove(copy)
        copy = copy or _Copy(original.copy(), {})
        copy.unseen_from[chunk.seed] = chunk.cards.stop
        try:
            yield copy.bot
        finally:
            self._spare.append(copy)
            if len(self._spare) > _MOST_SPARE:
                self._spare.pop(0).bot.close()

    def _play_seating(
        self, chunk: Chunk, seating: int, bots: list[Contestant], lineup: list[int], outcomes: Outcomes
    ) -> dict[tuple[int, int], str]:
        """The records by deal and seating. The engine ends with this call, so bots learn that its games are over."""
        matchup, first, variant = chunk.matchup, chunk.deals.start, self._setup.variants[chunk.matchup.game]
        # In an order of its own, so that a game's place in a batch links it to no other seating.
        order = derive_seed("order", chunk.seed, variant.game.name, *matchup.entrants, seating, first)
        deals = np.random.default_rng(order).permutation(chunk.deals).tolist()
        # The label keeps the bots' keys apart from those of every other game on the same cards.
        engine = Engine(variant, len(deals), chunk.seed, json.dumps([variant.game.id, *matchup.seats(seating)]))
        stacked = [chunk.stacked[deal - first] for deal in deals] if chunk.stacked else []
        engine.deal(engine.rows, np.array(deals), stacked=stacked)
        arena = Arena(engine, bots, lineup, stop=self._stop).play()
        _credit(outcomes, arena, matchup, deals, seating)
        faults, lines = {row: fault for row, (_, fault) in arena.outcomes().faults.items()}, {}
        for row, deal in enumerate(deals if chunk.keep_records else []):
            notes = _notes(matchup, seating, outcomes, deal - first, faults.get(row))
            notes |= {"moves": arena.notes[row]} if arena.notes.get(row) else {}
            lines[deal, seating] = json.dumps(engine.record(row) | {"notes": notes}, separators=(",", ":")) + "\n"
        return lines


class Host:
    """A run's bots in one process, with a roster for each thread that plays at once.

    The setup is only read by the first task, so that whatever is wrong with it fails a task and not a worker's start.
    """

    def __init__(self, read_setup: Callable[[], Setup]) -> None:
        self._read_setup, self._stop, self._lock = read_setup, threading.Event(), threading.Lock()
        self._setup: Setup | None = None
        self._idle: list[Roster] = []

    def work(self, task: Callable[..., Any], *arguments: Any) -> tuple[Any, dict[str, dict[str, str]]]:
        """The result of a method of `Roster`, and what its bots have loaded."""
        with self._lock:
            if self._stop.is_set():
                raise CancelledError
            self._setup = self._setup or self._read_setup()
            roster = self._idle.pop() if self._idle else Roster(self._setup, self._stop)
        try:
            return task(roster, *arguments), roster.loaded()
        finally:
            self._idle.append(roster)
            if self._stop.is_set():
                self.close()

    def close(self) -> None:
        """End the run. The idle bots get a farewell, and chunks in progress stop at their next move."""
        with self._lock, ExitStack() as stack:
            stack.callback(self._stop.set)
            while self._idle:
                stack.callback(self._idle.pop().close)


def _credit(outcomes: Outcomes, arena: Arena, matchup: Matchup, deals: list[int], seating: int) -> None:
    """Write down each entrant's figures and forfeits."""
    ended, places, entrants = arena.outcomes(), np.array(deals) - outcomes.first, len(matchup.entrants)
    sides, seated = np.array(arena.engine.variant.sides), np.array(matchup.seatings[seating])
    outcomes.truncated[places, seating] = ended.truncated
    for entrant in range(entrants):
        own = seated == entrant
        rivals = ~np.isin(sides, sides[own])
        theirs = ended.scores[:, rivals if rivals.any() else ~own]  # Alternate seats can split every team.
        outcomes.shares[places, seating, entrant] = ended.share(own)
        outcomes.margins[places, seating, entrant] = ended.scores[:, own].mean(axis=1) - theirs.mean(axis=1)
        for bot in set(arena.lineup[0, own].tolist()):
            outcomes.moves[entrant] += arena.moves[bot]
            outcomes.seconds[entrant] += arena.seconds[bot]
            outcomes.counts[entrant] = added([outcomes.counts[entrant], arena.counts[bot]])
    for row, (seat, fault) in ended.faults.items():
        culprit, made = int(seated[seat]), len(arena.engine.record(row)["moves"])
        outcomes.shares[places[row], seating] = (np.arange(entrants) != culprit) / (entrants - 1)
        games = [(deals[row], seating)]
        outcomes.failures.append(Failure(culprit, fault.cause, games, fault.detail, seat, made, fault.move))


def _notes(matchup: Matchup, seating: int, outcomes: Outcomes, place: int, fault: Fault | None) -> dict[str, Any]:
    shares, seats = outcomes.shares[place, seating].tolist(), matchup.seats(seating)
    notes: dict[str, Any] = {"seats": seats, "shares": [shares[entrant] for entrant in matchup.seatings[seating]]}
    if len(matchup.entrants) == 2:
        notes = {"a": matchup.entrants[0], "b": matchup.entrants[1], "seats": seats, "score": shares[0]}
    if fault is None:
        return notes | {"ending": "truncated" if outcomes.truncated[place, seating] else "finished"}
    return notes | {"ending": "forfeit", **fault.notes()}

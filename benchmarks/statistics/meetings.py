"""What the ratings are made from: the games of the entrants that met, and their tally by table."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from cardzoo.benchmarks.statistics.checks import Ints, checked_shares
from cardzoo.envs.core.drivers import Doubles

Name = TypeVar("Name", bound=Hashable)
# The entrants of each side by number, in order, so that all seatings of the same sides are one table.
_Table = tuple[tuple[int, ...], ...]

# Longer tournaments are summed in blocks of deals, which are as independent as the deals are.
MAX_BLOCKS = 1000
# The weight of a stand-in's games: too little to move the strength of anybody else.
_STAND_IN_WEIGHT = 1e-12


class Meeting(NamedTuple):
    """Some entrants' games in all their seatings. Row k is the same deal in every meeting of a tournament."""

    entrants: tuple[Any, ...]  # Names, which may repeat.
    seatings: NDArray[np.integer[Any]]  # (seatings, seats): indices into `entrants`.
    shares: Doubles  # (deals, seatings, entrants): shares of the win, which sum to 1 in each game.
    culprits: NDArray[np.integer[Any]]  # (deals, seatings): the index of the entrant that forfeited, or -1.

    @classmethod
    def of_pair(cls, a: Hashable, b: Hashable, shares: ArrayLike) -> "Meeting":
        """Two sides, from an array (deals, 2) of a's shares in which a forfeit is a loss like any other."""
        of_a = checked_shares(shares, f"shares of {a!r} against {b!r}")
        culprits = np.full(of_a.shape, -1, np.int8)
        return cls((a, b), np.array([[0, 1], [1, 0]]), np.stack([of_a, 1 - of_a], axis=2), culprits)


@dataclass(frozen=True)
class Tally:
    """Each side's wins at each table, summed over the same blocks of consecutive deals.

    Games that were forfeited are left out, so that they cannot order the entrants that were not at fault. An entrant
    that did forfeit is rated by a stand-in: a further strength, which sits at copies of the entrant's tables and has
    its finished games and its own forfeits. The copies have next to no weight, so a fit moves the stand-in alone.
    """

    tables: Ints  # (tables, sides, members): indices of strengths, the entrants' first and then the stand-ins'.
    weights: Doubles  # (tables,)
    games: Doubles  # (tables,): how many games of a deal are played there.
    wins: Doubles  # (sides, tables, blocks)
    sizes: Doubles  # (blocks,): the deals in each.
    rated_by: Ints  # (entrants,): the strength that is each one's rating.
    most_tables: int  # That any one entrant sits at.


def tally_of(entrants: Sequence[Name], meetings: Iterable[Meeting], sides: int) -> Tally:
    """Seat k plays for side k % `sides`. Reads one meeting at a time, so memory does not grow with the deals."""
    numbers = numbered(entrants)
    games: Counter[_Table] = Counter()
    wins: dict[_Table, Doubles] = {}
    forfeits: dict[int, dict[_Table, Doubles]] = defaultdict(dict)
    edges = None
    for meeting in meetings:
        edges = _block_edges(len(meeting.shares)) if edges is None else edges
        _check(meeting, numbers, int(edges[-1]))
        for seating, (table, won) in enumerate(_finished_games(meeting, numbers, sides, edges)):
            games[table] += 1
            wins[table] = wins.get(table, 0) + won
            culprits = meeting.culprits[:, seating]
            for index in set(culprits[culprits >= 0].tolist()):
                culprit = numbers[meeting.entrants[index]]
                lost = np.outer(_shares_after_forfeit(table, culprit), np.add.reduceat(culprits == index, edges[:-1]))
                forfeits[culprit][table] = forfeits[culprit].get(table, 0) + lost
    if edges is None:
        raise ValueError("ratings need games: play at least one deal")

    rows = [(np.array(table), 1.0, games[table], won) for table, won in wins.items()]
    rated_by = np.arange(len(entrants))
    for stand_in, culprit in enumerate(sorted(forfeits), len(entrants)):
        rated_by[culprit] = stand_in
        for table, won in wins.items():
            if any(culprit in side for side in table):
                copy = np.where(np.equal(table, culprit), stand_in, table)
                rows.append((copy, _STAND_IN_WEIGHT, games[table], won + forfeits[culprit].get(table, 0)))
    tables, weights, counts, totals = zip(*rows, strict=True)
    sittings = Counter(number for table in wins for number in {member for side in table for member in side})
    return Tally(
        tables=np.array(tables),
        weights=np.array(weights),
        games=np.array(counts, np.float64),
        wins=np.stack(totals, axis=1),
        sizes=np.diff(edges).astype(np.float64),
        rated_by=rated_by,
        most_tables=max(sittings.values()),
    )


def tally_of_pairs(entrants: Sequence[Name], shares: Mapping[tuple[Name, Name], ArrayLike]) -> Tally:
    """`shares[a, b]` is an array (deals, 2) of a's shares against b. The tables are in the order of the pairs."""
    _check_pairs(entrants, list(shares))
    return tally_of(entrants, (Meeting.of_pair(a, b, games) for (a, b), games in shares.items()), sides=2)


def numbered(entrants: Sequence[Name]) -> dict[Name, int]:
    numbers = {name: number for number, name in enumerate(entrants)}
    if len(entrants) < 2 or len(numbers) < len(entrants):
        raise ValueError(f"ratings need two or more entrants, each with a name of its own, not {list(entrants)}")
    return numbers


def _block_edges(deals: int) -> Ints:
    blocks = max(min(deals, MAX_BLOCKS), 1)
    return np.arange(blocks + 1) * deals // blocks


def _finished_games(
    meeting: Meeting, numbers: Mapping[Any, int], sides: int, edges: Ints
) -> Iterator[tuple[_Table, Doubles]]:
    """For each seating its table, and the wins (sides, blocks) in the games that nobody forfeited."""
    shares = meeting.shares
    if (meeting.culprits >= 0).any():
        shares = shares * (meeting.culprits < 0)[:, :, None]
    totals = np.add.reduceat(shares, edges[:-1])
    for seating, seats in enumerate(meeting.seatings.tolist()):
        members = [seats[side::sides] for side in range(sides)]
        named = [tuple(sorted(numbers[meeting.entrants[index]] for index in side)) for side in members]
        order = sorted(range(sides), key=named.__getitem__)
        # Seats of one entrant share its wins evenly. They have one strength, so which of them won does not matter.
        parts = [[members[side].count(index) / seats.count(index) for index in sorted(set(seats))] for side in order]
        yield tuple(sorted(named)), np.array(parts) @ totals[:, seating, sorted(set(seats))].T


def _shares_after_forfeit(table: _Table, culprit: int) -> Doubles:
    """The sides with most of the culprit lose, since a win for them would raise it. If that is all, they tie."""
    held = np.array([side.count(culprit) for side in table])
    winners = (held < held.max()) | (held.min() == held.max())
    return winners / winners.sum()


def _check(meeting: Meeting, numbers: Mapping[Any, int], deals: int) -> None:
    if not all(name in numbers for name in meeting.entrants):
        raise ValueError(f"the meeting {meeting.entrants} must name entrants out of {list(numbers)}")
    if len(meeting.shares) != deals or not deals:
        raise ValueError(
            f"all must play the same deals, one or more, but {meeting.entrants} have {len(meeting.shares)} and the"
            f" first to meet have {deals}"
        )


def _check_pairs(entrants: Sequence[Name], pairs: list[tuple[Name, Name]]) -> None:
    opponents: dict[Name, set[Name]] = {name: set() for name in numbered(entrants)}
    for a, b in pairs:
        if a not in opponents or b not in opponents or a == b:
            raise ValueError(f"the pair {(a, b)} must name two different entrants out of {list(entrants)}")
        if b in opponents[a]:
            raise ValueError(f"{a!r} and {b!r} are paired twice: give each pair once, in either order")
        opponents[a].add(b)
        opponents[b].add(a)

    linked, frontier = {entrants[0]}, {entrants[0]}
    while frontier:
        frontier = {opponent for name in frontier for opponent in opponents[name]} - linked
        linked |= frontier
    if apart := [name for name in entrants if name not in linked]:
        raise ValueError(f"no chain of opponents links {apart} to {entrants[0]!r}: add a pair that does")

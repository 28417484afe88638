"""Timing rivals fairly: compiling apart, in alternating turns, and as a median with its spread."""

import statistics
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

# Does a few milliseconds of work, and returns how many units that was.
Workload = Callable[[], float]

_TURNS = 4  # For each workload in each repeat. The shorter they are, the more alike a slow spell hits the rivals.


@dataclass(frozen=True)
class Figure:
    name: str
    unit: str
    value: float | None = None  # The median of the repeats. None if the figure was skipped.
    low: float | None = None
    high: float | None = None
    at_least: float | None = None
    at_most: float | None = None
    note: str = ""

    @property
    def met(self) -> bool | None:
        """Whether the figure meets its target, if it has both."""
        if self.value is None:
            return None
        if self.at_least is not None:
            return self.value >= self.at_least
        return None if self.at_most is None else self.value <= self.at_most


def figure(
    name: str,
    unit: str,
    repeats: Sequence[float],
    *,
    at_least: float | None = None,
    at_most: float | None = None,
    note: str = "",
) -> Figure:
    return Figure(name, unit, statistics.median(repeats), min(repeats), max(repeats), at_least, at_most, note)


def skipped(name: str, reason: str) -> Figure:
    return Figure(name, "", note=f"skipped: {reason}")


def ratios(ours: Sequence[float], theirs: Sequence[float]) -> list[float]:
    """Repeat by repeat, so that a slow spell of the machine cancels."""
    return [one / other for one, other in zip(ours, theirs, strict=True)]


@dataclass
class Stopwatch:
    repeats: int
    seconds: float  # For each workload in each repeat.
    warm_up_seconds: float = 0.0  # Spent so far on first calls, which compile or load.

    def race(self, workloads: Mapping[str, Workload], *, on_one_core: bool = True) -> dict[str, list[float]]:
        """Each workload's units a second in each repeat.

        Work on one core is timed by the processor time that it gets, which other programs hardly disturb.
        """
        clock = time.process_time if on_one_core else time.perf_counter
        for work in workloads.values():
            start = time.perf_counter()
            work()
            self.warm_up_seconds += time.perf_counter() - start
        rates: dict[str, list[float]] = {name: [] for name in workloads}
        order = list(workloads)
        for _ in range(self.repeats):
            units, elapsed = dict.fromkeys(order, 0.0), dict.fromkeys(order, 0.0)
            for _ in range(_TURNS):
                for name in order:
                    start, before = clock(), units[name]
                    while (spent := clock() - start) < self.seconds / _TURNS or units[name] == before:
                        units[name] += workloads[name]()
                    elapsed[name] += spent
                order.reverse()
            for name in order:
                rates[name].append(units[name] / elapsed[name])
        return rates

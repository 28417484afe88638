"""An agent's results on the suite, as plain data."""

from dataclasses import asdict, dataclass
from typing import Any

from cardzoo.benchmarks.tournaments.results import Error

BENCHMARK_FORMAT = 1


@dataclass(frozen=True)
class Task:
    """The agent's share of the wins against one opponent in one game, with its 95% interval. `forfeits` are its own."""

    game: str
    options: dict[str, Any]
    opponent: str
    score: float
    low: float
    high: float
    games: int
    truncated: int
    forfeits: int


@dataclass(frozen=True)
class GameScore:
    """The mean of one game's tasks. It is None if most games were forfeited or truncated, as `reason` then says."""

    game: str
    score: float | None
    low: float | None
    high: float | None
    reason: str | None
    errors: list[Error]


@dataclass(frozen=True)
class Exploitability:
    """What a best response wins in a small game, in units of reward. Where there is no `value`, `reason` says why."""

    game: str
    value: float | None
    is_estimate: bool = False
    reason: str | None = None


@dataclass(frozen=True)
class Benchmark:
    """`score` is the mean of all the suite's tasks. It is None unless every game has a score, and `reason` says why.

    `version` is that of a built-in agent, such as "ppo-v0". `command` is None for a bot that was given as an object.
    """

    suite: str
    agent: str
    version: str | None
    score: float | None
    low: float | None
    high: float | None
    reason: str | None
    games: list[GameScore]
    tasks: list[Task]
    exploitability: list[Exploitability]
    deals: int
    seed: int
    versions: dict[str, str]
    checksums: dict[str, str | None]
    command: str | None

    def to_json(self) -> dict[str, Any]:
        """What `--json` prints."""
        return {"format": BENCHMARK_FORMAT, **asdict(self)}

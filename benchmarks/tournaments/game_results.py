"""The results of one game, as rows of plain data. A `low` and a `high` bound a 95% interval."""

from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class Standing:
    """The rating is the difference from the first entrant's. `version` is a built-in agent's, such as "ppo-v0"."""

    agent: str
    elo: float
    elo_low: float
    elo_high: float
    score: float
    games: int
    forfeits: int
    seconds_per_move: float | None
    version: str | None


@dataclass(frozen=True)
class Pair:
    """a's share of the wins against b, and a's mean lead in points. In `solo`, a is the one that plays alone."""

    a: str
    b: str
    score: float
    low: float
    high: float
    games: int
    truncated: int
    forfeits_a: int
    forfeits_b: int
    margin: float
    margin_low: float | None
    margin_high: float | None
    variance_removed: float | None


@dataclass(frozen=True)
class TableScore:
    """How one entrant did at one of the numbered tables of `mixed`."""

    table: int
    agent: str
    score: float
    margin: float
    games: int
    truncated: int
    forfeits: int


@dataclass(frozen=True)
class Partnership:
    """The score of a beside b, against the opponents that all partnerships meet."""

    a: str
    b: str
    score: float
    low: float
    high: float


@dataclass(frozen=True)
class PartnerValue:
    """A stranger's score beside the entrant, less that stranger's score beside a copy of itself."""

    agent: str
    value: float
    low: float
    high: float


@dataclass(frozen=True)
class NashAverage:
    """The entrant's score against the mixture of entrants that none of them beats, and its weight in that mixture."""

    agent: str
    score: float
    weight: float


@dataclass(frozen=True)
class Misfit:
    """A pair whose score is further from what the ratings expect than chance explains."""

    a: str
    b: str
    score: float
    expected: float


@dataclass(frozen=True)
class Group:
    """The mean and the interquartile mean of some entrants' ratings. The intervals cover training seeds and deals."""

    group: str
    agents: list[str]
    elo: float
    elo_low: float
    elo_high: float
    iqm: float
    iqm_low: float
    iqm_high: float


@dataclass(frozen=True)
class GroupPair:
    """Group a's lead over group b, and the chance that a run of a is stronger than a run of b."""

    a: str
    b: str
    elo: float
    elo_low: float
    elo_high: float
    improvement: float
    improvement_low: float
    improvement_high: float


@dataclass(frozen=True)
class Forfeits:
    """One entrant's forfeits for one cause, and the first of them. `detail` may hold any text that the bot wrote."""

    agent: str
    cause: str
    count: int
    opponent: str
    deal: int
    detail: str


@dataclass(frozen=True)
class Error(Forfeits):
    """The forfeits for one distinct error. In the first, the bot sat in `seat`, and `move` moves had been made.

    Games stored in format 1 have no `seat`, `move` or `tried`, and count all errors of one cause as its first.
    """

    error: str
    seats: list[str]
    seat: int | None
    move: int | None
    tried: str | None


@dataclass(frozen=True)
class GameResults:
    """The standings run from the highest rating down. A list that does not apply to the line-up is empty."""

    game: str
    id: str
    options: dict[str, Any]
    deals: int
    standings: list[Standing]
    pairs: list[Pair]
    forfeits: list[Forfeits]
    errors: list[Error]
    lineup: str
    sides: int  # That compete for the win, so equals expect a score of one in this many.
    games: int
    truncated: int
    tables: list[TableScore] = field(default_factory=list)
    cross_play: list[Partnership] = field(default_factory=list)
    partners: list[PartnerValue] = field(default_factory=list)
    nash: list[NashAverage] = field(default_factory=list)
    misfits: list[Misfit] = field(default_factory=list)
    groups: list[Group] = field(default_factory=list)
    group_pairs: list[GroupPair] = field(default_factory=list)

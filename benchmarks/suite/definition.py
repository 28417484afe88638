"""What the suite is. Published scores depend on every value here, so a change makes the next numbered suite."""

import hashlib
import json
from dataclasses import asdict, dataclass, replace


@dataclass(frozen=True)
class Suite:
    """A task is one of `games`, with its default options, against one of `opponents` on the first `deals` deals.

    A game's id fixes its defaults. The agent plays under `entrant` whatever it is called, since names seed the games.
    """

    name: str
    games: tuple[str, ...]
    opponents: tuple[str, ...]
    deals: int
    seed: int
    entrant: str
    small_games: tuple[str, ...]  # For exploitability.

    def checksum(self) -> str:
        return hashlib.sha256(json.dumps(asdict(self), sort_keys=True).encode()).hexdigest()


FULL = Suite(
    name="benchmark-v0",
    games=("belote-v0", "crazy_eights-v0", "dominoes-v0", "pec-v0", "three_up_three_down-v0"),
    opponents=("heuristic-v0", "ppo-v0", "search-v0:rollouts=100"),
    deals=1000,
    seed=7_305_118_264_909_341,  # Arbitrary, and too long to be anybody's training seed by chance.
    entrant="agent",
    small_games=("tiny_dominoes-v0", "tiny_eights-v0"),
)
QUICK = replace(FULL, name="benchmark-v0-quick", deals=100)

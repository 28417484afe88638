"""`benchmarks.compare`: is a new agent stronger than an old one?"""

from collections.abc import Mapping, Sized
from dataclasses import asdict, dataclass
from typing import Any

from cardzoo.benchmarks.statistics import SequentialTest, Verdict
from cardzoo.benchmarks.tournaments import resuming
from cardzoo.benchmarks.tournaments.dispatch import Compute
from cardzoo.benchmarks.tournaments.entrants import Agents
from cardzoo.benchmarks.tournaments.outcomes import Outcomes
from cardzoo.benchmarks.tournaments.results import RESULTS_FORMAT, Results
from cardzoo.benchmarks.tournaments.runs import Progress, run
from cardzoo.benchmarks.tournaments.settings import Games
from cardzoo.envs.util.files import AnyPath, resolve

MOST_DEALS = 20_000
_ONE_PAIR = "A comparison takes one game and two agents: the new one, then the old one."


@dataclass(frozen=True)
class Comparison:
    """`verdict` is "better", "not_better" or "undecided", and `results` is the tournament of the deals that it took.

    `llr` is the log-likelihood ratio at the end, and `llr_low` and `llr_high` are the values that stop the test.
    """

    verdict: Verdict
    new: str
    old: str
    deals: int
    llr: float
    llr_low: float
    llr_high: float
    elo0: float
    elo1: float
    alpha: float
    beta: float
    command: str | None
    results: Results

    def to_json(self) -> dict[str, Any]:
        """What `--json` prints."""
        return {"format": RESULTS_FORMAT, **asdict(self), "results": self.results.to_json()}


def compare(
    game: Games,
    agents: Agents | None = None,
    *,
    elo0: float = 0.0,
    elo1: float = 10.0,
    alpha: float = 0.05,
    beta: float = 0.05,
    deals: int = MOST_DEALS,
    seed: int | None = None,
    options: Mapping[str, Any] | None = None,
    isolate: bool = False,
    move_timeout: float | None = None,
    workers: int = 1,
    scheduler: str | None = None,
    out: AnyPath | None = None,
    resume: bool = False,
    progress: Progress | None = None,
) -> Comparison:
    """Play two agents, the new one first, until it leads by `elo1` or by at most `elo0`, or `deals` are played.

    `alpha` is the chance of a wrong "better", and `beta` that of a wrong "not_better". The other arguments are those
    of `tournament`.
    """
    test, out = SequentialTest(elo0, elo1, alpha, beta), resolve(out)
    if (agents is None and not resume) or (isinstance(agents, Sized) and len(agents) < 2):
        raise ValueError(_ONE_PAIR)
    given = {"options": options, "deals": deals, "seed": seed, "isolate": isolate, "move_timeout": move_timeout}
    tournament = resuming.prepare(out, resume, offer_command=False, game=game, agents=agents, **given)
    settings = tournament.settings
    if len(settings.games) != 1 or len(settings.agents) != 2:
        raise ValueError(_ONE_PAIR)

    def stopping_rule(outcomes: Outcomes) -> int | None:
        verdict = test.update(outcomes.shares[: max(settings.deals - outcomes.first, 0), :, 0])
        return None if verdict is Verdict.UNDECIDED else test.deals

    results = run(tournament, Compute(workers, scheduler), out, resume, progress, stopping_rule)
    bounds = {"elo0": float(elo0), "elo1": float(elo1), "alpha": float(alpha), "beta": float(beta)}
    command = settings.command("compare", *(f"--{name}={value}" for name, value in bounds.items()))
    new, old = settings.names
    return Comparison(
        test.verdict, new, old, test.deals, test.llr, test.lower, test.upper, **bounds, command=command, results=results
    )

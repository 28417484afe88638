"""`benchmarks.compare`: is a new agent stronger than an old one?"""

from collections.abc import Mapping, Sized
from dataclasses import asdict, dataclass, replace
from typing import Any

from cardzoo.agents.loading import Agents
from cardzoo.benchmarks.statistics import SequentialTest, Verdict
from cardzoo.benchmarks.statistics.sequential import MIN_DEALS
from cardzoo.benchmarks.tournaments.folder import open_folder
from cardzoo.benchmarks.tournaments.plan import Games, Settings, Stacked
from cardzoo.benchmarks.tournaments.play import Outcomes
from cardzoo.benchmarks.tournaments.results import RESULTS_FORMAT, GameResults, Results
from cardzoo.benchmarks.tournaments.run import Interrupted, Progress, Run, plan_for
from cardzoo.benchmarks.tournaments.workers import Compute
from cardzoo.envs.util.files import AnyPath

MOST_DEALS = 20_000
_ONE_PAIR = "A comparison takes one game and two agents: the new one, then the old one."


@dataclass(frozen=True)
class Comparison:
    """Whether `new` is stronger than `old`. The `verdict` is "better", "not_better" or "undecided".

    The test had the settings `elo0`, `elo1`, `alpha` and `beta`, and took `deals` deals, whose tournament is `results`.
    `llr` is the log-likelihood ratio at the end, and `llr_low` and `llr_high` are the values that stop the test.
    `reason` says why it stopped, and `command` runs it again.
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
    reason: str = ""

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
    stacked: Stacked | None = None,
    isolate: bool = False,
    move_timeout: float | None = None,
    sandbox: bool = False,
    workers: int = 1,
    scheduler: str | None = None,
    out: AnyPath | None = None,
    resume: bool = False,
    verify: bool = True,
    progress: Progress | None = None,
) -> Comparison:
    """Play two agents, the new one first, until it leads by `elo1` or by at most `elo0`, or `deals` are played.

    `alpha` is the chance of a wrong "better", and `beta` that of a wrong "not_better". The other arguments are those
    of `tournament`. Games that were mostly truncated, or often forfeited by both, raise a ValueError.
    """
    given: dict[str, Any] = {"game": game, "agents": agents, "options": options, "deals": deals, "seed": seed}
    given |= {"stacked": stacked, "isolate": isolate, "move_timeout": move_timeout, "sandbox": sandbox}
    test = SequentialTest(elo0, elo1, alpha, beta)
    return run_test(test, given, Compute(workers, scheduler), out, resume, verify, progress)


def run_test(
    test: SequentialTest,
    given: dict[str, Any],
    compute: Compute,
    out: AnyPath | None,
    resume: bool,
    verify: bool,
    progress: Progress | None,
) -> Comparison:
    """`given` has the arguments of `make_plan`."""
    agents = given["agents"]
    if (agents is None and not resume) or (isinstance(agents, Sized) and len(agents) != 2):
        raise ValueError(_ONE_PAIR)
    with open_folder(out, resume) as folder:
        plan = plan_for(folder, given, offer_command=False)
        settings = plan.settings
        if len(settings.games) != 1 or len(settings.agents) != 2:
            raise ValueError(_ONE_PAIR)

        def stopping_rule(outcomes: Outcomes) -> int | None:
            verdict = test.update(outcomes.shares[: max(settings.deals - outcomes.first, 0), :, 0])
            return None if verdict is Verdict.UNDECIDED else test.deals

        try:
            results = Run(plan, folder, compute, progress, stopping_rule).play(verify)
        except Interrupted as stop:
            so_far = _comparison(test, settings, stop.so_far)
            raise Interrupted(replace(so_far, verdict=Verdict.UNDECIDED, reason="It was interrupted.")) from None
    if flaw := _flaw(results.games[0]):
        raise ValueError(f"No verdict: {flaw}")
    return _comparison(test, settings, results)


def _comparison(test: SequentialTest, settings: Settings, results: Results) -> Comparison:
    bounds: dict[str, Any] = {name: float(getattr(test, name)) for name in ("elo0", "elo1", "alpha", "beta")}
    command = settings.command("compare", *(f"--{name}={value}" for name, value in bounds.items()))
    new, old = settings.names
    figures = test.deals, test.llr, test.lower, test.upper
    return Comparison(
        test.verdict, new, old, *figures, **bounds, command=command, results=results, reason=_reason(test)
    )


def _reason(test: SequentialTest) -> str:
    if test.verdict is Verdict.UNDECIDED:
        if test.deals < MIN_DEALS:
            return f"No verdict is given before {MIN_DEALS} deals."
        return f"It stopped inside the bounds because the limit of {test.deals:,} deals was reached."
    if test.lower < test.llr < test.upper:
        return (
            f"It stopped inside the bounds because the deals rule out a lead of {test.elo1:g} Elo by themselves. "
            "The ratio hardly moves when nearly every deal is a tie."
        )
    return f"The ratio reached its {'upper' if test.verdict is Verdict.BETTER else 'lower'} bound."


def _flaw(game: GameResults) -> str | None:
    """Why the games say nothing of strength. Truncations are ties, and two bots that fail make ties as well."""
    (pair,) = game.pairs
    if 2 * pair.truncated > pair.games:
        return f"{pair.truncated:,} of {pair.games:,} games were truncated. Raise the option max_steps."
    if 10 * min(pair.forfeits_a, pair.forfeits_b) > pair.games:
        commonest = {each.agent: each.error for each in sorted(game.errors, key=lambda each: each.count)}
        return (
            f"of {pair.games:,} games, {pair.a} forfeited {pair.forfeits_a:,} and {pair.b} {pair.forfeits_b:,}. "
            f"Mend them first. {pair.a}: {commonest[pair.a]!r}. {pair.b}: {commonest[pair.b]!r}."
        )
    return None

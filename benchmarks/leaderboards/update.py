"""`benchmarks.leaderboard`: find what is new, play only that, and rate everybody as a tournament would."""

import datetime
import itertools
import re
import tempfile
from collections.abc import Collection, Mapping
from importlib.metadata import version
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from cardzoo.agents.loading import parse, sandbox
from cardzoo.agents.loading.pool import can_play
from cardzoo.benchmarks.leaderboards.board import COPIES, FILES, FORMAT, Board, Header, Version, open_board
from cardzoo.benchmarks.leaderboards.matchups import Entrants, Matchups
from cardzoo.benchmarks.leaderboards.page import write_page
from cardzoo.benchmarks.leaderboards.results import Broken, Leaderboard, Trouble, rank
from cardzoo.benchmarks.leaderboards.submissions import entrant_name, find_entrants, read_submission
from cardzoo.benchmarks.tournaments.folder import Record
from cardzoo.benchmarks.tournaments.game_results import Summary
from cardzoo.benchmarks.tournaments.plan import MAX_ENTRANTS, make_plan, make_variants
from cardzoo.benchmarks.tournaments.run import Progress
from cardzoo.benchmarks.tournaments.workers import Compute
from cardzoo.envs.core.seeds import derive_seed
from cardzoo.envs.kit import Game
from cardzoo.envs.util.files import AnyPath, check_outputs, resolve, unless_in_use
from cardzoo.envs.util.names import unknown

DEFAULT_DEALS, DEFAULT_TIMEOUT = 200, 2.0
# The first that can play the game is rated 0. The heuristic is nearer to most entrants than random play, so that
# the intervals are narrower.
_ANCHORS = ("heuristic", "random", "ppo")
# The trial's deals are public, so that its games and errors can be shown, and so that an entrant can play them too.
_TRIAL_DEALS = 4
# These first rated deals against the first anchor come before all others, as a bot can tell the trial by its cards.
_PROBATION_DEALS = 16
_COPY = re.compile(rf"{re.escape(COPIES)}[/\\]\d+[/\\]")  # The folder of a submission's copy.


def leaderboard(
    game: AnyPath | Game,
    submissions: AnyPath,
    out: AnyPath,
    *,
    deals: int | None = None,
    seed: int | None = None,
    options: Mapping[str, Any] | None = None,
    move_timeout: float | None = None,
    report: AnyPath | None = None,
    final: bool = False,
    trusted: bool = False,
    replay: Collection[str] = (),
    workers: int = 1,
    scheduler: str | None = None,
    progress: Progress | None = None,
) -> Leaderboard:
    """Bring the leaderboard in the folder `out` up to date, as `cardzoo leaderboard` does. See docs/leaderboard.md.

    Each folder or zip file in `submissions` is an entrant. Only the games that `out` does not hold yet are played.
    Settings that are None come from `out`. A new leaderboard has 200 `deals` for each pair, and a `move_timeout` of
    2 seconds. With `final`, everybody plays new deals. The entrants that are named in `replay` play their games again.

    `report` is the HTML page to write. Submitted code runs in a sandbox. With `trusted`, it runs without one.
    """
    source, out, report = resolve(submissions), resolve(out), resolve(report)
    check_outputs({"--report": report}, out, FILES)
    if report is not None and report.suffix.lower() not in (".html", ".htm"):
        raise ValueError(f"Cannot write {report}: give --report the name of a file that ends in .html.")
    if out.is_relative_to(source):
        raise ValueError(f"{out} would be an entrant itself. Give --out a folder outside {source}.")
    handed_in, compute = find_entrants(source), Compute(workers, scheduler)
    replay = [replay] if isinstance(replay, str) else replay
    if strange := [name for name in replay if name not in handed_in]:
        raise unknown("entrant", strange[0], handed_in)
    obstacle = None if trusted or scheduler else sandbox.obstacle()  # On a cluster, the workers need the sandbox.
    limits = {"sandbox": not trusted, "private": (out, source), "quiet": True}
    with open_board(out) as board:
        header = _settle(board, game, options, deals, seed, move_timeout)
        kept = board.earlier if final and board.earlier else header  # The settings of a final are for it alone.
        board.write_header(kept)
        entrants, header = _take_copies(board, header, handed_in, obstacle)
        with Matchups(board, header, entrants, compute, limits, progress, replay) as matchups:
            found = _results(board, header, entrants, matchups, final)
        board.write_header(replace(kept, history=header.history | found.history))
        name = "final" if final else "standings"
        board.run.write_json(f"{name}.json", found.to_json())
        with unless_in_use():
            found.write_csv(out / f"{name}.csv")
        if report is not None:
            write_page(found, report)
    return found


def try_submission(
    game: AnyPath | Game,
    submission: AnyPath,
    *,
    options: Mapping[str, Any] | None = None,
    move_timeout: float | None = None,
    trusted: bool = False,
    progress: Progress | None = None,
) -> Leaderboard:
    """A short leaderboard with one folder or zip file as its only entrant. If `broken` is empty, it would be rated."""
    if not (path := resolve(submission)).exists():
        raise ValueError(f"There is no folder or zip file {submission}.")
    with tempfile.TemporaryDirectory(prefix="cardzoo-") as out, open_board(resolve(out)) as board:
        header = _settle(board, game, options, _PROBATION_DEALS, None, move_timeout)
        handed_in, limits = {entrant_name(path): [path]}, {"sandbox": not trusted, "private": (board.run.path,)}
        entrants, header = _take_copies(board, header, handed_in, None if trusted else sandbox.obstacle())
        with Matchups(board, header, entrants, Compute(1, None), limits, progress) as matchups:
            return _results(board, header, entrants, matchups, final=False)


def _settle(
    board: Board,
    game: AnyPath | Game,
    options: Mapping[str, Any] | None,
    deals: int | None,
    seed: int | None,
    move_timeout: float | None,
) -> Header:
    """The settings, checked as a tournament's are. Those that are left out come from the folder."""
    old = board.earlier
    variant, *others = make_variants(game, options or {}, [old.game] if old else [])
    if others:
        raise ValueError("A leaderboard is for one game. Give each game a folder of its own.")
    if old:
        board.run.check_same({"game": old.game}, {"game": variant.game.id})
        if seed not in (None, old.seed):  # The usual refusal would give the seed away.
            raise board.run.refusal("it was begun with another seed", "Leave out --seed, or choose another folder.")
        if any(parse(anchor).runs_code for anchor in old.anchors):
            raise board.run.refusal("its anchors are not all built-in agents")
    anchors = (
        old.anchors if old else [str(spec.version) for spec in map(parse, _ANCHORS) if can_play(spec, variant.game)]
    )
    plan = make_plan(
        variant.game,
        ["random", "random"],
        options={**(old.options if old else {}), **(options or {})},
        deals=(old.deals if old else DEFAULT_DEALS) if deals is None else deals,
        seed=old.seed if old else seed,
        move_timeout=(old.move_timeout if old else DEFAULT_TIMEOUT) if move_timeout is None else move_timeout,
    )
    (variant,), new = plan.variants.values(), plan.settings
    if old:
        board.run.check_same(old.options, variant.options)
    assert new.move_timeout is not None
    settings = variant.game.id, variant.options, new.seed, new.deals, new.move_timeout
    return Header(FORMAT, *settings, anchors, old.history if old else {})


def _take_copies(
    board: Board, header: Header, handed_in: Mapping[str, list[Path]], obstacle: str | None
) -> tuple[Entrants, Header]:
    """The entrants, and the header with their new versions. `obstacle` says why code cannot play, if it cannot."""
    if len(handed_in) > (most := MAX_ENTRANTS - len(header.anchors)):
        raise ValueError(f"A leaderboard takes up to {most} entrants, not {len(handed_in):,}.")
    entrants, history = Entrants({anchor: parse(anchor) for anchor in header.anchors}), dict(header.history)
    for number, (name, paths) in enumerate(handed_in.items()):
        if name in header.anchors:  # Under the same name, the anchor itself would count as broken.
            entrants.broken[f"{name} (a submission)"] = "A built-in agent plays under this name. Choose another."
            continue
        try:
            submission = read_submission(paths)
        except ValueError as error:
            entrants.broken[name] = str(error)
            continue
        board.keep(submission, checksum := submission.checksum())
        if not (versions := history.get(name, [])) or versions[-1].checksum != checksum:
            history[name] = [*versions, Version(checksum, datetime.date.today().isoformat())]
        with board.run.writing():
            entrants.specs[name], entrants.checksums[name] = submission.copy_to(board.copies / str(number)), checksum
        if obstacle and entrants.specs[name].runs_code:
            entrants.broken[name] = f"Code needs a sandbox, or --trusted to run without one. {obstacle}"
    return entrants, replace(header, history=history)


def _results(board: Board, header: Header, entrants: Entrants, matchups: Matchups, final: bool) -> Leaderboard:
    # A final's seed depends on all the entrants, so nobody can tune a new version on the deals of an earlier final.
    seed = derive_seed("final", header.seed, ascii(entrants.checksums)) if final else header.seed
    trials = matchups.qualify(None, _TRIAL_DEALS)
    matchups.qualify(seed, min(_PROBATION_DEALS, header.deals))
    rated = matchups.play(itertools.combinations(entrants.sound(), 2), seed, header.deals)
    outcomes = {matchup: played.outcomes for matchup, played in rated.items()}
    settings = matchups.plan().settings if rated else None
    game = settings and Summary(settings, settings.games[0], outcomes).results(header.deals)
    standings, ranks = (game.standings, rank(game.standings, header.anchors, outcomes)) if game else ([], [])

    def public(text: str) -> str:
        """Without the paths of the organiser's machine."""
        return _COPY.sub("", text.replace(str(board.copies), COPIES)).replace(str(Path.home()), "~")

    broken = [Broken(name, public(reason)) for name, reason in sorted(entrants.broken.items())]
    errors = [
        Trouble(matchup.entrants[1], each.cause.value, len(each.games), False, public(each.detail))
        for matchup, trial in trials.items()
        for each in trial.outcomes.failures
    ]
    errors += [Trouble(each.agent, each.cause, each.count, True) for each in (game.forfeits if game else [])]
    history = {name: versions for name, versions in sorted(header.history.items()) if name in entrants.checksums}
    for each in [] if final else standings:
        if versions := history.get(each.agent):
            last = replace(versions[-1], elo=each.elo, elo_low=each.elo_low, elo_high=each.elo_high)
            history[each.agent] = [*versions[:-1], last]
    best = sorted(each.agent for each in ranks[:2])
    shown = [*matchups.play(itertools.combinations(best, 2), None, 1).values(), *trials.values()]
    return Leaderboard(
        game=header.game,
        options=header.options,
        deals=header.deals,
        move_timeout=header.move_timeout,
        final=final,
        anchors=header.anchors,
        standings=standings,
        ranks=ranks,
        pairs=game.pairs if game else [],
        broken=broken,
        errors=errors,
        history=history,
        played=matchups.done,
        version=version("cardzoo"),
        records=[_to_watch(each.records) for each in shown],
    )


def _to_watch(records: list[Record]) -> Record:
    """The first that was forfeited, or else the first. A bot's text is left out, as it may have seen rated games."""
    record = min(records, key=lambda record: record["notes"]["ending"] != "forfeit")
    return record | {
        "notes": {key: record["notes"][key] for key in ("seats", "ending", "cause") if key in record["notes"]}
    }

"""`benchmarks.tournament`: plan it, compare it with its folder, play and store what is left, and sum it up."""

import itertools
import json
import logging
import math
import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from importlib.metadata import version
from pathlib import Path
from platform import python_version
from typing import Any

from msgspec.structs import replace

from cardzoo import envs
from cardzoo.agents.arena.answers import Cause
from cardzoo.agents.loading import Agents, check_unchanged, parse, pinned
from cardzoo.benchmarks.tournaments.compiling import compile_games
from cardzoo.benchmarks.tournaments.folder import FORMAT, STACKED, Folder, Header, Record, games_done, open_folder
from cardzoo.benchmarks.tournaments.plan import Games, Groups, Plan, Settings, Stacked, make_plan
from cardzoo.benchmarks.tournaments.play import Outcomes, Played, deals_played
from cardzoo.benchmarks.tournaments.results import Results
from cardzoo.benchmarks.tournaments.schedule import HEAD_TO_HEAD, SLOW_SIZES, Chunk, Matchup
from cardzoo.benchmarks.tournaments.workers import Compute, Workers, start_workers
from cardzoo.envs.registry import stored_game
from cardzoo.envs.util.files import AnyPath

# A resume plays a bot's first chunk again, so that even its batches are the same as they were.
_DEALS_TO_VERIFY, _SEATINGS_TO_VERIFY = SLOW_SIZES[0], 2
# A bot that plays a stored game differently may just not be repeatable. These further tries tell the two apart.
# One is mostly enough to show it, which spares a bot whose moves are dear.
_FURTHER_TRIES = (1, 8)

Progress = Callable[[int, int], None]
# Is shown a single matchup's chunks in order. It returns how many deals to keep once it has seen enough, else None.
StoppingRule = Callable[[Outcomes], int | None]
log = logging.getLogger("cardzoo.tournament")


class Interrupted(KeyboardInterrupt):
    """Ctrl-C, with what the call would have returned for the games so far."""

    def __init__(self, so_far: Any) -> None:
        super().__init__()
        self.so_far = so_far


def tournament(
    game: Games = None,
    agents: Agents | None = None,
    *,
    deals: int | None = None,
    seed: int | None = None,
    options: Mapping[str, Any] | None = None,
    lineup: str | None = None,
    gauntlet: str | None = None,
    groups: Groups | None = None,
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
) -> Results:
    """Play a tournament on duplicated deals, as `cardzoo tournament` does. docs/tournaments.md is the guide.

    `game` is a game's name or file, a list of them, or None for all. `agents` is a list of specs, or
    `{name: spec or bot}`. `lineup` is "pairs" (the default), "solo", "mixed" or "partners". Those who meet play `deals`
    deals (500 by default) in each seating. `groups` is `{name: pattern}`, and `stacked` a file or a list of deals.
    `isolate` runs each bot of yours in its own process, `move_timeout` limits its seconds for a move, and `sandbox`
    keeps it from your files and the network. `progress` is called with the games played and the games in all.

    With `resume`, what is left as None comes from the folder `out`, and `verify` plays a few stored games again.
    """
    given: dict[str, Any] = {"game": game, "agents": agents, "options": options, "deals": deals, "seed": seed}
    given |= {"lineup": lineup, "gauntlet": gauntlet, "groups": groups, "stacked": stacked}
    given |= {"isolate": isolate, "move_timeout": move_timeout, "sandbox": sandbox}
    with open_folder(out, resume) as folder:
        return Run(plan_for(folder, given), folder, Compute(workers, scheduler), progress).play(verify)


def plan_for(folder: Folder | None, given: Mapping[str, Any], *, offer_command: bool = True) -> Plan:
    """`make_plan`, with the folder's settings in place of those that are None.

    A folder may come from anyone, so nothing that it names is ever imported or run. The user has to name such code.
    """
    if folder is None or folder.earlier is None:
        if folder and given["agents"] is None:
            raise ValueError(
                f"{folder.path} holds no tournament to resume. Check the path, or name agents to start one."
            )
        return make_plan(**given)
    earlier, path, given = folder.earlier.settings, folder.path, dict(given)
    if given["agents"] is None:
        if any(each.spec is None or parse(each.spec).runs_code for each in earlier.agents):
            command = earlier.command("tournament", "--out", str(path), "--resume")
            how = f"If you trust them, run: {command}" if command else "Pass them again from Python."
            how = how if offer_command else "If you trust them, name them again."
            raise ValueError(
                f"{path} was played by bots that run code, and those are never started unless named. {how}"
            )
        given["agents"] = {agent.name: agent.spec for agent in earlier.agents}
    elif isinstance(given["agents"], list | dict) and len(given["agents"]) == 1:
        raise ValueError(f"To add an entrant to {path}, name those that it has too: {', '.join(earlier.names)}.")
    if given["game"] is None:
        try:
            given["game"] = [stored_game(game.id) for game in earlier.games]
        except ValueError as error:
            fix = "A game's file is never loaded unless you name it. Name it again if you trust it."
            raise folder.run.refusal(error, fix) from None
    if given.get("stacked") is None:
        given["stacked"] = path / STACKED if earlier.stacked_deals else None
    given |= {name: getattr(earlier, name) for name, value in given.items() if value is None and name != "stacked"}
    given |= {name: given[name] or getattr(earlier, name) for name in ("isolate", "sandbox")}
    return make_plan(**given, earlier=earlier)


def versions() -> dict[str, str]:
    packages = {name: version(name) for name in ("numpy", "numba")}
    return {"cardzoo": version("cardzoo"), "python": python_version(), **packages}


class Run:
    """Plays what is left of a plan. `played` has the outcomes so far, with those that the folder held."""

    def __init__(
        self,
        plan: Plan,
        folder: Folder | None,
        compute: Compute,
        progress: Progress | None,
        stopping_rule: StoppingRule = lambda outcomes: None,
    ) -> None:
        self._plan, self._folder, self._compute, self._stopping_rule = plan, folder, compute, stopping_rule
        self._progress = progress or (lambda done, total: None)
        self._header = Header(FORMAT, versions(), plan.settings, plan.checksums())
        self.played: Played = {matchup: [] for matchup in plan.settings.matchups()}
        if folder and folder.earlier:
            _check_same(folder, folder.earlier, self._header)
            self.played |= folder.played
            self._header = replace(self._header, loaded=folder.earlier.loaded)

    def play(self, verify: bool) -> Results:
        try:
            with ExitStack() as stack:
                if self._plan.runs_code:
                    stack.callback(_return_to, Path.cwd())
                self._play_rest(stack, verify)
        except KeyboardInterrupt:
            raise Interrupted(self._header.results(self.played)) from None
        results = self._header.results(self.played)
        if self._folder:
            self._folder.finish(self._header, results, self.played)
        return results

    def _play_rest(self, stack: ExitStack, verify: bool) -> None:
        plan, folder = self._plan, self._folder
        done, total = games_done(self.played, plan.settings.deals)
        is_over = any(self._has_enough(chunk) for chunks in self.played.values() for chunk in chunks) or done == total
        if is_over and folder and folder.earlier:
            self._header = replace(self._header, versions=folder.earlier.versions)  # Those that played.
        # Also where nothing is left to play, or a changed bot would be given the old one's results.
        samples = _samples_to_verify(plan, folder.played) if folder and verify else []
        if not is_over:
            _announce(plan.settings, list(self.played))
            self._progress(done, total)
        elif not samples:
            return
        private = [folder and folder.path, *(spec.main_file for spec in plan.specs.values() if plan.settings.sandbox)]
        limits = {"sandbox": plan.settings.sandbox, "private": [path for path in private if path]}
        if self._compute.scheduler is None:
            compile_games(plan)
        workers = stack.enter_context(start_workers(plan, self._compute, self._header.loaded, **limits))
        workers.check()
        if folder:
            _verify(plan, folder, samples, workers)
        if is_over:
            return
        if folder:
            folder.begin(self._header, plan.stacked_lines())
        for chunk, outcomes, records in workers.play(plan.chunks(deals_played(self.played), folder is not None)):
            if folder:
                if workers.loaded != self._header.loaded:  # A bot may import a file only when it needs it.
                    self._header = replace(self._header, loaded={k: dict(v) for k, v in workers.loaded.items()})
                    folder.write_header(self._header)
                folder.add(chunk.matchup, outcomes, records)
            self.played[chunk.matchup].append(outcomes)
            has_enough, done = self._has_enough(outcomes), done + outcomes.games
            self._progress(done, total)
            if has_enough:
                return

    def _has_enough(self, outcomes: Outcomes) -> bool:
        if enough := self._stopping_rule(outcomes):
            self._header = self._header.with_deals(enough)
        return enough is not None


def _return_to(folder: Path) -> None:
    """A bot may have changed the working directory, and with it the meaning of the caller's paths."""
    if folder.is_dir():
        os.chdir(folder)


def _announce(settings: Settings, matchups: Sequence[Matchup]) -> None:
    """Say how many games a design needs, where the flags do not show it."""
    for game in settings.games if settings.lineup not in HEAD_TO_HEAD else ():
        own = [matchup for matchup in matchups if matchup.game == game.id]
        games = sum(len(matchup.seatings) for matchup in own) * settings.deals
        if settings.lineup == "mixed":
            possible = math.comb(len(settings.agents), game.players)
            drawn = f", a balanced draw from {possible:,}," if len(own) < possible else ""
            design = f"{len(own):,} table{'s' * (len(own) > 1)}{drawn} in {len(own[0].seatings)} seatings"
        else:
            opponents = len({matchup.entrants[2] for matchup in own})
            design = f"{len(own) // opponents:,} partnerships against {opponents} opponents"
        log.warning("%s needs %s games: %s, on %s deals.", game.id, f"{games:,}", design, f"{settings.deals:,}")


def _check_same(folder: Folder, earlier: Header, now: Header) -> None:
    """Refuse what would make the two runs' games differ. Deals, groups, workers and cardzoo's own version do not."""
    before, names = earlier.settings.names, now.settings.names
    if [name for name in names if name in before] != before:
        raise folder.run.refusal(
            f"it was played with the entrants {before}, which must stay in that order, not {names}"
        )
    if newcomers := [name for name in names if name not in before]:
        if (lineup := earlier.settings.lineup) not in HEAD_TO_HEAD:
            raise folder.run.refusal(f"in {lineup} the entrants decide the design, so it cannot take {newcomers[0]}")
        if (kept := folder.deals_to_keep(now.settings.deals)) > now.settings.deals:
            raise folder.run.refusal(f"a new entrant must play all {kept:,} deals", "Leave out --deals.")
    folder.run.check_same(_deciding(earlier.settings), _deciding(now.settings))
    try:
        for kind, sums in earlier.checksums.items():
            for name, checksum in sums.items():
                told = "the file of stacked deals" if kind == "deals" else name
                check_unchanged(told, checksum, now.checksums.get(kind, {}).get(name))
    except ValueError as error:
        raise folder.run.refusal(error, "") from None


def _deciding(settings: Settings) -> dict[str, Any]:
    return {
        "games": [game.id for game in settings.games],
        "options": {game.id: game.options for game in settings.games},
        "agents": {agent.name: pinned(agent.spec, agent.version) for agent in settings.agents},
    } | {name: getattr(settings, name) for name in ("seed", "lineup", "stacked_deals", "gauntlet", "move_timeout")}


def _samples_to_verify(plan: Plan, played: Played) -> list[Matchup]:
    """For each game, a matchup for each of the users' bots. Our own agents are the best company, being repeatable."""
    users = {name for name, spec in plan.specs.items() if spec.runs_code}
    begun = [
        each for each in played if played[each] and all(plan.specs[name].can_be_replayed for name in each.entrants)
    ]
    # The empty name stands for the rules, which can change too if they are a user's.
    covered = {(key, "") for key, variant in plan.variants.items() if variant.game.built_in}
    samples = []
    for matchup in sorted(begun, key=lambda matchup: len(users.intersection(matchup.entrants))):
        if new := {(matchup.game, name) for name in ("", *users.intersection(matchup.entrants))} - covered:
            covered |= new
            samples.append(matchup)
    return samples


def _verify(plan: Plan, folder: Folder, samples: list[Matchup], workers: Workers) -> None:
    """Play stored games again, to see changes that no checksum covers, such as new weights.

    Raise if an entrant plays the same way on every try, and it is not the way that it played before.
    """
    size = _SEATINGS_TO_VERIFY
    for matchup, records in folder.first_records(samples, _DEALS_TO_VERIFY).items():
        stored = [record for number, record in enumerate(records) if number % len(matchup.seatings) < size]
        chunk = plan.chunk(matchup._replace(seatings=matchup.seatings[:size]), range(len(stored) // size), True)
        again = _records_of(workers, chunk)
        changed = dict(_deviations(stored, again))
        for tries in _FURTHER_TRIES:
            if not changed:
                break
            # One copy of each bot plays all tries, since a new copy would repeat a seeded generator.
            repeated = chunk._replace(matchup=matchup._replace(seatings=chunk.matchup.seatings * tries), is_rated=False)
            expected = [game for at in range(0, len(again), size) for game in again[at : at + size] * tries]
            for name in changed.keys() & dict(_deviations(expected, _records_of(workers, repeated))):
                log.warning("%r does not play a game the same way twice, so a change in it would go unnoticed.", name)
                del changed[name]
        for name, place in changed.items():
            fix = "Change its program and files back, or choose another folder. If it is unchanged, add --no-verify."
            raise folder.run.refusal(f"{name} no longer plays as it did, as in {place}", fix)


def _records_of(workers: Workers, chunk: Chunk) -> list[Record]:
    ((_, _, records),) = workers.play([chunk])
    return [json.loads(line) for line in records.splitlines()]


def _deviations(games: Sequence[Record], others: Sequence[Record]) -> Iterator[tuple[str, str]]:
    """For each two games that differ, the entrant that was the first to deviate, and where."""
    for game, other in zip(games, others, strict=True):
        both = enumerate(itertools.zip_longest(game["moves"], other["moves"]))
        made, moves = next(((made, moves) for made, moves in both if moves[0] != moves[1]), (None, ()))
        is_slow = Cause.TIMEOUT in (game["notes"].get("cause"), other["notes"].get("cause"))
        if made is not None and not (is_slow and None in moves):  # The clock is no part of a bot.
            env = envs.replay(other, made)
            seat = env.possible_agents.index(env.agent_selection)
            yield other["notes"]["seats"][seat], f"move {made + 1} of deal {other['deal_number']} in {other['game']}"

"""Going on with a folder: taking the settings that are left out from it, and refusing those that change its games."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from cardzoo.agents.loading import parse
from cardzoo.benchmarks.tournaments.lineups import HEAD_TO_HEAD
from cardzoo.benchmarks.tournaments.settings import Settings, Tournament, make_tournament
from cardzoo.benchmarks.tournaments.store import HEADER, STACKED, Folder, Header, read_header


def prepare(out: Path | None, resume: bool, *, offer_command: bool = True, **given: Any) -> Tournament:
    """`make_tournament`, with the folder's settings in place of None."""
    if resume and out is None:
        raise ValueError("To resume, name the tournament's folder with --out.")
    if not resume or out is None or not (out / HEADER).exists():
        if resume and given["agents"] is None:
            raise ValueError(f"{out} holds no tournament to resume. Check the path, or name agents to start one.")
        return make_tournament(**given)
    earlier = read_header(out).settings
    # A folder may come from anyone, so code is only ever run when the user names it.
    if given["agents"] is None and any(each.spec is None or parse(each.spec).runs_code for each in earlier.agents):
        command = earlier.command("tournament", "--out", str(out), "--resume")
        how = f"If you trust them, run: {command}" if command else "Pass them again from Python."
        how = how if offer_command else "If you trust them, name them again."
        raise ValueError(f"{out} was played by bots that run code, and those are never started unless named. {how}")
    stored = {
        "game": [game.id for game in earlier.games],
        "agents": {agent.name: agent.spec for agent in earlier.agents},
        "stacked": out / STACKED if earlier.stacked_deals else None,
    }
    if isinstance(given["agents"], list | dict) and len(given["agents"]) == 1:
        raise ValueError(f"To add an entrant to {out}, name those that it has too: {', '.join(earlier.names)}.")
    for name in [name for name, value in given.items() if value is None]:
        given[name] = stored[name] if name in stored else getattr(earlier, name)
    numbers = {agent.name: agent.number for agent in earlier.agents if agent.number is not None}
    given["isolate"] = given["isolate"] or earlier.isolate
    return make_tournament(**given, agent_versions=numbers)


def check_same(folder: Folder, now: Header) -> None:
    if folder.earlier is None:
        return
    if difference := next(_differences(folder.earlier, now), None):
        raise ValueError(f"Cannot resume {folder.path}: {difference}. Change that back, or choose another folder.")
    kept = folder.deals_to_keep(now.settings.deals)
    if now.settings.names != folder.earlier.settings.names and kept > now.settings.deals:
        raise ValueError(f"A new entrant must play all {kept:,} deals of {folder.path}. Leave out --deals.")


def _differences(earlier: Header, now: Header) -> Iterator[str]:
    """What would make the two runs' games differ. Deals, groups, workers and cardzoo's own version do not."""
    before, after = _deciding(earlier.settings), _deciding(now.settings)
    names, newcomers = now.settings.names, set(now.settings.names) - set(earlier.settings.names)
    if [name for name in names if name not in newcomers] != earlier.settings.names:
        yield f"it was played with the entrants {earlier.settings.names}, which must stay in that order, not {names}"
    if newcomers and earlier.settings.lineup not in HEAD_TO_HEAD:
        yield f"in {earlier.settings.lineup} the entrants decide the design, so it cannot take {min(newcomers)}"
    for what in before:
        if before[what] != after.get(what):
            yield f"it was played with {what} {before[what]}, not {after.get(what)}"
    for kind, sums in earlier.checksums.items():
        for name, digest in sums.items():
            if now.checksums.get(kind, {}).get(name) != digest:
                yield f"the files of {name} have changed since it was played"


def _deciding(settings: Settings) -> dict[str, Any]:
    return {
        "the games": [game.id for game in settings.games],
        **{f"{game.id}'s {key}": value for game in settings.games for key, value in game.options.items()},
        **{f"{agent.name} as": agent.spec_with_version for agent in settings.agents},
        "the seed": settings.seed,
        "the line-up": settings.lineup,
        "a number of stacked deals of": settings.stacked_deals,
        "the gauntlet": settings.gauntlet,
        "the move timeout": settings.move_timeout,
    }

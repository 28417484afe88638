"""Going on with a folder: taking the settings that are left out from it, and refusing those that change its games."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from cardzoo.agents.spec import parse
from cardzoo.benchmarks.tournaments.settings import Settings, Tournament, make_tournament
from cardzoo.benchmarks.tournaments.store import HEADER, Folder, Header, read_header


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
    stored = {"game": [game.id for game in earlier.games], "agents": {each.name: each.spec for each in earlier.agents}}
    for name in [name for name, value in given.items() if value is None]:
        given[name] = stored[name] if name in stored else getattr(earlier, name)
    numbers = {agent.name: agent.number for agent in earlier.agents if agent.number is not None}
    return make_tournament(**given | {"isolate": given["isolate"] or earlier.isolate}, agent_versions=numbers)


def check_same(folder: Folder, now: Header) -> None:
    if folder.earlier and (difference := next(_differences(folder.earlier, now), None)):
        raise ValueError(f"Cannot resume {folder.path}: {difference}. Change that back, or choose another folder.")


def _differences(earlier: Header, now: Header) -> Iterator[str]:
    """What would make the two runs' games differ. Deals, workers, isolation and cardzoo's own version do not."""
    before, after = _deciding(earlier.settings), _deciding(now.settings)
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
        "the entrants": settings.names,
        **{f"{agent.name} as": agent.spec_with_version for agent in settings.agents},
        "the seed": settings.seed,
        "the gauntlet": settings.gauntlet,
        "the move timeout": settings.move_timeout,
    }

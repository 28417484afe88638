"""Taking the settings that a resumed run leaves out from its folder."""

import os
from pathlib import Path
from typing import Any

from cardzoo.agents.spec import parse
from cardzoo.benchmarks.tournaments.settings import command_for
from cardzoo.benchmarks.tournaments.stored import SETTINGS, read_header


def completed(
    given: dict[str, Any], out: str | os.PathLike[str] | None, resume: bool, *, is_round_robin: bool = True
) -> dict[str, Any]:
    """The arguments of `make_settings`, with the folder's in place of None."""
    if resume and out is None:
        raise ValueError("To resume, name the tournament's folder with --out.")
    if not resume or out is None:
        return given
    folder = Path(out).expanduser()
    if not (folder / SETTINGS).exists():
        if given["agents"] is None:
            raise ValueError(f"{out} holds no tournament to resume. Check the path, or name agents to start one.")
        return given
    settings = read_header(folder)["settings"]
    # A folder may come from anyone, so code is only ever run when the user names it.
    specs = {agent["name"]: agent["spec"] for agent in settings["agents"]}
    if given["agents"] is None and any(text is None or parse(text).runs_code for text in specs.values()):
        command = command_for(settings, "tournament", "--out", os.fspath(folder), "--resume")
        how = f"If you trust them, run: {command}" if command else "Pass them again from Python."
        how = how if is_round_robin else "If you trust them, name them again."
        raise ValueError(f"{out} was played by bots that run code, and those are never started unless named. {how}")
    earlier = {name: settings[name] for name in ("options", "deals", "seed", "gauntlet", "move_timeout")}
    earlier["game"] = [game["id"] for game in settings["games"]]
    earlier["agents"] = specs
    filled = {name: earlier.get(name) if value is None else value for name, value in given.items()}
    return filled | {"isolate": given["isolate"] or settings["isolate"]}

"""What agents are called: in results, in stored files, and in the commands that we print."""

import itertools
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from cardzoo.agents.loading.built_in import pinned
from cardzoo.agents.loading.parsing import LONGEST_NAME, parse, split_name
from cardzoo.agents.loading.programs import ExternalBot
from cardzoo.agents.loading.spec import AgentSpec
from cardzoo.envs.util.text import printable

Agents = Iterable[Any] | Mapping[str, Any]


class Entrant(NamedTuple):
    name: str
    spec: AgentSpec


def name_agents(agents: Agents, versions: Mapping[str, str | int | None] | None = None) -> tuple[Entrant, ...]:
    """Read a list of `SPEC`, `NAME=SPEC` or bots, or `{name: spec or bot}`. Each gets a name of its own.

    `versions` says, by those names, what a bare name meant when a stored run began.
    """
    if isinstance(agents, str | bytes) or not isinstance(agents, Iterable):
        raise ValueError(f"agents is a list of specs, such as ['random', 'heuristic'], or a dict, not {agents!r:.60}.")
    listed = (split_name(agent) if isinstance(agent, str) else (None, agent) for agent in agents)
    given = list(agents.items() if isinstance(agents, Mapping) else listed)
    taken: set[str] = set()
    for name in (name for name, _ in given if name is not None):
        if not (isinstance(name, str) and name.strip() and len(name) <= LONGEST_NAME):
            raise ValueError(f"An entrant's name is text of 1 to {LONGEST_NAME} characters, not {name!r:.60}.")
        if name in taken:
            raise ValueError(f"Two entrants are called {printable(name)!r}. Give each a name of its own.")
        taken.add(name)
    entrants = []
    for name, agent in given:
        spec = parse(f"exec:{agent.command}" if isinstance(agent, ExternalBot) else agent)
        name = name or _unused(spec.label, taken)
        taken.add(name)
        version = (versions or {}).get(name) if spec.version else None
        entrants.append(Entrant(name, spec if version is None else parse(spec.text, version)))
    return tuple(entrants)


def _unused(name: str, taken: set[str]) -> str:
    numbered = (f"{name}#{number}" for number in itertools.count(2))
    return next(other for other in itertools.chain([name], numbered) if other not in taken)


def argument_for(name: str, text: str | None, version: str | None = None) -> str | None:
    """What follows `--agent` to enter a stored agent again. None for an object, or a name that would be misread.

    The version is spelled out once the bare name has come to mean a newer one.
    """
    try:
        is_newest = text is None or version is None or parse(text).version == version
    except ValueError:  # An agent of a later release.
        is_newest = False
    text = text if is_newest else pinned(text, version)
    if text is None or name == text:
        return text
    return f"{name}={text}" if split_name(f"{name}={text}") == (name, text) else None

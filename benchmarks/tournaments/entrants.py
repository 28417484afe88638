"""Who takes part, and under which names."""

from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from cardzoo.agents.loading import AgentSpec, parse, split_name
from cardzoo.agents.loading.parsing import LONGEST_NAME
from cardzoo.agents.loading.programs import ExternalBot
from cardzoo.envs.util.text import printable

MAX_ENTRANTS = 200

Agents = Iterable[Any] | Mapping[str, Any]


class Entrant(NamedTuple):
    name: str
    spec: AgentSpec


def argument_for(name: str, text: str | None) -> str | None:
    """What follows `--agent` to enter it. None for an object, or a name that would be misread, as `ppo:old` is."""
    if text is None or name == text:
        return text
    return f"{name}={text}" if split_name(f"{name}={text}") == (name, text) else None


def name_entrants(agents: Agents, versions: Mapping[str, int] | None = None) -> tuple[Entrant, ...]:
    """The entrants of a list of `SPEC`, `NAME=SPEC` or bots, or of `{name: spec or bot}`.

    `versions` says, by entrant, what a bare name meant when a stored run began.
    """
    if isinstance(agents, str | bytes) or not isinstance(agents, Iterable):
        raise ValueError(f"agents is a list of specs, such as ['random', 'heuristic'], or a dict, not {agents!r:.60}.")
    listed = (split_name(agent) if isinstance(agent, str) else (None, agent) for agent in agents)
    given = list(agents.items() if isinstance(agents, Mapping) else listed)
    if not 2 <= len(given) <= MAX_ENTRANTS:
        raise ValueError(f"Give from 2 to {MAX_ENTRANTS} agents, not {len(given)}: for example random and heuristic.")
    chosen = [name for name, _ in given if name is not None]
    for name in chosen:
        if not (isinstance(name, str) and name.strip() and len(name) <= LONGEST_NAME):
            raise ValueError(f"An entrant's name is text of 1 to {LONGEST_NAME} characters, not {name!r:.60}.")
        if chosen.count(name) > 1:
            raise ValueError(f"Two entrants are called {printable(name)!r}. Give each a name of its own.")
    entrants, taken = [], set(chosen)
    for name, agent in given:
        spec = parse(f"exec:{agent.command}" if isinstance(agent, ExternalBot) else agent)
        name = name or _unused(spec.label, taken)
        taken.add(name)
        entrants.append(
            Entrant(name, parse(spec.text, versions[name]) if spec.version and versions and name in versions else spec)
        )
    return tuple(entrants)


def _unused(name: str, taken: set[str]) -> str:
    numbered = (f"{name}#{number}" for number in range(2, len(taken) + 2))
    return next(other for other in numbered if other not in taken) if name in taken else name

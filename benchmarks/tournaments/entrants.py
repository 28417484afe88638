"""Who takes part, and under which names."""

import os
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from cardzoo.agents.external import ExternalBot
from cardzoo.agents.external.guarded import is_trusted
from cardzoo.agents.factory import as_bot, spec_kind, split_class_spec, split_policy_spec
from cardzoo.envs.util.text import printable

MAX_ENTRANTS = 200
_LONGEST_NAME = 1000

Agents = Iterable[Any] | Mapping[str, Any]


@dataclass(frozen=True)
class Entrant:
    """A name with either a spec or a bot."""

    name: str
    spec: str | None
    bot: Any = None

    @property
    def is_built_in(self) -> bool:
        """Whether it is made of our code alone, so that it can be trusted and shared between threads."""
        if self.spec is None:
            return is_trusted(self.bot)
        return spec_kind(self.spec) not in ("exec", "class")

    @property
    def is_quick(self) -> bool:
        """Whether its moves are known to take microseconds."""
        return self.spec is not None and spec_kind(self.spec) in ("random", "heuristic", "ppo")

    @property
    def argument(self) -> str | None:
        """What follows `--agent` to enter it. None for an object, or a name that would be misread, as `ppo:old` is."""
        if self.spec is None or self.name == self.spec:
            return self.spec
        typed = f"{self.name}={self.spec}"
        return typed if _split_name(typed) == (self.name, self.spec) else None


def name_entrants(agents: Agents) -> tuple[Entrant, ...]:
    """The entrants of a list of `SPEC`, `NAME=SPEC` or bots, or of `{name: spec or bot}`."""
    if isinstance(agents, str | bytes) or not isinstance(agents, Iterable):
        raise ValueError(f"agents is a list of specs, such as ['random', 'heuristic'], or a dict, not {agents!r:.60}.")
    given = list(agents.items()) if isinstance(agents, Mapping) else [_split_name(agent) for agent in agents]
    if not 2 <= len(given) <= MAX_ENTRANTS:
        raise ValueError(f"Give from 2 to {MAX_ENTRANTS} agents, not {len(given)}: for example random and heuristic.")
    chosen = [name for name, _ in given if name is not None]
    for name in chosen:
        if not (isinstance(name, str) and name.strip() and len(name) <= _LONGEST_NAME):
            raise ValueError(f"An entrant's name is text of 1 to {_LONGEST_NAME} characters, not {name!r:.60}.")
        if chosen.count(name) > 1:
            raise ValueError(f"Two entrants are called {printable(name)!r}. Give each a name of its own.")
    entrants, taken = [], set(chosen)
    for name, agent in given:
        agent = f"exec:{agent.command}" if isinstance(agent, ExternalBot) else agent
        spec = os.fspath(agent).strip() if isinstance(agent, str | os.PathLike) else None
        bot = as_bot(agent) if spec is None else None
        name = name or _unused(spec or type(bot).__name__, taken)
        taken.add(name)
        entrants.append(Entrant(name, spec, bot))
    return tuple(entrants)


def _unused(name: str, taken: set[str]) -> str:
    numbered = (f"{name}#{number}" for number in range(2, len(taken) + 2))
    return next(other for other in numbered if other not in taken) if name in taken else name


def _split_name(agent: Any) -> tuple[str | None, Any]:
    """Both a name and a spec may hold "=", so the split is at the first one that a spec follows."""
    if not isinstance(agent, str) or _is_spec(agent):
        return None, agent
    signs = [sign.start() for sign in re.finditer("=", agent[: _LONGEST_NAME + 1])]
    fitting = [sign for sign in signs if _is_spec(agent[sign + 1 :])] or signs
    return (agent[: fitting[0]].strip(), agent[fitting[0] + 1 :]) if fitting else (None, agent)


def _is_spec(text: str) -> bool:
    text = text.strip()
    kind = spec_kind(text)
    if kind != "exec" and (parts := split_policy_spec(text) or split_class_spec(text)) and "=" in parts[0]:
        return Path(parts[0]).expanduser().is_file()  # As in runs/lr=0.1/policy.npz.
    return kind is not None

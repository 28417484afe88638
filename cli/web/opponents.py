"""The agents on offer: the built-in ones, those named with `-a`, and the policies of the served training runs.

The browser picks one by its id. Nothing that it sends is ever read as a spec.
"""

import hashlib
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from cardzoo.agents.arena.compiled_play import heuristic_of
from cardzoo.agents.loading import AgentSpec, parse, split_name
from cardzoo.agents.loading.built_in import BUILT_IN, OnnxSpec, PolicySpec
from cardzoo.agents.loading.pool import BotPool
from cardzoo.agents.training.ppo.checkpoint import policy_files, read_run
from cardzoo.cli.web.catalog import Catalog, Entry
from cardzoo.envs.kit import Game
from cardzoo.envs.registry import find_game
from cardzoo.envs.util.text import printable

MOST_POLICIES = 20  # Of one run.

_ABOUT = {
    "random": "plays any legal move",
    "heuristic": "plays by rules of thumb",
    "search": "thinks ahead",
    "ppo": "a trained network",
    "nash": "plays an equilibrium",
}


class Opponent(NamedTuple):
    id: str
    name: str
    about: str
    spec: AgentSpec

    def to_json(self) -> dict[str, str]:
        return {"id": self.id, "name": self.name, "about": self.about}


class Opponents:
    def __init__(self, typed: Sequence[str], catalog: Catalog) -> None:
        self._catalog = catalog
        self._named = {name: Opponent(name, name, _ABOUT.get(name, "built in"), parse(name)) for name in BUILT_IN}
        for name, text in map(split_name, typed):
            spec = parse(text)
            name = name or spec.label
            if name in self._named and self._named[name].spec.text != spec.text:
                raise ValueError(f"Two agents are called {name}. Give one a name of its own: -a NAME={text}")
            if not spec.runs_code:
                spec.make()  # Refuses a bad setting or a missing file now.
            self._named.setdefault(name, Opponent(name, printable(name), "yours", spec))

    def for_game(self, game: Game) -> list[Opponent]:
        """A bot that runs a user's code is offered for every game, since it is not asked before it plays."""
        named = [each for each in self._named.values() if each.id != "heuristic" or heuristic_of(game)]
        runs = [entry for entry in self._catalog.scan() if self._catalog.is_safe(entry) and _trains_on(entry, game)]
        policies = [policy for entry in runs for policy in self.policies_of(entry)]
        return [each for each in named if each.spec.runs_code or _can_play(each.spec, game)] + policies

    def find(self, opponent_id: str) -> Opponent:
        if opponent_id in self._named:
            return self._named[opponent_id]
        for entry in self._catalog.scan():
            for policy in self.policies_of(entry) if opponent_id.startswith(entry.id) else ():
                if policy.id == opponent_id:
                    return policy
        raise ValueError(
            f"The agent {opponent_id!r:.60} is not on offer. Start the server with its -a, or on its run's folder."
        )

    def policies_of(self, entry: Entry) -> Iterator[Opponent]:
        for path in policy_files(entry.path)[:MOST_POLICIES] if entry.kind == "training" else ():
            if self._catalog.holds(path):
                name = printable(f"{entry.name}/{path.relative_to(entry.path).as_posix()}")
                digest = hashlib.sha256(name.encode()).hexdigest()[:8]
                # Not parsed: a folder could be so named that the path reads as the spec of a Python class.
                spec = (OnnxSpec if path.suffix == ".onnx" else PolicySpec)(str(path), path, {})
                yield Opponent(f"{entry.id}-{digest}", name, "from a training run", spec)


def _trains_on(entry: Entry, game: Game) -> bool:
    try:
        return entry.kind == "training" and find_game(read_run(entry.path)[0].game) == game
    except (ValueError, OSError):  # Its own page says what is wrong.
        return False


def _can_play(spec: AgentSpec, game: Game) -> bool:
    try:
        with BotPool(game) as pool:
            pool.add(spec)
    except (ValueError, OSError, ImportError):
        return False
    return True

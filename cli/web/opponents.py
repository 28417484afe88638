"""The agents on offer: the built-in ones, those named with `-a`, and the policies of the served training runs.

The browser and the kept games know each by an id, which is only ever looked up here. Neither is read as a spec.
"""

import hashlib
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from cardzoo.agents.loading import AgentSpec, name_agents, parse
from cardzoo.agents.loading.built_in import BUILT_IN
from cardzoo.agents.loading.pool import can_play
from cardzoo.agents.training.ppo.checkpoint import policy_files, read_run
from cardzoo.cli.web.catalog import Catalog, Entry
from cardzoo.cli.web.kept_games import HUMAN
from cardzoo.envs.kit import Game
from cardzoo.envs.kit.family import may_play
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
        for name, spec in name_agents(typed):
            if name == HUMAN or (name in BUILT_IN and spec.text != name):
                raise ValueError(f"The name {name} is taken. Give your agent another: -a NAME={spec.text}")
            if not spec.runs_code:
                spec.make()  # Refuses a bad setting or a missing file now.
            self._named.setdefault(name, Opponent(name, printable(name), "yours", spec))

    def for_game(self, game: Game) -> list[Opponent]:
        runs = [entry for entry in self._catalog.scan() if self._catalog.is_safe(entry) and _trains_for(entry, game)]
        policies = [policy for entry in runs for policy in self.policies_of(entry)]
        return [each for each in self._named.values() if can_play(each.spec, game)] + policies

    def find(self, opponent_id: str, version: str | None = None) -> Opponent:
        """`version` is the one with which a kept game began, where the agent is built in."""
        if found := self._named.get(opponent_id):
            return found._replace(spec=parse(found.spec.text, version)) if version and found.spec.version else found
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
                yield Opponent(f"{entry.id}-{digest}", name, "from a training run", parse(path))


def _trains_for(entry: Entry, game: Game) -> bool:
    try:
        return entry.kind == "training" and may_play(game, read_run(entry.path)[0].game)
    except (ValueError, OSError):  # Its own page says what is wrong.
        return False

"""The agents that ship, and policy files."""

import importlib
import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

from cardzoo.agents.arena.bots import Bot
from cardzoo.agents.arena.compiled_play import heuristic_of
from cardzoo.agents.loading.sources import Files
from cardzoo.agents.loading.spec import AgentSpec, read_keywords
from cardzoo.envs.kit import Game
from cardzoo.envs.util.files import resolve
from cardzoo.envs.util.names import unknown

# Each agent's class in each of its versions, from v0 up. A released version never changes by a move. A class is
# imported on demand, and lists what a spec may set in `PARAMETERS`.
BUILT_IN = {
    "random": ["cardzoo.agents.players.base.RandomAgent"],
    "heuristic": ["cardzoo.agents.players.base.HeuristicAgent"],
    "search": [f"cardzoo.agents.players.search.agent.SearchAgent{version}" for version in ("", "V1", "V2")],
    "ppo": [f"cardzoo.agents.players.network.agent.PolicyAgent{version}" for version in ("", "V1", "V2")],
    "nash": ["cardzoo.agents.players.nash.NashAgent"],
}
_PART_FILE = re.compile(r"(?i).+\.(npz|onnx)")  # A setting that names a file, as in search:policy=mine.npz.


def default_opponent(game: Game) -> str:
    """The spec of whom we seat where the user has named nobody: the game's heuristic, or else random play."""
    return "heuristic" if heuristic_of(game) else "random"


def pinned(text: str | None, version: str | None) -> str | None:
    """A spec's text with its version in place of a bare name, which would move on with releases."""
    return version + "".join(text.partition(":")[1:]) if text and version else text


@dataclass(frozen=True)
class BuiltInSpec(AgentSpec):
    """`search`, `search-v0` or `search:rollouts=2000`. A bare name means the newest version."""

    name: str
    number: int
    settings: Mapping[str, Any]

    PATTERN = re.compile(rf"(?i)({'|'.join(BUILT_IN)})(?:-v(\d{{1,9}}))?(?::(.*))?")

    @classmethod
    def from_match(cls, match: re.Match[str], bare_version: int | None) -> Self:
        name = match[1].lower()
        newest = len(BUILT_IN[name]) - 1
        number = int(match[2]) if match[2] else newest if bare_version is None else bare_version
        if number > newest:
            raise ValueError(f"This cardzoo has {name}-v{newest}, not {name}-v{number}. A newer release may have it.")
        settings = read_keywords(match[3])
        files = {key: resolve(text) for key, text in settings.items() if _PART_FILE.fullmatch(str(text))}
        return cls(match[0], name, number, {**settings, **files})

    def make(self, **keywords: Any) -> Bot:
        given = {**self.settings, **keywords}
        for key in ("policy", "opponent") if self.name == "search" else ():
            if isinstance(given.get(key), str | os.PathLike):
                given[key] = _policy_spec(key, os.fspath(given[key]), self.number).make()
        return _create(self.name, BUILT_IN[self.name][self.number], given)

    def files(self) -> Files:
        return {key + path.suffix: path for key, path in self._paths.items() if path.is_file()}

    def relocated(self, folder: Path, names: Sequence[str]) -> Self:
        copies = {key: folder / (key + path.suffix) for key, path in self._paths.items()}
        return replace(self, settings={**self.settings, **copies})

    @property
    def _paths(self) -> dict[str, Path]:
        return {key: value for key, value in self.settings.items() if isinstance(value, Path)}

    @property
    def version(self) -> str:
        return f"{self.name}-v{self.number}"

    @property
    def runs_code(self) -> bool:
        return False

    @property
    def is_quick(self) -> bool:
        return self.name != "search"


@dataclass(frozen=True)
class PolicySpec(AgentSpec):
    """`path/policy.npz` or `path/policy.npz:greedy=true`."""

    path: Path
    settings: Mapping[str, Any]

    PATTERN = re.compile(r"(?i)(?P<path>.+\.npz)(?::(.*))?")

    @classmethod
    def from_match(cls, match: re.Match[str], bare_version: int | None) -> Self:
        return cls(match[0], resolve(match[1]), read_keywords(match[2]))

    def make(self, **keywords: Any) -> Bot:
        return _create("ppo", BUILT_IN["ppo"][0], {**self.settings, **keywords}, self.path)

    @property
    def runs_code(self) -> bool:
        return False

    @property
    def is_quick(self) -> bool:
        return True

    def files(self) -> Files:
        return {self.path.name: self.path} if self.path.is_file() else {}

    def relocated(self, folder: Path, names: Sequence[str]) -> Self:
        return replace(self, path=folder / self.path.name)


class OnnxSpec(PolicySpec):
    """`path/policy.onnx` or `path/policy.onnx:greedy=true`."""

    PATTERN = re.compile(r"(?i)(?P<path>.+\.onnx)(?::(.*))?")

    def make(self, **keywords: Any) -> Bot:
        return _create(
            "ppo", "cardzoo.agents.players.network.onnx_policy.OnnxAgent", {**self.settings, **keywords}, self.path
        )

    @property
    def is_quick(self) -> bool:
        return False


def _policy_spec(key: str, text: str, search_version: int) -> AgentSpec:
    """Only our code and data, since a built-in agent's spec runs nothing else.

    A bare name is no newer than the search, so that a stored spec plays the same in every release.
    """
    for kind in (BuiltInSpec, PolicySpec, OnnxSpec):
        if match := kind.PATTERN.fullmatch(text):
            newest = len(BUILT_IN.get(match[1].lower(), ())) - 1
            return kind.from_match(match, min(search_version, newest))
    raise ValueError(f"{key} must be a built-in agent, a policy file or, from Python, a bot, not {text!r:.60}.")


def _create(name: str, class_path: str, given: Mapping[str, Any], *arguments: Any) -> Bot:
    module, _, class_name = class_path.rpartition(".")
    agent = getattr(importlib.import_module(module), class_name)
    valid = {parameter.name: parameter for parameter in getattr(agent, "PARAMETERS", ())}
    for key in given:
        if key not in valid:
            raise unknown(f"{name} parameter", key, valid) if valid else ValueError(f"{name} takes no parameters.")
    return agent(*arguments, **{key: kind.clean(given.get(key, kind.default)) for key, kind in valid.items()})

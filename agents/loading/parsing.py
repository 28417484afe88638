"""From what a user gives for an agent to its spec."""

import os
import re
from pathlib import Path
from typing import Any

from cardzoo.agents.arena.bots import Bot
from cardzoo.agents.loading.built_in import BUILT_IN, BuiltInSpec, OnnxSpec, PolicySpec
from cardzoo.agents.loading.chat import ChatSpec
from cardzoo.agents.loading.programs import ProgramSpec
from cardzoo.agents.loading.python import ClassSpec, ObjectSpec, checked_bot
from cardzoo.agents.loading.spec import AgentSpec
from cardzoo.envs.util.files import resolve
from cardzoo.envs.util.names import unknown

# The first whose pattern fits the whole text reads it.
_KINDS: tuple[type[AgentSpec], ...] = (ProgramSpec, ChatSpec, BuiltInSpec, ClassSpec, PolicySpec, OnnxSpec)
_POLICIES = {".npz": PolicySpec, ".onnx": OnnxSpec}
_OTHER_FORMS = (
    "Or give policy.npz, policy.onnx, my_bot.py:MyBot, package.module:MyBot, exec:COMMAND or chat:model=NAME."
)
LONGEST_NAME = 1000


def make(spec: str | os.PathLike[str], **parameters: Any) -> Bot:
    """The agent that a spec describes. Parameters can follow the spec's last colon, or be keywords.

    A spec is `random`, `heuristic`, `search`, `search-v0:rollouts=2000`, `ppo`, `path/policy.npz`, `my_bot.py:MyBot`,
    `package.module:MyBot:depth=3`, `exec:COMMAND` or `chat:model=NAME,url=URL`. The parameters for a class of your own
    go to its constructor.
    """
    if not isinstance(spec, str | os.PathLike):
        raise ValueError(f"An agent's spec is text, such as 'heuristic', not {spec!r:.60}.")
    return parse(spec).make(**parameters)


def parse(agent: Any, bare_version: int | str | None = None) -> AgentSpec:
    """The spec of a text, a path or a bot. It runs and imports nothing, so stored text can be parsed too.

    `bare_version`, such as 0 or "ppo-v0", is what a name without `-v` means, if not the newest.
    """
    if isinstance(agent, AgentSpec):
        return agent
    if not isinstance(agent, str | os.PathLike):
        return ObjectSpec(None, checked_bot(agent))
    text = os.fspath(agent).strip()
    if not isinstance(agent, str) and (policy := _POLICIES.get(Path(text).suffix.lower())):
        return policy(text, resolve(agent), {})  # Its folders could be so named that it reads as another kind.
    if isinstance(bare_version, str):
        bare_version = int(bare_version.rpartition("-v")[2])
    for kind in _KINDS:
        if match := kind.PATTERN.fullmatch(text):
            return kind.from_match(match, bare_version)
    raise ValueError(f"{unknown('agent', text, BUILT_IN)} {_OTHER_FORMS}")


def split_name(typed: str) -> tuple[str | None, str]:
    """The parts of `[NAME=]SPEC`. Both may hold "=", so the split is at the first one that a spec follows."""
    if _is_spec(typed):
        return None, typed
    signs = [sign.start() for sign in re.finditer("=", typed[: LONGEST_NAME + 1])]
    fitting = [sign for sign in signs if _is_spec(typed[sign + 1 :])] or signs
    return (typed[: fitting[0]].strip(), typed[fitting[0] + 1 :]) if fitting else (None, typed)


def _is_spec(text: str) -> bool:
    match = next((match for kind in _KINDS if (match := kind.PATTERN.fullmatch(text.strip()))), None)
    if match and "=" in (path := match.groupdict().get("path") or ""):
        return Path(path).expanduser().is_file()  # As in runs/lr=0.1/policy.npz.
    return match is not None

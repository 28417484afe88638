"""From a spec such as `search:rollouts=2000` or `my_bot.py:MyBot` to an agent."""

import importlib
import os
import re
import sys
from pathlib import Path
from typing import Any

from cardzoo.agents.base import Bot, HeuristicAgent, RandomAgent
from cardzoo.envs.kit import Option
from cardzoo.envs.util.key_value import read_settings
from cardzoo.envs.util.modules import load_module
from cardzoo.envs.util.names import unknown

# Each built-in agent's module and class, imported on demand. The class lists what a spec may set in `PARAMETERS`.
_BUILT_IN = {
    "random": (RandomAgent.__module__, RandomAgent.__name__),
    "heuristic": (HeuristicAgent.__module__, HeuristicAgent.__name__),
    "search": ("cardzoo.agents.search", "SearchAgent"),
    "ppo": ("cardzoo.agents.nn.agent", "PolicyAgent"),
}
_OTHER_FORMS = "Or give path/policy.npz, my_bot.py:MyBot, package.module:MyBot or exec:COMMAND."


def make(spec: str | os.PathLike[str], **parameters: Any) -> Bot:
    """The agent that a spec describes. Parameters can follow the spec's colon, or be keywords.

    A spec is `random`, `heuristic`, `search`, `search:rollouts=2000`, `ppo`, `path/policy.npz`, `my_bot.py:MyBot`,
    `package.module:MyBot` or `exec:COMMAND`. The keywords for a class of your own go to its constructor.
    """
    if not isinstance(spec, str | os.PathLike):
        raise ValueError(f"An agent's spec is text, such as 'heuristic', not {spec!r:.60}.")
    text = os.fspath(spec).strip()
    head, _, tail = text.partition(":")
    if head.lower() == "exec":
        from cardzoo.agents.external import ExternalBot

        return ExternalBot(tail, **parameters)
    if head.lower() in _BUILT_IN:
        return _built_in(head.lower(), tail, parameters)
    if policy := split_policy_spec(text):
        return _built_in("ppo", policy[1], parameters, Path(policy[0]))
    if own := split_class_spec(text):
        return _users_bot(*own, parameters)
    raise ValueError(f"{unknown('agent', text, _BUILT_IN)} {_OTHER_FORMS}")


def as_bot(agent: Any) -> Bot:
    """A bot from a spec, or the bot itself."""
    if isinstance(agent, str | os.PathLike):
        return make(agent)
    if isinstance(agent, type):
        raise ValueError(f"Give a bot, not its class: {agent.__name__}().")
    if not callable(getattr(agent, "act", None)):
        raise ValueError(f"{agent!r:.60} is not a bot: it has no act(turn) method.")
    return agent


def spec_kind(spec: str) -> str | None:
    """A built-in agent's name ("ppo" for a policy file too), "exec" or "class". None for what is no spec."""
    head = spec.partition(":")[0].lower()
    if head == "exec" or head in _BUILT_IN:
        return head
    return "ppo" if split_policy_spec(spec) else "class" if split_class_spec(spec) else None


def split_policy_spec(spec: str) -> tuple[str, str] | None:
    """The file and the parameters of `path/policy.npz:greedy=true`."""
    match = re.fullmatch(r"(.+\.npz)(?::(.*))?", spec, re.IGNORECASE)
    return match and (match[1], match[2] or "")


def split_class_spec(spec: str) -> tuple[str, str] | None:
    """The file or module, and the class, of `my_bot.py:MyBot` or `package.module:MyBot`."""
    match = re.fullmatch(r"(.+\.py|[\w.]+):(\w+)", spec)
    return match and (match[1], match[2])


def _built_in(name: str, settings: str, keywords: dict[str, Any], *arguments: Any) -> Bot:
    module, class_name = _BUILT_IN[name]
    agent = getattr(importlib.import_module(module), class_name)
    valid: dict[str, Option] = {parameter.name: parameter for parameter in getattr(agent, "PARAMETERS", ())}
    given = read_settings(settings.split(",") if settings.strip() else []) | keywords
    for key in given:
        if key not in valid:
            raise unknown(f"{name} parameter", key, valid) if valid else ValueError(f"{name} takes no parameters.")
    return agent(*arguments, **{key: kind.clean(given.get(key, kind.default)) for key, kind in valid.items()})


def _users_bot(source: str, class_name: str, keywords: dict[str, Any]) -> Bot:
    if not source.endswith(".py") and str(Path.cwd()) not in sys.path:
        sys.path.append(str(Path.cwd()))  # An installed command does not look there by itself.
    try:
        module = load_module(source)
    except (Exception, SystemExit) as error:
        raise ValueError(f"Cannot load the bot {source}:{class_name}. {type(error).__name__}: {error}") from error
    if not hasattr(module, class_name):
        bots = [name for name, member in vars(module).items() if hasattr(member, "act")]
        raise unknown(f"class in {source}:", class_name, bots) if bots else ValueError(f"{source} defines no bot.")
    member = getattr(module, class_name)
    try:
        bot = member(**keywords) if callable(member) else member
    except (Exception, SystemExit) as error:
        raise ValueError(f"Cannot create the bot {source}:{class_name}. {type(error).__name__}: {error}") from error
    return as_bot(bot)

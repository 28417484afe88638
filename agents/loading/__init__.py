"""From a spec to a bot. Text such as `search:rollouts=2000` is parsed once, into a value that can make its bot."""

from cardzoo.agents.loading.built_in import default_opponent, pinned
from cardzoo.agents.loading.names import Agents, Entrant, argument_for, name_agents
from cardzoo.agents.loading.parsing import make, parse, split_name
from cardzoo.agents.loading.sources import check_unchanged, pin, source_checksum
from cardzoo.agents.loading.spec import AgentSpec

__all__ = [
    "AgentSpec",
    "Agents",
    "Entrant",
    "argument_for",
    "check_unchanged",
    "default_opponent",
    "make",
    "name_agents",
    "parse",
    "pin",
    "pinned",
    "source_checksum",
    "split_name",
]

"""Agent specs: text such as `search:rollouts=2000` is parsed once, into a value that can make its bot."""

from cardzoo.agents.loading.parsing import make, parse, split_name
from cardzoo.agents.loading.spec import AgentSpec

__all__ = ["AgentSpec", "make", "parse", "split_name"]

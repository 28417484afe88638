"""Agent specs: text such as `search:rollouts=2000` is parsed once, into a value that can make its bot."""

from cardzoo.agents.spec.base import AgentSpec
from cardzoo.agents.spec.parsing import make, parse, split_name

__all__ = ["AgentSpec", "make", "parse", "split_name"]

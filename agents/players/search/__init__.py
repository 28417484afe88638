"""An agent for any game that samples the hidden cards and plays each move out. docs/search.md has the method."""

from cardzoo.agents.players.search.agent import SearchAgent

__all__ = ["SearchAgent"]

"""Learning search's beliefs and values from games between a mix of players. docs/search.md has the method."""

from cardzoo.agents.training.learning.learn import Learnt, learn

__all__ = ["Learnt", "learn"]

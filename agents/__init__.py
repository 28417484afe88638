"""Agents: random, heuristic, search and PPO, and users' own bots."""

from cardzoo.agents.base import Bot
from cardzoo.agents.factory import make
from cardzoo.agents.playouts import playout

__all__ = ["Bot", "make", "playout"]

from cardzoo.agents.players.search.learnt import KINDS, sizes_of

__all__ = ["KINDS", "sizes_of"]

from cardzoo.agents.players.search.worlds import redrawn

__all__ = ["redrawn"]

from cardzoo.agents.players.search.worlds import weights_of

__all__ = ["weights_of"]

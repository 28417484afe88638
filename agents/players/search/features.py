from cardzoo.agents.players.search.learnt import belief_inputs, other_hands, value_inputs

__all__ = ["belief_inputs", "other_hands", "value_inputs"]

"""The agents that ship: random play, heuristics, networks and search."""

"""A compiled heuristic for each game, in a module of the game's name. See `agents.arena.compiled_play`."""

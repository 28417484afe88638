"""Where bots meet games: the only code that asks a bot for a move."""

"""The five games, a package each."""

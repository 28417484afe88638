"""Running tournaments; docs/tournaments.md is the guide."""

"""A language model as a player. See docs/language-models.md."""

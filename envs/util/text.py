"""Keeping other people's text harmless."""


def printable(text: str) -> str:
    """The text on one line, with control characters spelled out so that a terminal cannot act on them."""
    return "".join(char if char.isprintable() else char.encode("unicode_escape").decode() for char in text)

"""The games, a package each, with the same files beside those for a game's own pieces.

`rules` deals and moves. It calls `tracking`, which notes what each move reveals to everybody. `knowledge` is what one
seat makes of that: its beliefs, its view, the cards shown to it, and the worlds that fit. `encoding` writes the same
for a network, and `scene` for a picture.

A variant, a small game or a later version is made with `GAME.variant`, and defines only what differs from its parent.
"""

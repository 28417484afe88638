"""The generic suite: what every game must pass, ours in the tests and a user's in `cardzoo check`.

A check takes a variant and a seed. It returns how many positions it looked at, or raises a `GameError` that says what
to mend.
"""

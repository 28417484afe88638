"""Running tournaments; docs/tournaments.md is the guide.

`run` follows a tournament from its arguments to its results. On the way, `plan` checks the arguments, `schedule` says
who meets whom, `workers` (or `cluster`) hands out chunks of deals, `play` plays one, and `folder` stores it.
`game_results` rates each game, `results` gathers those, and `tables` turns them into text.
"""

"""A leaderboard that is kept up to date from a folder of submissions; docs/leaderboard.md is the guide.

`update` follows one run. It takes the entrants from `submissions`, has `matchups` play what the `board` does not hold
yet on a tournament's workers, and has `results` rank them.
`page` writes the page that is published.
"""

"""Exact answers for small two-player games: the whole tree, best responses and equilibria. See docs/exact.md."""

from cardzoo.agents.exact.cfr import solve
from cardzoo.agents.exact.nash import NashAgent
from cardzoo.agents.exact.refusals import NotSolvableError
from cardzoo.agents.exact.tabulation import exploitability_of, tabulate
from cardzoo.agents.exact.tree import Tree, build_tree, is_solvable

__all__ = [
    "NashAgent",
    "NotSolvableError",
    "Tree",
    "build_tree",
    "exploitability_of",
    "is_solvable",
    "solve",
    "tabulate",
]

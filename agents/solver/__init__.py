"""Exact answers for small two-player games: the whole tree, best responses and equilibria. See docs/exact.md."""

from cardzoo.agents.solver.cfr import solve
from cardzoo.agents.solver.refusals import NotSolvableError
from cardzoo.agents.solver.tabulation import exploitability_of, tabulate
from cardzoo.agents.solver.tree import Tree, build_tree, is_solvable

__all__ = ["NotSolvableError", "Tree", "build_tree", "exploitability_of", "is_solvable", "solve", "tabulate"]

"""The small games are the size that their pages say, and have real decisions."""

import numpy as np
import pytest
from scipy import sparse
from scipy.optimize import Bounds, LinearConstraint, milp

import support
from cardzoo import benchmarks, envs
from cardzoo.agents.solver import build_tree
from cardzoo.envs.registry import make_variant

every_game = pytest.mark.parametrize(
    "game", ["tiny_dominoes", "tiny_eights", pytest.param("small_dominoes", marks=pytest.mark.slow)]
)


def test_they_are_found_by_name_but_not_listed():
    assert [game for game in envs.GAMES if envs.GAMES[game].built_in] == support.GAMES
    assert all(game in envs.GAMES and envs.GAMES[game].parent.name in support.GAMES for game in support.SMALL_GAMES)


@pytest.mark.parametrize(("game", "card"), [("tiny_dominoes", "3-2"), ("small_dominoes", "4-0"), ("tiny_eights", "8D")])
def test_a_card_that_only_the_parent_has_cannot_be_stacked(game, card):
    with pytest.raises(ValueError, match=card):
        envs.make(game).reset(seed=0, options={"deal": {"stock": [card]}})


@every_game
def test_the_page_has_its_size(game):
    tree, page = build_tree(make_variant(game, {})), (support.ROOT / f"docs/games/{game}.md").read_text()
    assert f"{tree.information_states:,} information states and {tree.histories:,} histories" in page


@every_game
def test_the_heuristic_is_clearly_exploitable(game):
    assert benchmarks.exploitability(game, "heuristic") > 0.05


def flows(seat):
    """A matrix that takes a plan to (1, 0, 0, ...): a state's moves add up to the sequence that leads to it."""
    states, sequences = np.arange(len(seat.sizes)), np.arange(len(seat.owners))
    places = np.r_[seat.owners, states] + 1, np.r_[sequences, seat.parents]
    return sparse.csr_array((np.r_[np.ones(len(sequences)), -np.ones(len(states))], places))


def most_that_seat_0_can_secure(tree, *, pure):
    """An upper bound, and a tight one, by the sequence form's linear program. A pure plan has only zeros and ones."""
    own, other = map(flows, tree.seats)
    plan, values = own.shape[1], other.shape[0]
    root = np.eye(1, own.shape[0])[0]
    found = milp(
        -np.eye(1, plan + values, plan)[0],
        integrality=np.r_[np.full(plan, pure), np.zeros(values)],
        bounds=Bounds(np.r_[np.zeros(plan), np.full(values, -np.inf)], np.inf),
        constraints=[
            LinearConstraint(sparse.hstack([own, sparse.csr_array((len(root), values))]), root, root),
            LinearConstraint(sparse.hstack([-tree.payoffs.T, other.T]), ub=0),
        ],
    )
    return -(found.mip_dual_bound if pure else found.fun) / tree.deals.count


@pytest.mark.parametrize(
    ("game", "reward", "pure"),
    [("tiny_eights", "win", -1 / 210), ("tiny_dominoes", "points", -1 / 80), ("tiny_dominoes", "win", 0)],
)
def test_what_it_costs_not_to_mix(game, reward, pure):
    tree = build_tree(make_variant(game, {"reward": reward}))
    assert most_that_seat_0_can_secure(tree, pure=False) == pytest.approx(0, abs=1e-9)
    assert most_that_seat_0_can_secure(tree, pure=True) == pytest.approx(pure, abs=1e-5)

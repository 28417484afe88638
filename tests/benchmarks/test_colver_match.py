"""colver's players at our table."""

import pytest

from cardzoo.benchmarks import colver_match

pytest.importorskip("colver")


def test_its_search_knows_our_game_well_enough_to_beat_random_play():
    found = colver_match.play("random", tricks=5, deals=60, seed=0, worlds=4)
    assert found["high"] < 0
    assert found["overruled"] < found["colver_decisions"] / 50


@pytest.mark.parametrize("method", ["heuristic", "oracle_dd"])
def test_a_player_that_reads_all_hands_is_refused(method):
    with pytest.raises(ValueError, match="isdd or rule"):
        colver_match.Colver(method)

import pytest

import playthroughs
import support


@pytest.mark.parametrize("game", support.GAMES)
def test_behaviour_and_encoding_are_those_of_this_id(game):
    stored = playthroughs.path_of(game).read_text(encoding="utf-8")
    assert playthroughs.playthrough(game).splitlines() == stored.splitlines()

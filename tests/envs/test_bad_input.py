import numpy as np
import pytest

import support
from cardzoo import agents, envs
from cardzoo.envs.util.names import find_name

DEAL = {"hands": [["QS", "10H", "2C"], ["3D"]], "stock": ["QH"], "dealer": 1}


@pytest.fixture
def env():
    env = envs.make("crazy_eights", players=2, hand_size=3)
    env.reset(seed=1, options={"deal": DEAL})
    return env


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: envs.make("belot"), "Did you mean 'belote'"),
        (lambda: envs.make("belote-v7"), "has belote-v0, not belote-v7"),
        (lambda: envs.make("crazy_eights", handsize=3), "Did you mean 'hand_size'"),
        (lambda: envs.make("crazy_eights", players=7), "from 2 to 6, not 7"),
        (lambda: envs.make("crazy_eights", players=2.5), "from 2 to 6, not 2.5"),
        (lambda: envs.make("crazy_eights", hand_size=True), "from 1 to 7"),
        (lambda: envs.make("crazy_eights", reshuffle="no"), "True or False"),
        (lambda: envs.make("crazy_eights", reward="wins"), "'win' or 'points'"),
        (lambda: envs.make("crazy_eights", on_illegal="skip"), "'raise' or 'forfeit'"),
        (lambda: envs.make("crazy_eights", render_mode="rgb"), "Did you mean 'rgb_array'"),
        (lambda: envs.make("crazy_eights").reset(seed=-1), "seed must be a whole number from 0"),
        (lambda: envs.make("crazy_eights", seed=3), "Give it to reset"),
        (lambda: agents.playout("belote"), "takes an environment"),
        (lambda: envs.make_batch("crazy_eights", 0), "from 1 to 1000000"),
        (lambda: envs.make_batch("crazy_eights", 10**12), "from 1 to 1000000"),
        (lambda: envs.make_batch("crazy_eights", 2, threads=0), "threads must be"),
        (lambda: agents.make("heuristik"), "Did you mean 'heuristic'"),
        (lambda: agents.make("random:depth=2"), "random takes no parameters"),
        (lambda: agents.make("nowhere.py:Bot"), "There is no file .*nowhere.py"),
        (lambda: agents.make("no.such.module:Bot"), "No module named"),
        (lambda: agents.make("collections:OrderedDict"), "has no act"),
    ],
)
def test_bad_arguments_name_the_fix(call, message):
    with pytest.raises(ValueError, match=message):
        call()


@pytest.mark.parametrize(
    "action", ["2C", 1, -1, np.int64(-1), 58, 2**70, np.uint64(2**63), 50.5, 50.0, None, True, "ZZ", [50]]
)
def test_illegal_action_names_the_player_and_leaves_the_game(env, action):
    before = env.state()
    with pytest.raises(envs.IllegalActionError, match=r"player_0 cannot play .* legal moves are '10H' \(35\), 'QS'"):
        env.step(action)
    assert np.array_equal(env.state(), before)
    assert env.record()["moves"] == []


@pytest.mark.parametrize(
    "action", [50, np.int8(50), np.uint64(50), np.array(50), "qs", " QS ", "Q♠", "q ♠️", np.str_("QS")]
)
def test_every_way_to_name_a_move(env, action):
    env.step(action)
    assert env.record()["moves"] == ["QS"]


@pytest.mark.parametrize(
    ("game", "typed", "meant"),
    [
        ("crazy_eights", "TH", "10H"),
        ("crazy_eights", "Suit Hearts", "suit H"),
        ("belote", "take ♣", "take C"),
        ("dominoes", "4-6 a", "6-4 a"),
        ("dominoes", "6\N{EN DASH}4A", "6-4 a"),
        ("pec", "center", "centre"),
        ("three_up_three_down", "Play 7 \N{MULTIPLICATION SIGN} 2", "play 7x2"),
        ("three_up_three_down", "play 2x1", "play 2"),
        ("three_up_three_down", "pickup", "pick up"),
        ("three_up_three_down", "play 1 0", None),
    ],
)
def test_typed_names(game, typed, meant):
    names = envs.GAMES[game].actions
    assert find_name(typed, names) == (meant and names.index(meant))


@pytest.mark.parametrize("game", support.GAMES)
def test_no_two_names_can_be_confused(game):
    for names in (envs.GAMES[game].actions, envs.GAMES[game].cards):
        assert [find_name(f" {name.swapcase()} ", names) for name in names] == list(range(len(names)))


@pytest.mark.parametrize(
    ("deal", "message"),
    [
        ({"hands": [["ZZ"]]}, r"Unknown card 'ZZ' in the deal's hands\[0\]"),
        ({"hands": [["QS"]], "stock": ["qs"]}, "uses the card QS 2 times"),
        ({"hands": [["2C", "3C", "4C", "5C"]]}, "at most 3 cards"),
        ({"hands": [[], [], []]}, "at most 2 lists"),
        ({"hands": ["QS", "2C"]}, "must be a list of cards"),
        ({"down": [[]]}, "Unknown crazy_eights deal key 'down'"),
        ({"dealer": 2}, "from 0 to 1"),
        ("QS", "A deal is a dict"),
    ],
)
def test_bad_deal_is_refused_and_the_game_goes_on(env, deal, message):
    before = env.record()
    with pytest.raises(ValueError, match=message):
        env.reset(seed=2, options={"deal": deal})
    assert env.record() == before


def test_unknown_reset_option_warns(env):
    with pytest.warns(UserWarning, match="Did you mean 'deal'"):
        env.reset(options={"dael": DEAL})


@pytest.mark.parametrize(
    "call",
    [
        lambda env: env.step(0),
        lambda env: env.last(),
        lambda env: env.observe("player_0"),
        lambda env: env.turn(),
        lambda env: list(env.agent_iter()),
        lambda env: envs.make_batch("crazy_eights", 2).step([0, 0]),
    ],
)
def test_before_reset(call):
    with pytest.raises(RuntimeError, match=r"call reset\(\) first"):
        call(envs.make("crazy_eights"))


def test_after_the_end(env):
    list(support.play_randomly(env, 0))
    with pytest.raises(envs.IllegalActionError, match="can only step with None"):
        env.step(0)
    with pytest.raises(RuntimeError, match="nobody's turn"):
        env.turn()
    env.step(None)
    env.step(None)
    with pytest.raises(RuntimeError, match="start another"):
        env.step(None)


@pytest.mark.parametrize("bad", [53, -1, 300, 0.5, None, "ZZ"])
def test_illegal_action_in_a_batch_names_the_row_and_no_row_moves(bad):
    batch = envs.make_batch("crazy_eights", 3, seed=1)
    batch.reset()
    with pytest.raises(envs.IllegalActionError, match=r"In row 2, player_\d cannot play"):
        batch.step(["draw", 52, bad])
    assert [batch.record(row)["moves"] for row in range(3)] == [[], [], []]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda batch: batch.step([52, 52]), "one action for each of the 3 rows"),
        (lambda batch: batch.step(52), "one action for each of the 3 rows"),
        (lambda batch: batch.step(np.full(3, 52.0)), "In row 0"),
        (lambda batch: batch.observe(4), "a seat from 0 to 3"),
        (lambda batch: batch.record(3), "from 0 to 2"),
        (lambda batch: batch.turns([-1]), "from 0 to 2"),
        (lambda batch: batch.reset(2), "Rows are a list"),
        (lambda batch: batch.reset([0, 0, 1]), "use booleans"),
        (lambda batch: batch.reset(rows=[0.5]), "from 0 to 2"),
    ],
)
def test_bad_batch_arguments(call, message):
    batch = envs.make_batch("crazy_eights", 3, seed=1)
    batch.reset()
    with pytest.raises(ValueError, match=message):
        call(batch)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["tournament", "belot"], "Did you mean 'belote'"),
        (["tournament", "pec", "-a", "random", "-a", "heuristik"], "Did you mean 'heuristic'"),
        (["tournament", "pec", "-a", "random", "-a", "heuristic", "--players", "9"], "from 2 to 6"),
        (["tournament", "--deals", "many"], "'--deals'"),
        (["turnament"], "tournament"),
    ],
)
def test_the_command_says_one_line(arguments, message):
    result = support.run_cardzoo(*arguments)
    assert (result.returncode, result.stdout) == (2, "")
    assert len(result.stderr.splitlines()) == 1
    assert message in result.stderr

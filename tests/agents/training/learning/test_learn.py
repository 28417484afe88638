"""Beliefs and values, learnt in Kuhn poker from players whose secrets are known."""

import json
import math

import numpy as np
import pytest

import support
from cardzoo import agents, envs
from cardzoo.agents.players.search.learnt import belief_inputs
from cardzoo.cli.learn import learn as command

KUHN = support.ROOT / "examples/kuhn_poker.py"
POINTS = {"reward": "points"}


class Honest:
    """It bets and calls with the king alone."""

    def act_batch(self, turns):
        has_king, faces_bet = turns.observation[:, 2] == 1, turns.observation[:, -1] == 1
        return np.where(faces_bet, np.where(has_king, 2, 3), has_king)

    def act(self, turn):
        return self.act_batch(turn.as_batch())[0]


@pytest.fixture
def kuhn():
    return envs.register(KUHN).name


def learn(part, game, path, steps=30_000):
    return agents.learn(part, game, path, agents=[Honest()], steps=steps, width=16, options=POINTS, seed=1)


def queen_after(game, *moves, **options):
    env = envs.make(game, **options)
    env.reset(seed=0, options={"deal": {"dealer": (1 + len(moves)) % 2, "hands": [["Q"], []]}})
    for move in moves:
        env.step(move)
    return env.turn().as_batch()


def test_beliefs_find_the_king_behind_a_bet(kuhn, tmp_path):
    learnt = learn("beliefs", kuhn, tmp_path / "beliefs.npz", 60_000)
    assert learnt.baseline == pytest.approx(math.log(2), abs=0.01)
    assert learnt.loss < 0.55
    turns = queen_after(kuhn, "bet", **POINTS)
    # With slips a bet is the king's 49 times in 50, so a call is worth -1.92.
    assert agents.make(f"search:beliefs={learnt.path}").values(turns)[0, 2] == pytest.approx(-1.92, abs=0.2)
    assert agents.make("search").values(turns)[0, 2] == pytest.approx(0, abs=0.3)


def test_values_are_those_of_the_players_that_they_were_learnt_from(kuhn, tmp_path):
    learnt = learn("values", kuhn, tmp_path / "values.npz", 400_000)
    assert learnt.loss < learnt.baseline / 20
    bot = agents.make(f"search:values={learnt.path},depth=0,rollouts=4000")
    # A check wins one chip from the jack and folds to the king. A bet wins one, and loses two.
    assert bot.values(queen_after(kuhn, **POINTS))[0, :2] == pytest.approx([0, -0.5], abs=0.15)
    with pytest.raises(ValueError, match="trained with reward=points"):
        bot.values(queen_after(kuhn))
    with pytest.raises(ValueError, match="trained for kuhn_poker-v0, so it cannot play pec"):
        bot.check_game(envs.GAMES["pec"])


def test_a_seed_gives_the_same_network(kuhn, tmp_path):
    one, other = (np.load(learn("beliefs", kuhn, tmp_path / name, 1000).path) for name in ("a.npz", "b.npz"))
    assert all(np.array_equal(one[name], other[name]) for name in one)


def test_the_moves_of_an_earlier_hand_are_left_out():
    batch, bot = envs.make_batch("belote", 1, seed=3), agents.make("heuristic")
    batch.reset()
    while not batch.step(bot.act_batch(batch.turns())).scores.any():
        moves = belief_inputs(batch.turns())[0, envs.GAMES["belote"].observation.size :].reshape(2, 4, -1)
    assert moves[0, :, :32].sum() == 31
    batch.step(["pass"])
    moves = belief_inputs(batch.turns())[0, envs.GAMES["belote"].observation.size :].reshape(2, 4, -1)
    assert np.argwhere(moves).tolist() == [[0, 3, 36], [1, 3, 36]]  # The seat before the viewer passed.


@pytest.mark.parametrize(
    ("part", "name", "keywords", "complaint"),
    [
        ("policy", "a.npz", {}, "'beliefs' or 'values'"),
        ("values", "a.txt", {}, r"from an \.npz file"),
        ("values", "taken.npz", {}, "exists already"),
        ("values", "a.npz", {"steps": 10}, "steps must be"),
        ("values", "a.npz", {"test_agents": ["heuristik"]}, "heuristic"),
    ],
)
def test_bad_arguments_are_refused_before_any_work(kuhn, tmp_path, part, name, keywords, complaint):
    (tmp_path / "taken.npz").write_text("mine")
    with pytest.raises(ValueError, match=complaint):
        agents.learn(part, kuhn, tmp_path / name, progress=pytest.fail, **keywords)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["mine"]


def test_the_command_reports_its_losses(tmp_path, capsys):
    command("Values", str(KUHN), tmp_path / "a.npz", ["random"], steps=1000, seed=2, as_json=True)
    report = json.loads(capsys.readouterr().out)
    assert (report["part"], report["seed"], report["loss"] > 0) == ("values", 2, True)

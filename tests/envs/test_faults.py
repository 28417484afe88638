"""A user's game that breaks its contract gives an error wherever it is played, and never a result."""

import gymnasium
import pytest

import support
from cardzoo import agents, benchmarks, envs

GAME = support.ROOT / "tests/helpers/faulty_game.py"
IN_THE_RULES = {
    "stuck": "there is no legal move.*'made': 2",
    "stuck at once": "there is no legal move.*'made': 0",
    "unnamed move": "a move that GAME.actions does not name.*'made': 2",
    "player": "s.player is no seat.*'made': 2",
    "winner": "a winner is no seat.*'made': 4",
    "nan score": "a score is NaN.*'made': 4",
    "infinite score": "a score is NaN or infinite.*'made': 4",
    "huge score": "a score overflows.*4000000000",
    "wrapping score": "a score overflows.*4294967296",
}
IN_THE_OBSERVATION = {
    "nan observation": "not from 0 to 1. Entry 0 of the segment 'round' is nan.*'made': [23]",
    "large observation": "not from 0 to 1. Entry 0 of the segment 'round' is 7.*'made': [23]",
}


@pytest.fixture(autouse=True)
def registered():
    envs.register(GAME)


def one_game(fault):
    env = envs.make("faulty", fault=fault)
    env.reset(seed=1)
    for _ in env.agent_iter():
        env.step(None if env.last()[2] else "tap")


def a_batch(fault):
    batch = envs.make_batch("faulty", 3, seed=1, fault=fault)
    batch.reset()
    for _ in range(9):
        batch.step(batch.sample())


def one_seat(fault, opponent="random"):
    env = gymnasium.make("cardzoo/faulty-v0", fault=fault, opponent=opponent)
    env.reset(seed=1)
    while not env.step(0)[2]:
        pass
    env.reset()
    while not env.step(0)[2]:
        pass


def a_tournament(fault, second="heuristic"):
    return benchmarks.tournament("faulty", {"a": "random", "b": second}, deals=4, seed=1, options={"fault": fault})


class Looker:
    def act(self, turn):
        return int(turn.observation[0] > 0.5)


@pytest.mark.parametrize("play", [one_game, a_batch, one_seat, a_tournament])
def test_the_sound_game_plays(play):
    play("none")


@pytest.mark.parametrize("play", [one_game, a_batch, one_seat, a_tournament])
@pytest.mark.parametrize("fault", IN_THE_RULES)
def test_a_fault_in_the_rules_is_named_with_its_position(play, fault):
    with pytest.raises(envs.GameError, match=f"In faulty-v0, .*{IN_THE_RULES[fault]}.* of seed"):
        play(fault)


@pytest.mark.parametrize("play", [one_game, a_batch, lambda fault: a_tournament(fault, Looker())])
@pytest.mark.parametrize("fault", IN_THE_OBSERVATION)
def test_a_fault_in_an_observation_is_named_with_its_entry(play, fault):
    with pytest.raises(envs.GameError, match=f"In faulty-v0, .*{IN_THE_OBSERVATION[fault]}"):
        play(fault)


@pytest.mark.parametrize("play", [a_tournament, lambda fault: one_seat(fault, "heuristic")])
def test_an_illegal_move_of_the_heuristic_is_the_games_fault(play):
    with pytest.raises(envs.GameError, match=r"heuristic\(\) chose a move .* It chose 'never'.*'made': [23]"):
        play("heuristic")


@pytest.mark.parametrize(("fault", "message"), [("heuristic", "chose a move"), ("stuck", "no legal move")])
def test_a_playout_names_the_position_of_the_fault(fault, message):
    env = envs.make("faulty", fault=fault)
    env.reset(seed=1)
    with pytest.raises(envs.GameError, match=f"In faulty-v0, .*{message}.*'made': 2"):
        agents.playout(env, "heuristic")


def test_a_card_that_does_not_exist_is_refused():
    env = envs.make("faulty", fault="shown")
    env.reset(seed=1)
    env.step("tap")
    env.step("tap")
    with pytest.raises(envs.GameError, match=r"In faulty-v0, shown\(\) .* card numbers"):
        env.history(0)


def test_without_shown_at_deal_tokens_open_with_the_first_observation():
    batch = envs.make_batch("faulty", 3, seed=1)
    batch.reset(deals=[{"hands": [[card]], "dealer": 1} for card in "ABE"])
    names = [[envs.GAMES["faulty"].vocabulary[token] for token in row if token] for row in batch.tokens(12)]
    assert names == [["dealer +1"], ["card[0]", *"250000", "dealer +1"], ["card[0]", "dealer +1"]]

"""The search agent as users meet it."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import support
from cardzoo import agents, benchmarks, envs
from cardzoo.agents.players.search import SearchAgent


@pytest.fixture
def kuhn():
    return envs.register(support.ROOT / "examples" / "kuhn_poker.py").name


def positions(game, size, moves, **options):
    """Batches of turns along random games, some of which are over."""
    batch = envs.make_batch(game, size, seed=11, autoreset=False, **options)
    batch.reset()
    for _ in range(moves):
        yield batch.turns()
        batch.step(batch.sample())


def position(game, deal, moves=(), seed=0, **options):
    env = envs.make(game, **options)
    env.reset(seed=seed, options={"deal": deal})
    for move in moves:
        env.step(move)
    return env


def move_of(spec, env):
    return env.action_names[agents.make(spec).act(env.turn())]


@pytest.mark.parametrize("variant", support.VARIANTS, ids=support.variant_id)
@pytest.mark.parametrize("search", ["search-v0", "search-v1"])
def test_every_move_is_legal(search, variant):
    game, options = variant
    bot = agents.make(search, rollouts=20)
    for turns in positions(game, 4, 120, **options):
        actions, masks = bot.act_batch(turns), turns.action_mask
        playing = masks.any(axis=1)
        assert masks[np.arange(4), actions][playing].all()
        assert not actions[~playing].any()


@pytest.mark.parametrize("game", support.GAMES)
@pytest.mark.parametrize("search", ["search-v0", "search-v1"])
def test_a_move_depends_on_its_own_turn_alone(search, game):
    bot = agents.make(search, rollouts=600 if (search, game) == ("search-v0", "belote") else 100)  # For the solver.
    batches = list(positions(game, 6, 120 if game == "pec" else 34))
    together = [bot.act_batch(turns).tolist() for turns in batches]
    assert [bot.act_batch(turns[::-1]).tolist()[::-1] for turns in batches] == together
    assert [[bot.act(turn) for turn in turns] for turns in batches] == together
    with ThreadPoolExecutor(3) as threads:
        assert [actions.tolist() for actions in threads.map(bot.act_batch, batches)] == together
    assert [agents.make("heuristic").act_batch(turns).tolist() for turns in batches] != together


@pytest.mark.parametrize("game", support.GAMES)
def test_with_no_budget_to_speak_of_it_plays_the_heuristic(game):
    bot, heuristic = agents.make("search-v0:rollouts=1"), agents.make("heuristic")
    for turns in positions(game, 8, 40):
        assert bot.act_batch(turns).tolist() == heuristic.act_batch(turns).tolist()


@pytest.mark.parametrize(
    ("game", "options", "deals"),
    [
        ("belote", {"target": 0}, 250),
        ("dominoes", {}, 40),
        ("three_up_three_down", {}, 80),
    ],
)
@pytest.mark.parametrize(
    "search", ["search-v0:rollouts=200", pytest.param("search-v1:rollouts=30", marks=pytest.mark.slow)]
)
def test_a_small_budget_beats_the_heuristic(search, game, options, deals):
    results = benchmarks.tournament(game, [search, "heuristic"], deals=deals, seed=1, options=options)
    (pair,) = results.to_json()["games"][0]["pairs"]
    assert pair["a"].startswith("search")
    assert pair["low"] > 0.5


@pytest.mark.parametrize("value", ["0", "-5", "2.5", "many", "true", "1000001", ""])
def test_a_senseless_budget_is_refused(value):
    with pytest.raises(ValueError, match="rollouts must be a whole number from 1 to 1000000"):
        agents.make(f"search:rollouts={value}")


def test_the_class_checks_its_budget_too():
    with pytest.raises(ValueError, match="rollouts must be"):
        SearchAgent(rollouts=0)


def test_an_unknown_parameter_is_refused_with_the_right_one():
    with pytest.raises(ValueError, match=r"'rolouts'.*rollouts"):
        agents.make("search:rolouts=10")


def test_a_forced_move_is_not_searched(monkeypatch):
    monkeypatch.delattr("cardzoo.agents.players.search.monte_carlo.best_move")
    assert move_of("search", position("pec", {})) == "flip"


@pytest.mark.parametrize("reward", ["win", "points"])
def test_an_outside_game_with_no_heuristic(kuhn, reward):
    for seed in range(5):
        deal = {"dealer": 0, "hands": [["K"], []]}
        assert move_of("search", position(kuhn, deal, ["bet"], seed, reward=reward)) == "call"


def test_it_maximises_what_the_mode_pays(kuhn):
    """Against a bet, the queen wins half the showdowns. The jack wins none, and a call loses a second chip."""
    for seed in range(5):
        queen, jack = ({"dealer": 0, "hands": [[card], []]} for card in "QJ")
        assert move_of("search", position(kuhn, queen, ["bet"], seed)) == "call"
        assert move_of("search", position(kuhn, jack, ["bet"], seed, reward="points")) == "fold"
        # A bet on the jack wins whenever a random player folds, but costs chips when it is called.
        assert move_of("search", position(kuhn, jack, ["check"], seed)) == "bet"


def test_it_does_not_run_the_clock_down():
    """Near the step limit, drawing would turn many a lost game into a tie."""
    bot = agents.make("search:rollouts=200")
    hurried, unhurried = (positions("crazy_eights", 40, 12, players=2, hand_size=2, max_steps=n) for n in (12, 5000))
    for one, other in zip(hurried, unhurried, strict=True):
        assert bot.act_batch(one).tolist() == bot.act_batch(other).tolist()

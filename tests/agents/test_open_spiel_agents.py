"""OpenSpiel judges our exact evaluation, and its bots and policies play as our agents."""

import importlib

import numpy as np
import pytest

import support
from cardzoo import benchmarks, envs

pyspiel = pytest.importorskip("pyspiel")
bridge = importlib.import_module("cardzoo.agents.open_spiel")
cfr, exploitability, evaluate_bots, mcts = (
    importlib.import_module(f"open_spiel.python.algorithms.{name}")
    for name in ("cfr", "exploitability", "evaluate_bots", "mcts")
)
PolicyBot = importlib.import_module("open_spiel.python.bots.policy").PolicyBot
TINY_GAMES = ["tiny_dominoes", "tiny_eights"]


class Historian:
    """Its move hangs on the order of the moves so far, which no observation holds."""

    def act(self, turn):
        checksum = sum(place * len(move.action + "".join(move.shown)) for place, move in enumerate(turn.history, 1))
        return turn.legal_actions[checksum % len(turn.legal_actions)]


@pytest.fixture(autouse=True)
def _kuhn_poker():
    envs.register(support.ROOT / "examples/kuhn_poker.py")


def slow(*values):
    return pytest.param(*values, marks=pytest.mark.slow)


@pytest.mark.parametrize(
    ("name", "agent", "reward"),
    [
        ("kuhn_poker", Historian(), "points"),
        *(slow(name, Historian(), "points") for name in TINY_GAMES),
        *(slow(name, agent, "win") for name in TINY_GAMES for agent in ("random", "heuristic", "nash")),
    ],
)
def test_it_finds_the_same_exploitability(name, agent, reward):
    game = pyspiel.load_game(f"cardzoo_{name}", {"reward": reward})
    theirs = exploitability.exploitability(game, bridge.as_policy(game, agent))
    assert benchmarks.exploitability(name, agent, options={"reward": reward}) == pytest.approx(theirs, abs=1e-9)
    assert (theirs < 0.001) == (agent == "nash")


@pytest.mark.parametrize("name", ["kuhn_poker", *map(slow, TINY_GAMES)])
def test_a_policy_from_its_cfr_is_as_exploitable_for_both(name):
    game = pyspiel.load_game(f"cardzoo_{name}")
    solver = cfr.CFRPlusSolver(game)
    for _ in range(4):
        solver.evaluate_and_update_policy()
    policy = solver.average_policy()
    ours = benchmarks.exploitability(name, bridge.as_agent(policy))
    assert ours == pytest.approx(exploitability.exploitability(game, policy), abs=1e-9)
    assert 0 < ours < benchmarks.exploitability(name, "random")


@pytest.mark.parametrize(("game", "target"), [("belote", 0), ("dominoes", 0), slow("dominoes", 30)])
def test_its_ismcts_plays_a_tournament_that_a_seed_repeats(game, target):
    entrants, settings = ["cardzoo.agents.open_spiel:ISMCTS:simulations=4", "random"], {"options": {"target": target}}
    first, second = (benchmarks.tournament(game, entrants, deals=2, seed=1, **settings).games[0] for _ in range(2))
    assert first.pairs == second.pairs
    assert not any(standing.forfeits for standing in first.standings)


def test_a_bot_is_shown_a_sampled_world_and_never_the_game():
    env, states = envs.make("crazy_eights", players=2), []

    class Peeker(pyspiel.Bot):
        def step(self, state):
            states.append(state)
            return state.legal_actions()[0]

    for hand in (["2C", "3C", "4C", "5C", "6C"], ["2D", "3D", "4D", "5D", "6D"]):
        env.reset(
            seed=1, options={"deal": {"hands": [["AS", "2S", "3S", "4S", "5S"], hand], "stock": ["KS"], "dealer": 1}}
        )
        assert bridge.as_agent(Peeker()).act(env.turn()) in env.legal_actions()
    assert states[0].observation_tensor(1) == states[1].observation_tensor(1)
    assert states[0].observation_tensor(0) == env.observe(0)["observation"].tolist()


def test_our_agent_plays_in_its_loop():
    game, rng = pyspiel.load_game("cardzoo_dominoes(target=20)"), np.random.RandomState(0)
    bots = [PolicyBot(seat, rng, bridge.as_policy(game, agent)) for seat, agent in enumerate(["heuristic", "random"])]
    assert sorted(evaluate_bots.evaluate_bots(game.new_initial_state(), bots, rng)) == [-1, 1]


class Tosser:
    def act(self, turn):
        return turn.rng.choice(turn.legal_actions)


class Rememberer:
    def act(self, turn):
        return turn.memory.setdefault("first", turn.legal_actions[0])


@pytest.mark.parametrize(("bot", "message"), [(Tosser(), "Give it `probabilities`"), (Rememberer(), "turn.memory")])
def test_a_bot_that_is_no_policy_is_refused(bot, message):
    game, rng = pyspiel.load_game("cardzoo_belote(target=0)"), np.random.RandomState(0)
    bots = [PolicyBot(seat, rng, bridge.as_policy(game, bot)) for seat in range(4)]
    with pytest.raises(ValueError, match=message):
        evaluate_bots.evaluate_bots(game.new_initial_state(), bots, rng)


def play(game, bot, **options):
    return benchmarks.tournament(game, {"theirs": bot, "random": "random"}, deals=5, seed=1, options=options).games[0]


@pytest.fixture(scope="module")
def cpp_solver():
    return pyspiel.CFRPlusSolver(pyspiel.load_game("cardzoo_tiny_dominoes"))


@pytest.mark.parametrize("kind", ["average_policy", "tabular_average_policy", "current_policy"])
def test_a_cpp_policy_plays_its_own_game_and_no_other(cpp_solver, kind):
    policy = getattr(cpp_solver, kind)()
    assert not play("tiny_dominoes", bridge.as_agent(policy)).forfeits
    for other in ("tiny_eights", "small_dominoes"):
        with pytest.raises(ValueError, match="seems to be for another game"):
            play(other, bridge.as_agent(policy))


def test_a_cpp_policy_with_gaps_plays_once_its_game_is_given():
    game = pyspiel.load_game("cardzoo_tiny_dominoes")
    solver = pyspiel.ExternalSamplingMCCFRSolver(game)
    solver.run_iteration()
    with pytest.raises(ValueError, match=r"as_agent\(policy, game\)"):
        play("tiny_dominoes", bridge.as_agent(solver.average_policy()))
    assert not play("tiny_dominoes", bridge.as_agent(solver.average_policy(), game)).forfeits
    with pytest.raises(ValueError, match="policy is for cardzoo_tiny_dominoes"):
        play("tiny_eights", bridge.as_agent(solver.average_policy(), game))


def test_a_python_policy_or_bot_for_another_game_is_refused():
    game, rng = pyspiel.load_game("cardzoo_dominoes(target=0,table=None)"), np.random.RandomState(0)
    uniform = importlib.import_module("open_spiel.python.policy").UniformRandomPolicy(game)
    bots = PolicyBot(0, rng, uniform), mcts.MCTSBot(game, 1, 2, mcts.RandomRolloutEvaluator())
    for source in (uniform, *bots, lambda game, seat, rng: PolicyBot(seat, rng, uniform)):
        for other, options in (("tiny_dominoes", {}), ("dominoes", {"target": 0})):
            with pytest.raises(ValueError, match="policy is for cardzoo_dominoes"):
                play(other, bridge.as_agent(source), **options)
    assert not play("dominoes", bridge.as_agent(uniform), target=0, table=None, reward="points").forfeits
    state = pyspiel.load_game("cardzoo_tiny_eights").new_initial_state()
    while state.is_chance_node():
        state.apply_action(state.legal_actions()[0])
    with pytest.raises(ValueError, match="policy is for cardzoo_dominoes"):
        bridge.as_policy(game, "random").action_probabilities(state)


@pytest.mark.parametrize(
    "make",
    [
        lambda game, *_: pyspiel.MCTSBot(game, pyspiel.RandomRolloutEvaluator(1, 0), 1.4, 10, 100, False, 0, False),
        lambda game, *_: pyspiel.ISMCTSBot(0, pyspiel.RandomRolloutEvaluator(1, 0), 1.4, 10),
    ],
)
def test_the_cpp_searches_that_would_crash_are_refused(make):
    with pytest.raises(ValueError, match=r"open_spiel\.python\.algorithms\.mcts\.MCTSBot"):
        bridge.as_agent(make(pyspiel.load_game("cardzoo_tiny_dominoes")))
    with pytest.raises(ValueError, match=r"open_spiel\.python\.algorithms\.ismcts\.ISMCTSBot"):
        play("tiny_dominoes", bridge.as_agent(make))


@pytest.mark.slow
def test_its_deep_cfr_tells_information_states_apart():
    game = pyspiel.load_game("cardzoo_tiny_dominoes")
    settings = {"num_iterations": 2, "num_traversals": 20, "batch_size_advantage": 4, "batch_size_strategy": 4}
    solver = pytest.importorskip("open_spiel.python.pytorch.deep_cfr").DeepCFRSolver(game, (16,), (16,), **settings)
    solver.solve()
    batch = envs.make_batch("tiny_dominoes", 200, seed=0)
    batch.reset()
    shares = bridge.as_agent(solver).probabilities(batch.turns())
    assert len(np.unique(shares, axis=0)) > len(np.unique(shares > 0, axis=0))


def test_what_does_not_fit_is_refused():
    with pytest.raises(ValueError, match="Give a game such as"):
        bridge.as_policy(pyspiel.load_game("kuhn_poker"), "random")
    with pytest.raises(ValueError, match="not the class itself"):
        bridge.as_agent(mcts.MCTSBot)
    with pytest.raises(ValueError, match="simulations must be"):
        bridge.ISMCTS(simulations=1)

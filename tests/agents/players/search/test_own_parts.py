"""Search with a user's policy, sampler or evaluator."""

import pickle
import shutil

import numpy as np
import pytest

import support
from cardzoo import agents, envs
from cardzoo.agents.loading import parse
from cardzoo.agents.players.network.agent import PolicyAgent

POINTS = {"reward": "points"}


@pytest.fixture
def kuhn():
    return envs.register(support.ROOT / "examples/kuhn_poker.py").name


@pytest.fixture
def policy(tmp_path):
    path = tmp_path / "mine.npz"
    agents.make("ppo-v0").network_for(envs.GAMES["dominoes"]).save(path)
    return path


def holding(game, card, *moves):
    """The turn of the seat that holds the card, after the moves."""
    env = envs.make(game, **POINTS)
    env.reset(seed=0, options={"deal": {"dealer": (1 + len(moves)) % 2, "hands": [[card], []]}})
    for move in moves:
        env.step(move)
    return env.turn()


def dominoes_turns(size=12, moves=4):
    batch = envs.make_batch("dominoes", size, seed=5)
    batch.reset()
    for _ in range(moves):
        batch.step(batch.sample())
    return batch.turns()


def only_kings_bet(turn, count, seed):
    worlds = (turn.sample_world(seed + draw) for draw in range(10**6))
    kings = (world for world in worlds if world.view(1 - turn.seat)["hand"] == ["K"])
    return [next(kings) for _ in range(count)]


def test_a_sampler_decides_what_search_believes(kuhn):
    turn = holding(kuhn, "Q", "bet")
    wary = agents.make("search", rollouts=60, sampler=only_kings_bet)
    assert wary.values(turn.as_batch())[0, 2:].tolist() == [-2, -1]
    assert turn.action_names[wary.act(turn)] == "fold"
    usual = agents.make("search", sampler=lambda turn, count, seed: turn.as_batch().sample_worlds(count, seed))
    assert turn.action_names[usual.act(turn)] == "call"


def moved_on(turn, count, seed):
    worlds = turn.as_batch().sample_worlds(count, seed)
    worlds.step(worlds.sample())
    return worlds


@pytest.mark.parametrize(
    ("sampler", "complaint"),
    [
        (lambda turn, count, seed: None, "must return a Batch"),
        (lambda turn, count, seed: [turn.sample_world()], "asked for .* returned 1"),
        (lambda turn, count, seed: [holding(turn.game, "J", "bet").sample_world()] * count, "does not fit its turn"),
        (moved_on, "does not fit its turn"),
    ],
)
def test_a_faulty_sampler_is_refused(kuhn, sampler, complaint):
    with pytest.raises(ValueError, match=complaint):
        agents.make("search", sampler=sampler).act(holding(kuhn, "Q", "bet"))


def test_an_evaluator_values_the_position_after_each_move(kuhn):
    def bets_are_bad(positions):
        has_bet = positions.observe(0)["observation"][:, -1]
        return np.column_stack([3 - 10 * has_bet, np.zeros(len(has_bet))])

    bot, turn = agents.make("search", evaluator=bets_are_bad), holding(kuhn, "K")
    assert bot.values(turn.as_batch())[0, :2].tolist() == [3, -7]
    assert turn.action_names[bot.act(turn)] == "check"
    # Two more moves end every game, and the evaluator has no say.
    deeper, plain = agents.make("search:depth=2", evaluator=bets_are_bad), agents.make("search")
    assert deeper.sample_values(turn).tolist() == plain.sample_values(turn).tolist()


@pytest.mark.parametrize(
    ("evaluator", "complaint"),
    [
        (lambda positions: np.zeros(positions.num_envs), "games by seats"),
        (lambda positions: np.full((positions.num_envs, 2), np.nan), "NaN"),
        (lambda positions: "good", "array of numbers"),
    ],
)
def test_a_faulty_evaluator_is_refused(kuhn, evaluator, complaint):
    with pytest.raises(ValueError, match=complaint):
        agents.make("search", evaluator=evaluator).act(holding(kuhn, "K"))


class Timid:
    def act(self, turn):
        return "fold" if turn.view["bet"] else "check"


def test_in_a_game_with_no_heuristic_the_policy_plays_out(kuhn):
    bot, turn = agents.make("search", policy=Timid(), rollouts=20), holding(kuhn, "J")
    assert bot.values(turn.as_batch())[0, :2].tolist() == [-1, 1]  # A bluff always works against itself.
    assert turn.action_names[bot.act(turn)] == "bet"


def test_an_illegal_favourite_is_the_policys_fault(kuhn):
    policy = Timid()
    policy.act = lambda turn: "fold"
    with pytest.raises(envs.IllegalActionError, match="Timid, search's policy, cannot play 'fold'"):
        agents.make("search", policy=policy).act(holding(kuhn, "J"))


def test_with_no_budget_it_plays_the_policy(policy):
    turns = dominoes_turns(64)
    own = agents.make(policy).act_batch(turns).tolist()
    assert own != agents.make("heuristic").act_batch(turns).tolist()
    for spec in (f"search:policy={policy},rollouts=1", "search:policy=ppo-v0,rollouts=1"):
        assert agents.make(spec).act_batch(turns).tolist() == own


def test_playouts_by_any_bot_are_those_of_compiled_code():
    turns = dominoes_turns(3)
    compiled, asked = (
        agents.make(f"search:rollouts=12,values=none,policy=heuristic,playouts={who}")
        for who in ("heuristic", "policy")
    )
    assert compiled.values(turns).tolist() == asked.values(turns).tolist()


def test_a_network_plays_out_alike_in_any_batch(policy):
    turns, bot = dominoes_turns(), agents.make("search:rollouts=12,playouts=policy", policy=PolicyAgent(policy, False))
    assert bot.values(turns).tolist() == bot.values(turns[::-1])[::-1].tolist()


def test_a_specs_files_travel_with_it(policy, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    spec, turns = parse("search:policy=mine.npz,rollouts=30"), dominoes_turns()
    bot, checksum, elsewhere = spec.make(), spec.checksum(), tmp_path / "worker"
    elsewhere.mkdir()
    for name, path in spec.files().items():
        shutil.move(path, elsewhere / name)
    moved = spec.relocated(elsewhere, ["policy.npz"])
    assert checksum is not None and moved.checksum() == checksum
    assert moved.make().act_batch(turns).tolist() == pickle.loads(pickle.dumps(bot)).act_batch(turns).tolist()


@pytest.mark.parametrize(
    ("settings", "complaint"),
    [
        ("policy=bot.py:Bot", "policy must be a built-in agent, a policy file"),
        ("policy=missing.npz", "no file .*missing.npz"),
        ("beliefs={policy}", "is not a belief network, but a policy"),
        ("beliefs=lerned", "beliefs must be uniform, bidding, learnt or an .npz file"),
        ("beliefs=bidding", "for belote, not for dominoes"),
        ("solver=true", "for belote, not for dominoes"),
        ("playouts=policy", "needs a policy"),
        ("values=none,depth=3", "needs values or an evaluator"),
        ("sampler=mine", "given from Python"),
    ],
)
def test_senseless_parts_are_refused(settings, complaint, policy):
    with pytest.raises(ValueError, match=complaint):
        agents.make(f"search:{settings.format(policy=policy)}").act_batch(dominoes_turns())


def test_two_samplers_are_one_too_many():
    with pytest.raises(ValueError, match="beliefs or sampler, not both"):
        agents.make("search:beliefs=uniform", sampler=only_kings_bet)

"""Our games as OpenSpiel sees them."""

import importlib
import itertools
import json
import pickle
import random
from collections import Counter

import numpy as np
import pytest

import support
from cardzoo import envs
from cardzoo.envs.core.engine import engine_of
from cardzoo.envs.registry import all_games, make_variant

pyspiel = pytest.importorskip("pyspiel")
load_game = importlib.import_module("cardzoo.envs.open_spiel.game").load_game
KUHN = support.ROOT / "examples/kuhn_poker.py"

# Each shuffles again after the deal, if its game can.
WITH_LATER_SHUFFLES = [
    ("belote", {"target": 200, "reward": "points"}),
    ("crazy_eights", {"players": 6, "hand_size": 7, "reshuffle": True, "max_steps": 80}),
    ("dominoes", {"target": 100, "table": (12, 8), "reward": "points"}),
    ("pec", {"players": 2, "mistakes": False, "target": 20, "max_steps": 900}),
]
OTHERS = [("three_up_three_down", {"players": 3, "max_steps": 60}), *((game, {}) for game in support.SMALL_GAMES)]


def advance(state, rng, decisions):
    """Play at random until some decisions have been made and the next is due, or the game is over."""
    while not state.is_terminal() and (decisions or state.is_chance_node()):
        decisions -= not state.is_chance_node()
        state.apply_action(rng.choice(state.legal_actions()))
    return state


def leaves_of_chance(state, chance=1.0):
    if not state.is_chance_node():
        yield state, chance
        return
    for outcome, share in state.chance_outcomes():
        yield from leaves_of_chance(state.child(outcome), chance * share)


@pytest.mark.parametrize("game", support.ALL_GAMES)
def test_its_own_test_accepts_the_game(game):
    loaded = pyspiel.load_game(f"cardzoo_{game}", {"max_steps": 40})
    pyspiel.random_sim_test(loaded, num_sims=1, serialize=True, verbose=False)


@pytest.mark.slow
@pytest.mark.parametrize("variant", support.VARIANTS, ids=support.variant_id)
def test_its_own_test_accepts_whole_games(variant):
    pyspiel.random_sim_test(load_game(make_variant(*variant)), num_sims=2, serialize=True, verbose=False)


@pytest.mark.parametrize("variant", WITH_LATER_SHUFFLES + OTHERS, ids=support.variant_id)
def test_dealt_the_same_cards_it_is_the_same_game(variant):
    spec, env = envs.GAMES[variant[0]], envs.make(variant[0], **variant[1])
    env.reset(seed=3)
    engine, deal, state = engine_of(env), support.dealt(env, 0), load_game(make_variant(*variant)).new_initial_state()
    dealer, stock = deal.pop("dealer"), deal.pop("stock", [])
    cards = [spec.cards.index(card) for card in itertools.chain(*itertools.chain(*deal.values()), stock)]
    cards += (Counter(engine.variant.setup.deck) - Counter(cards)).elements()
    runs = itertools.accumulate(getattr(spec.rules, "DEALT_AS_SETS", [1] * len(cards)), initial=0)
    state.apply_action(len(spec.cards) + dealer)
    for start, end in itertools.pairwise(runs):
        for card in sorted(cards[start:end]):
            state.apply_action(card)
    later_shuffles, returns = 0, 0
    for _ in support.play_randomly(env, 3):
        if moves := env.record()["moves"]:
            state.apply_action(spec.actions.index(moves[-1]))
        if state.is_chance_node():
            later_shuffles += 1
            for card in engine.field("deck")[0, : engine.field("deck_size")[0]].tolist():
                state.apply_action(card)
        returns += np.array(list(env.rewards.values()))
        assert state.legal_actions() == env.legal_actions()
        assert state.rewards() == pytest.approx(list(env.rewards.values()))
        assert state.returns() == pytest.approx(returns)
        seat = len(moves) % env.max_num_agents
        assert state.observation_tensor(seat) == env.observe(seat)["observation"].tolist()
        assert json.loads(state.observation_string(seat)) == env.view(seat)
        words = [spec.vocabulary[token] for token in env.information_state(seat)[2:]]
        assert state.information_state_string(seat) == f"player_{seat}: {', '.join(words)}"
    assert state.is_terminal()
    assert bool(later_shuffles) == (variant in WITH_LATER_SHUFFLES)


def test_each_deal_of_sets_comes_once_and_is_as_likely_as_any_other():
    leaves = list(leaves_of_chance(pyspiel.load_game("cardzoo_tiny_dominoes").new_initial_state()))
    assert len({(state.information_state_string(0), state.information_state_string(1)) for state, _ in leaves}) == 1120
    assert [chance for _, chance in leaves] == pytest.approx([1 / 1120] * 1120)  # 2 dealers, 56 and then 10 hands.


def test_equal_cards_are_one_outcome():
    state = pyspiel.load_game("cardzoo_pec", {"decks": 2}).new_initial_state()
    state.apply_action(state.legal_actions()[0])
    copies = Counter(make_variant("pec", {"decks": 2}).setup.deck)
    copies[0] -= 1
    assert dict(state.child(0).chance_outcomes()) == {card: left / copies.total() for card, left in copies.items()}


@pytest.mark.parametrize("game", support.ALL_GAMES)
def test_resampling_keeps_what_one_player_knows_and_nothing_else(game):
    rng = random.Random(1)
    state = advance(pyspiel.load_game(f"cardzoo_{game}").new_initial_state(), rng, 1)
    seat = state.current_player()
    worlds = [state.resample_from_infostate(seat, rng.random) for _ in range(8)]
    for world in worlds:
        assert world.information_state_string(seat) == state.information_state_string(seat)
        assert world.observation_tensor(seat) == state.observation_tensor(seat)
        assert (world.legal_actions(), world.history()) == (state.legal_actions(), [])
    assert len({world.position.state.tobytes() for world in worlds}) > 1
    twins = [each.resample_from_infostate(seat, lambda: 0.5) for each in (state, worlds[0])]
    for twin in twins:
        advance(twin, random.Random(2), 20)
    assert len({(str(twin), *map(twin.information_state_string, range(twin.num_players()))) for twin in twins}) == 1


def states_below(state):
    yield state
    for action in state.legal_actions():
        yield from states_below(state.child(action))


def states_of_random_games(game, count=150):
    rng = random.Random(0)
    for _ in range(count):
        yield (state := advance(game.new_initial_state(), rng, 0))
        while not state.is_terminal():
            yield advance(state, rng, 1)


@pytest.mark.parametrize(
    ("name", "states"),
    [
        *((name, states_of_random_games) for name in support.SMALL_GAMES),
        pytest.param("tiny_dominoes", lambda game: states_below(game.new_initial_state()), marks=pytest.mark.slow),
    ],
)
def test_a_small_game_has_one_tensor_for_each_information_state(name, states):
    from open_spiel.python import observation

    game, pairs = pyspiel.load_game(f"cardzoo_{name}"), set()
    observer = observation.make_observation(game, observation.INFO_STATE_OBS_TYPE)
    for state in states(game):
        for seat in range(2):
            observer.set_from(state, seat)
            pairs.add((state.information_state_string(seat), hash(observer.tensor.tobytes())))
    assert len(pairs) == len({text for text, _ in pairs}) == len({tensor for _, tensor in pairs}) > 500
    assert game.get_type().provides_information_state_tensor
    assert state.information_state_tensor(1) == observer.tensor.tolist()
    assert game.information_state_tensor_size() == len(observer.tensor)


@pytest.mark.parametrize("name", support.GAMES)
def test_a_large_game_has_no_information_state_tensor(name):
    game = pyspiel.load_game(f"cardzoo_{name}")
    assert not game.get_type().provides_information_state_tensor
    for ask in (game.information_state_tensor_size, lambda: game.new_initial_state().information_state_tensor(0)):
        with pytest.raises(ValueError, match="has no information state tensor"):
            ask()


def test_a_history_that_is_longer_than_declared_is_never_cut(monkeypatch):
    monkeypatch.setattr(envs.GAMES["tiny_dominoes"].rules, "MOST_TOKENS", 5)
    state = advance(pyspiel.load_game("cardzoo_tiny_dominoes").new_initial_state(), random.Random(0), 1)
    with pytest.raises(ValueError, match="Raise the game's MOST_TOKENS"):
        state.information_state_tensor(0)


def test_each_version_has_a_name_and_the_bare_name_follows_ours():
    for game in all_games():
        assert pyspiel.load_game(f"cardzoo_{game.name}_v{game.version}").variant.game is game
        bare = pyspiel.load_game(f"cardzoo_{game.name}")
        assert bare.variant.game is envs.GAMES[game.name]
        assert str(bare).startswith(f"cardzoo_{game.name}_v{bare.variant.game.version}(")


def test_options_are_parameters():
    game = pyspiel.load_game("cardzoo_dominoes(table=12x8,target=0,reward=points)")
    assert game.variant is make_variant("dominoes", {"table": (12, 8), "target": 0, "reward": "points"})
    assert pyspiel.load_game("cardzoo_dominoes(table=None)").variant.options["table"] is None
    assert pyspiel.load_game("cardzoo_crazy_eights(players=3,reshuffle=True)").num_players() == 3
    for variant in itertools.starmap(make_variant, support.VARIANTS):
        assert pyspiel.load_game(str(load_game(variant))).variant is variant
    with pytest.raises(ValueError, match="players must be a whole number from 2 to 6"):
        pyspiel.load_game("cardzoo_crazy_eights(players=9)")


def test_a_state_survives_pickling_in_a_shuffle():
    state = pyspiel.load_game("cardzoo_tiny_eights").new_initial_state().child(52).child(5)
    twins = [advance(each, random.Random(0), 99) for each in (pickle.loads(pickle.dumps(state)), state)]
    assert (twins[0].history(), twins[0].returns()) == (twins[1].history(), twins[1].returns())


def test_what_cannot_be_done_is_refused_and_changes_nothing():
    state = pyspiel.load_game("cardzoo_tiny_eights").new_initial_state()
    with pytest.raises(ValueError, match="Chance outcome 0 is not possible"):
        state.apply_action(0)
    state.apply_action(52)
    with pytest.raises(ValueError, match="Chance outcome 0 is not possible"):
        state.apply_action(0)
    with pytest.raises(ValueError, match="Finish the deal"):
        state.resample_from_infostate(0, random.random)
    history = advance(state, random.Random(0), 0).history()
    with pytest.raises(ValueError, match="Action 0 is not legal here"):
        state.apply_action(0)
    assert state.history() == history


def test_a_users_game_is_registered_too():
    from open_spiel.python import policy
    from open_spiel.python.algorithms import exploitability

    envs.register(KUHN)
    game = pyspiel.load_game("cardzoo_kuhn_poker(reward=points)")
    pyspiel.random_sim_test(game, num_sims=3, serialize=True, verbose=False)
    assert exploitability.exploitability(game, policy.UniformRandomPolicy(game)) == pytest.approx(11 / 24)


def test_a_game_with_chance_of_its_own_is_refused(tmp_path):
    source = KUHN.read_text().replace('"kuhn_poker"', '"kuhn_with_a_coin"')
    (tmp_path / "coin.py").write_text(source.replace("s.checked |= action == CHECK", "s.checked |= s.seed & 1"))
    game = pyspiel.load_game(f"cardzoo_{envs.register(tmp_path / 'coin.py').name}")
    with pytest.raises(ValueError, match="Leave chance to shuffle_deck"):
        pyspiel.random_sim_test(game, num_sims=20, serialize=False, verbose=False)

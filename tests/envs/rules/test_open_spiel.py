"""OpenSpiel's Crazy Eights and dominoes agree with ours wherever the rules are the same."""

import random
from collections import Counter

import pytest

import support
from cardzoo import envs

pyspiel = pytest.importorskip("pyspiel")
block_dominoes = pytest.importorskip("open_spiel.python.games.block_dominoes")
team_dominoes = pytest.importorskip("open_spiel.python.games.team_dominoes")
DECISIONS = pytest.mark.parametrize("decisions", [1000, pytest.param(25_000, marks=pytest.mark.slow)])


def seat_on_turn(env):
    return env.possible_agents.index(env.agent_selection)


def is_over(env):
    return env.terminations["player_0"]


def our_name(their_name):
    """`Play HT` and `Deal HT` become `10H`, `Nominate suit C` becomes `suit C`, and `Draw` becomes `draw`."""
    verb, *_, last = their_name.split() * 2
    if verb in ("Play", "Deal"):
        return last[1].replace("T", "10") + last[0]
    return f"suit {last}" if verb == "Nominate" else verb.lower()


def eights_actions(state):
    return {our_name(state.action_to_string(action)): action for action in state.legal_actions()}


def eights_dealt_like(game, env):
    """OpenSpiel's state with the same hands, and the stock."""
    deal, state, players = support.dealt(env, 0), game.new_initial_state(), game.num_players()
    state.apply_action(state.legal_actions()[deal["dealer"]])
    for index in range(sum(map(len, deal["hands"]))):
        card = deal["hands"][(deal["dealer"] + 1 + index) % players][index // players]
        state.apply_action(eights_actions(state)[card])
    return state, list(deal["stock"])


@pytest.mark.parametrize(("players", "hand_size"), [(2, 7), (3, 5), (4, 5), (5, 5)])
def test_crazy_eights(players, hand_size):
    """OpenSpiel lets anybody pass on an empty stock and counts scores differently, so those two are left out."""
    game = pyspiel.load_game("crazy_eights", {"players": players, "max_draw_cards": 52, "max_turns": 10000})
    env = envs.make("crazy_eights", players=players, hand_size=hand_size)
    rng = random.Random(players)
    went_out = passes = 0
    for seed in range(25):
        env.reset(seed=seed, options={"deal": {"stock": [rng.choice(["2C", "10D", "QH", "AS"])]}})
        state, stock = eights_dealt_like(game, env)
        while not is_over(env):
            if state.is_chance_node():
                state.apply_action(eights_actions(state)[stock.pop(0)])
            ours, theirs = set(support.legal_names(env)), eights_actions(state)
            assert state.current_player() == seat_on_turn(env)
            assert ours == (set(theirs) - {"pass"} or {"pass"})
            move = rng.choice(sorted(ours))
            passes += move == "pass"
            env.step(move)
            state.apply_action(theirs[move])

        if not all(env.view(player)["hand"] for player in env.possible_agents):
            went_out += 1
            assert state.is_terminal()
    assert went_out
    assert passes


@DECISIONS
@pytest.mark.parametrize(("players", "hand_size"), [(2, 7), (3, 5), (4, 5), (5, 5)])
def test_action_eights(players, hand_size, decisions):
    """OpenSpiel lets the starter act, and has other rules for an empty stock. So the stock's two ends are left out."""
    settings = {"players": players, "max_draw_cards": 52, "max_turns": 10000, "use_special_cards": True}
    game, env = (
        pyspiel.load_game("crazy_eights", settings),
        envs.make("action_eights", players=players, hand_size=hand_size),
    )
    rng, seen = random.Random(players), Counter()
    while seen.total() < decisions:
        env.reset(seed=seen.total(), options={"deal": {"stock": [rng.choice(["3C", "10D", "KH", "5S"])]}})
        state, stock = eights_dealt_like(game, env)
        while not is_over(env) and len(stock) > 9:
            while state.is_chance_node():
                state.apply_action(eights_actions(state)[stock.pop(0)])
            ours, theirs = support.legal_names(env), eights_actions(state)
            assert (state.current_player(), set(theirs)) == (seat_on_turn(env), set(ours))
            move, debt = rng.choice(ours), env.view(0)["debt"]
            seen[f"debt {debt}" if move == "draw" else move[0]] += 1
            env.step(move)
            state.apply_action(theirs[move])
        assert state.is_terminal() == is_over(env)
    assert {"Q", "A", "debt 2", "debt 4"} <= set(seen)


def tile_name(tile):
    return f"{int(max(tile))}-{int(min(tile))}"


def dominoes_actions(state, module=block_dominoes):
    """OpenSpiel's legal actions by (tile, the number that it is laid against)."""
    actions = {number: module._ACTIONS[number] for number in state.legal_actions()}
    return {(tile_name(action.tile), action.edge): number for number, action in actions.items()}


def test_block_dominoes():
    """OpenSpiel lets its first player open with any tile, skips passes, and scores a blocked round differently."""
    game = pyspiel.load_game("python_block_dominoes")
    env = envs.make("dominoes", table=None, reserve=14, target=0)
    rng = random.Random(0)
    went_out = blocked = 0
    for seed in range(60):
        env.reset(seed=seed)
        hands = support.dealt(env, 0)["hands"]
        opener = 1 - seat_on_turn(env)
        players = [f"player_{opener}", f"player_{1 - opener}"]  # in OpenSpiel's order
        (opening,) = set(hands[opener]) - set(env.view(players[0])["hand"])
        state = game.new_initial_state()
        for tile in hands[opener] + hands[1 - opener]:
            state.apply_action([tile_name(theirs) for theirs in block_dominoes._DECK].index(tile))
        state.apply_action(dominoes_actions(state)[opening, None])
        ends = {"a": int(opening[2]), "b": int(opening[0])}

        while not is_over(env):
            ours = support.legal_names(env)
            if list(ours) == ["pass"]:
                assert state.is_terminal() or players[state.current_player()] != env.agent_selection
                env.step("pass")
                continue
            assert not state.is_terminal()
            assert players[state.current_player()] == env.agent_selection
            theirs = dominoes_actions(state)
            assert {(tile, ends[end]) for tile, end in map(str.split, ours)} == set(theirs)
            move = rng.choice(ours)
            tile, end = move.split()
            env.step(move)
            state.apply_action(theirs[tile, ends[end]])
            ends[end] = int(tile[0]) + int(tile[2]) - ends[end]

        assert state.is_terminal()
        returns = state.returns()
        scores = [env.infos[player]["score"] for player in players]
        if all(state.hands):
            blocked += 1
            assert [env.rewards[player] for player in players] == [(gain > 0) - (gain < 0) for gain in returns]
        else:
            went_out += 1
            assert scores == [max(gain, 0) for gain in returns]
    assert went_out
    assert blocked


@pytest.mark.parametrize("decisions", [1000, pytest.param(100_000, marks=pytest.mark.slow)])
def test_team_dominoes(decisions):
    """OpenSpiel lets its first player open with any tile, skips passes, and counts pips even when somebody went out."""
    game, env = pyspiel.load_game("python_team_dominoes"), envs.make("partnership_dominoes", target=0)
    tiles = [tile_name(theirs) for theirs in team_dominoes._DECK]
    rng, made, blocked = random.Random(0), 0, set()
    while made < decisions:
        env.reset(seed=made)
        seats = [(seat_on_turn(env) - 1 + place) % 4 for place in range(4)]  # In OpenSpiel's order.
        hands, state = support.dealt(env, 0)["hands"], game.new_initial_state()
        for index in range(28):
            state.apply_action(tiles.index(hands[seats[index % 4]][index // 4]))
        state.apply_action(dominoes_actions(state, team_dominoes)["6-6", None])
        while not is_over(env):
            ours, ends = support.legal_names(env), env.view(0)["ends"]
            move, made = rng.choice(ours), made + 1
            if move == "pass":
                assert state.is_terminal() or seats[state.current_player()] != seat_on_turn(env)
            else:
                theirs = dominoes_actions(state, team_dominoes)
                assert seats[state.current_player()] == seat_on_turn(env)
                assert {(tile, ends[end]) for tile, end in map(str.split, ours)} == set(theirs)
                state.apply_action(theirs[move[:3], ends[move[-1]]])
            env.step(move)
        assert state.is_terminal()
        blocked.add(all(state.hands))
        if all(state.hands):
            assert [env.view(0)["scores"][seat] for seat in seats] == [max(gain, 0) for gain in state.returns()]
    assert blocked == {True, False}

"""OpenSpiel's Crazy Eights and block dominoes agree with ours wherever the rules are the same."""

import random

import pytest

import support
from cardzoo import envs

pyspiel = pytest.importorskip("pyspiel")
block_dominoes = pytest.importorskip("open_spiel.python.games.block_dominoes")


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


@pytest.mark.parametrize(("players", "hand_size"), [(2, 7), (3, 5), (4, 5), (5, 5)])
def test_crazy_eights(players, hand_size):
    """OpenSpiel lets anybody pass on an empty stock and counts scores differently, so those two are left out."""
    game = pyspiel.load_game("crazy_eights", {"players": players, "max_draw_cards": 52, "max_turns": 10000})
    env = envs.make("crazy_eights", players=players, hand_size=hand_size)
    rng = random.Random(players)
    went_out = passes = 0
    for seed in range(25):
        env.reset(seed=seed, options={"deal": {"stock": [rng.choice(["2C", "10D", "QH", "AS"])]}})
        deal = support.dealt(env, 0)
        stock = list(deal["stock"])
        state = game.new_initial_state()
        state.apply_action(state.legal_actions()[deal["dealer"]])
        for index in range(players * hand_size):
            card = deal["hands"][(deal["dealer"] + 1 + index) % players][index // players]
            state.apply_action(eights_actions(state)[card])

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


def tile_name(tile):
    return f"{int(max(tile))}-{int(min(tile))}"


def dominoes_actions(state):
    """OpenSpiel's legal actions by (tile, the number that it is laid against)."""
    actions = {number: block_dominoes._ACTIONS[number] for number in state.legal_actions()}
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

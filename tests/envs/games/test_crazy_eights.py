import itertools
import random

import pytest

import support
from cardzoo import envs

GAME = envs.GAMES["crazy_eights"]


def after(moves, hands, stock, **options):
    env = envs.make("crazy_eights", players=len(hands), hand_size=len(hands[0]), **options)
    env.reset(seed=0, options={"deal": {"hands": hands, "stock": stock, "dealer": len(hands) - 1}})
    for move in moves:
        env.step(move)
    return env


def segment(env, seat, name):
    values = env.observe(seat)["observation"][GAME.observation[name]]
    return {index: pytest.approx(value) for index, value in enumerate(values.tolist()) if value}


def test_observation_is_relative_to_the_viewer():
    env = after(["draw", "8D"], [["8D", "2C"], ["AC", "3H"], ["4S", "5S"]], ["QH", "KC"])
    assert segment(env, 1, "hand") == {0: 1, 28: 1}
    assert segment(env, 1, "pile") == {20: 1, 37: 1}
    assert segment(env, 1, "top_rank") == {7: 1}
    assert segment(env, 1, "naming") == {0: 1}
    assert segment(env, 1, "to_move") == {2: 1}
    assert segment(env, 1, "stock") == {0: 44 / 52}
    assert segment(env, 1, "drew_on") == {4 + 2: 1}
    assert segment(env, 1, "lacks") == {}


def test_a_forced_draw_rules_out_the_old_cards_only():
    env = after(["draw", "draw", "3H"], [["2C", "4C"], ["AC", "5H"]], ["QH", "KC", "3H"], voluntary_draw=False)
    assert env.view(1)["lacks"][0] == {"8": 3, "Q": 3, "H": 3}
    env.step("5H")
    env.step("draw")
    assert env.view(1)["lacks"][0] == {"5": 3, "8": 3, "Q": 3, "H": 3}
    assert segment(env, 1, "lacks") == {4: 0.75, 7: 0.75, 11: 0.75, 15: 0.75}
    hearts = [sum(card[-1] == "H" for card in env.sample_world(1, seed=seed).view(0)["hand"]) for seed in range(100)]
    assert set(hearts) == {0, 1}


def test_a_buried_eight_stays_at_the_bottom_and_then_with_its_drawer():
    env = after([], [["2C"], ["AC"]], ["8S", "QH"])
    assert env.view(1)["buried_in_stock"] == ["8S"]
    for seed in range(10):
        world = env.sample_world(1, seed=seed)
        for _ in range(49):
            world.step("draw")
        assert world.history(0)[-1].shown == ("8S",)
        assert world.view(1)["buried_in_hands"] == [["8S"], []]


def fits_the_play(hand, seat, positions, moves, voluntary_draw):
    """Whether the seat could now hold `hand`: give its cards, held or played, to its draws in any order that works."""
    arrivals, excluded, played = [-1] * positions[0]["hand_sizes"][seat], [], []
    for time, (view, move) in enumerate(zip(positions, moves, strict=False)):
        if view["to_move"] != seat:
            continue
        if move == "pass" or (move == "draw" and not voluntary_draw):
            excluded.append((time, view["suit"], view["top"][:-1]))
        if move == "draw":
            arrivals.append(time)
        if move in GAME.cards:
            played.append((move, time))
    windows = []
    for card, left in played + [(card, len(moves)) for card in hand]:
        refusals = [
            time for time, suit, rank in excluded if time < left and (card[-1] == suit or card[:-1] in (rank, "8"))
        ]
        windows.append((left, max(refusals, default=-1)))
    for left, earliest in sorted(windows):
        arrival = next((time for time in arrivals if earliest <= time < left), None)
        if arrival is None:
            return False
        arrivals.remove(arrival)
    return True


@pytest.mark.parametrize(("voluntary_draw", "reshuffle"), list(itertools.product([True, False], repeat=2)))
def test_sampled_hands_fit_the_play_so_far(voluntary_draw, reshuffle):
    env = envs.make("crazy_eights", players=4, hand_size=7, voluntary_draw=voluntary_draw, reshuffle=reshuffle)
    misfits_of_blind_deals = 0
    for seed in range(15):
        env.reset(seed=seed)
        positions = []
        for _ in support.play_randomly(env, seed, 120):
            positions.append(env.view(0))
            if len(positions) % 5 == 0:
                world, play = env.sample_world(0, seed=seed), (positions, env.record()["moves"], voluntary_draw)
                for seat in range(1, 4):
                    hand = world.view(seat)["hand"]
                    assert fits_the_play(hand, seat, *play)
                    misfits_of_blind_deals += not fits_the_play(
                        random.Random(seed).sample(GAME.cards, len(hand)), seat, *play
                    )
                assert set(positions[-1]["held"]) <= {card for seat in range(4) for card in world.view(seat)["hand"]}
    assert misfits_of_blind_deals > 0 or (voluntary_draw and reshuffle)

import itertools
from collections import Counter

import pytest

import support
from cardzoo import agents, envs

GAME = envs.GAMES["three_up_three_down"]
RANK = {card: rank for rank, card in enumerate(GAME.cards)}


def after(moves, hands, stock="", **options):
    """Each seat lays the first three of its six cards face up, and then the moves are made."""
    hands = [hand.split() for hand in hands]
    env = envs.make(GAME.name, players=len(hands), **options)
    env.reset(seed=0, options={"deal": {"hands": hands, "stock": stock.split(), "dealer": len(hands) - 1}})
    for move in [f"up {card}" for hand in hands for card in hand[:3]] + (moves.split(", ") if moves else []):
        env.step(move)
    return env


def segment(env, seat, name):
    values = env.observe(seat)["observation"][GAME.observation[name]]
    return {index: pytest.approx(value) for index, value in enumerate(values.tolist()) if value}


def ones(*indices):
    return dict.fromkeys(indices, 1)


def test_observation_and_view_after_a_pick_up():
    env = after("play 8x2, pick up", ["10 10 clear 8 8 2", "9 clear+2 1 3 4 4"], "2 2")
    assert segment(env, 0, "hand") == {1: 3 / 7}
    assert segment(env, 0, "sets") == ones(4, 5, 6)
    assert segment(env, 0, "next_sets") == ones(28, 29)
    assert segment(env, 0, "next_beats") == ones(*range(8))
    assert segment(env, 0, "next_fails") == ones(8, 9)
    assert segment(env, 0, "up") == {9: 2 / 3, 10: 1 / 3, 13: 1 / 3, 13 + 8: 1 / 3, 13 + 12: 1 / 3}
    assert segment(env, 0, "known") == {13 + 7: 2 / 7}
    assert segment(env, 1, "known") == {7: 2 / 7}
    assert segment(env, 0, "limits") == {3: 0.5, 4: 0.5, 5: 0.5}
    assert segment(env, 0, "hand_sizes") == {0: 3 / 84, 1: 5 / 84}
    assert segment(env, 0, "counts") == ones(0, 1, 2, *range(6, 17), *range(18, 24))
    assert segment(env, 0, "stock") == {0: 64 / 66}
    unseen = [6, 4, 7, 7, 7, 7, 7, 5, 6, 5, 5, 6, 1]
    assert segment(env, 0, "unseen") == {kind: copies / 7 for kind, copies in enumerate(unseen)}
    assert segment(env, 1, "to_move") == ones(1)
    view = env.view(0)
    assert (view["hand"], view["hand_sizes"], view["down"]) == (["2", "2", "2"], [3, 5], [3, 3])
    assert view["up"] == [["10", "10", "clear"], ["1", "9", "clear+2"]]
    assert (view["known"], view["at_most"]) == ([[], ["8", "8"]], [[], ["7", "7", "7"]])
    assert [env.history(seat)[-2].shown for seat in (0, 1)] == [("2", "2"), ()]


def test_observation_and_view_of_the_pile_and_of_plays_owed():
    env = after("play 2, play 4x2", ["10 10 10 2 clear+2 5", "9 9 9 3 4 4"], "1 1 1", cards=74)
    assert segment(env, 0, "top") == ones(0, 1, 2, 3)
    assert segment(env, 0, "pair") == ones(0)
    assert segment(env, 0, "pile") == {1: 1 / 7, 3: 2 / 7}
    assert segment(env, 0, "pile_size") == {0: 3 / 20}
    assert segment(env, 0, "options") == {0: 2 / 6}
    assert (env.view(1)["pile"], env.view(1)["top"]) == (["2", "4", "4"], "4")
    env.step("play clear+2")
    assert segment(env, 1, "top") == {}
    assert segment(env, 1, "removed") == {1: 1 / 7, 3: 2 / 7, 12: 1 / 7}
    assert segment(env, 1, "phase") == ones(1, 3)
    view = env.view(1)
    assert (view["removed"], view["owed"], view["may_draw"]) == (["2", "4", "4", "clear+2"], 2, True)
    env.step("play 1")
    assert segment(env, 1, "phase") == ones(2)


def test_a_played_card_is_taken_for_the_most_constrained_one():
    env = after("play 5, pick up, play 1, play 5", ["10 10 10 5 1 1", "9 9 9 2 3 4"], "6 2")
    assert (env.view(0)["known"][1], env.view(0)["at_most"][1]) == ([], ["4", "4", "4"])
    env = after("play 5, pick up, play 1, play 5, play 6, pick up", ["10 10 10 5 1 1", "9 9 9 2 3 4"], "6 2")
    assert (env.view(0)["known"][1], env.view(0)["at_most"][1]) == (["1", "5", "6"], ["4", "4", "4"])


def test_limited_cards_are_sampled_as_often_as_they_occur():
    env = after("play 3, pick up", ["1 1 1 3 1 1", "9 9 9 2 2 2"], "10")
    # Two 1s and seven 2s are unseen: 35, 42 and 7 of the 84 ways to take three of them have none, one and two 1s.
    found = Counter(env.sample_world(0, seed=seed).view(1)["hand"].count("1") for seed in range(3000))
    assert {held: times / 3000 for held, times in found.items()} == pytest.approx(
        {0: 35 / 84, 1: 42 / 84, 2: 7 / 84}, abs=0.03
    )


def could_hold(hand, events):
    """Whether a hand fits its seat's past, by undoing that move by move in every possible way."""
    hands = {tuple(sorted(hand))}
    for played, picked_up, stuck_on, drawn in reversed(events):
        earlier = set()
        for later in {kept for cards in hands for kept in itertools.combinations(cards, len(cards) - drawn)}:
            cards = Counter(later)
            if cards >= Counter(picked_up):
                cards = tuple(sorted([*(cards - Counter(picked_up)).elements(), *played]))
                if stuck_on is None or all(RANK[card] < RANK[stuck_on] for card in cards):
                    earlier.add(cards)
        hands = earlier
    return bool(hands)


def positions(seed, moves, **options):
    """Play at random, and yield the game with what the table has seen each hand lose, gain and fail to beat."""
    env = envs.make(GAME.name, **options)
    env.reset(seed=seed)
    events, before = [[] for _ in env.possible_agents], None
    for _ in support.play_randomly(env, seed, moves):
        now = env.view(0)
        if before:
            seat, action, shown = env.history(0)[-1]
            verb, _, cards = action.partition(" ")
            card, _, copies = cards.partition("x")
            played = [card] * int(copies or 1) if verb in ("up", "play") and before["hand_sizes"][seat] else []
            bad_flip = verb == "flip" and now["hand_sizes"][seat]
            picked_up = before["pile"] if verb == "pick" else [*before["pile"], *shown] if bad_flip else []
            stuck_on = before["top"] if verb == "pick" else None
            events[seat].append((played, picked_up, stuck_on, before["stock"] - now["stock"]))
        before = now
        yield env, events


@pytest.mark.parametrize(("players", "cards"), [(2, 84), (4, 84), (6, 74)])
def test_sampled_hands_fit_all_that_the_table_saw(players, cards):
    limited = 0
    for seed in range(3):
        for step, (env, events) in enumerate(positions(seed, 200, players=players, cards=cards)):
            if step % 5 == 0:
                viewer = step // 5 % players
                world = env.sample_world(viewer, seed=step)
                for seat in range(players):
                    assert could_hold(world.view(seat)["hand"], events[seat])
                limited += any(env.view(viewer)["at_most"])
    assert limited > 10


def test_no_hand_that_fits_the_past_is_ruled_out():
    mixed = 0
    for seed in range(6):
        for step, (env, events) in enumerate(positions(seed, 90, players=4)):
            view = env.view(0)
            for seat, (known, limits) in enumerate(zip(view["known"], view["at_most"], strict=True)):
                if limits and step % 6 == 0:
                    unknown = view["hand_sizes"][seat] - len(known)
                    highest = limits + ["clear+2"] * (unknown - len(limits))
                    mixed += len(set(highest)) > 1
                    assert could_hold(known + highest, events[seat])
                    for place, limit in enumerate(limits):
                        raised = [*highest[:place], GAME.cards[RANK[limit] + 1], *highest[place + 1 :]]
                        assert not could_hold(known + raised, events[seat])
    assert mixed > 5


def test_heuristic_lays_its_best_cards_and_forces_a_pick_up():
    bot = agents.make("heuristic")
    env = envs.make(GAME.name)
    env.reset(seed=0, options={"deal": {"hands": [["2", "clear", "9", "3", "3", "10"]], "dealer": 1}})
    for _ in range(3):
        env.step(bot.act(env.turn()))
    assert env.view(0)["up"][0] == ["9", "10", "clear"]
    # Seat 1 has shown that it holds nothing above a 5, so the 6 stops it and the 5 does not.
    env = after("play 5, pick up, play 1, play 2", ["10 10 10 5 1 5", "9 9 9 2 3 4"], "6 9")
    assert env.action_names[bot.act(env.turn())] == "play 6"

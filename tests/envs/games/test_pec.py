from collections import Counter

import pytest

import support
from cardzoo import agents, envs

GAME = envs.GAMES["pec"]


def after(moves, hands, **options):
    env = envs.make("pec", players=len(hands), **options)
    env.reset(seed=0, options={"deal": {"hands": [list(hand) for hand in hands], "dealer": len(hands) - 1}})
    for move in moves.split(", "):
        env.step(move)
    return env


def segment(env, seat, name):
    values = env.observe(seat)["observation"][GAME.observation[name]]
    return {index: pytest.approx(value) for index, value in enumerate(values.tolist()) if value}


def true_cards(env):
    """Every seat's stock from its top and then its pile from its bottom, as a critic sees them."""
    values = env.state()[GAME.observation.size :][GAME.hidden["cards"]]
    return [str(round(6 * value)) for value in values.tolist() if value]


def test_observation_and_view_of_a_card_that_can_be_given():
    env = after("flip, centre, flip, keep, flip, keep, flip, keep, flip", ["165", "4", "4"], target=4)
    assert segment(env, 1, "fits") == {1: 1, 2: 1}
    assert segment(env, 1, "must_place") == segment(env, 1, "flipped") == {0: 1}
    assert segment(env, 1, "in_play") == {4: 1}
    assert segment(env, 1, "centre_needs") == {1: 1}
    assert segment(env, 1, "centre") == {0: 1, 1: 1 / 36}
    assert segment(env, 1, "to_move") == {2: 1}
    assert segment(env, 1, "unseen") == {0: 5 / 6, 1: 1, 2: 1, 3: 4 / 6, 4: 5 / 6, 5: 5 / 6}
    assert segment(env, 1, "options") == {0: 3 / 6, 1: 1 / 4, 2: 1, 3: 1 / 4}
    assert segment(env, 1, "piles") == {3: 1, 12 + 3: 1, 24 + 5: 1}
    assert segment(env, 1, "next_flips") == {}
    assert segment(env, 1, "stock_sizes") == {0: 11 / 36, 1: 11 / 36, 2: 9 / 36}
    assert segment(env, 1, "shortness") == {0: 1 / 13, 1: 1 / 13, 2: 1 / 11}
    view = env.view(2)
    assert (view["hand"], view["flipped"], view["in_play"]) == ([], "5", "5")
    assert (view["centre"], view["centre_top"], view["piles"]) == (1, "1", [["6"], ["4"], ["4"]])
    assert view["stocks"] == [[None] * 9, [None] * 11, [None] * 11]
    env.step("give 2")
    assert segment(env, 2, "piles") == {4: 1, 6 + 3: 1, 12 + 5: 1, 24 + 3: 1}
    assert segment(env, 2, "fits") == {2: 1}


def test_a_pile_stays_known_when_it_is_turned_over():
    # The 1s are all in the last stock. That seat keeps one, and from then on misses it every round.
    bad_round = ["flip", "keep", "flip", "keep", "flip"]
    env = after(", ".join(["flip", "keep"] * 21 + bad_round * 2), ["234562345623", "654326543265", "234456111111"])
    assert env.view(0)["stocks"] == [[], [], [None] * 11]
    assert segment(env, 0, "next_flips") == {1: 1, 6 + 2: 1, 12 + 3: 1, 18 + 5: 1, 24 + 4: 1, 30 + 3: 1}
    for move in bad_round:
        env.step(move)
    assert env.view(0)["stocks"] == [list("4562352"), list("4326536"), [None] * 11 + ["3", "5"]]
    assert segment(env, 1, "next_flips") == {3: 1, 6 + 2: 1, 12 + 1: 1, 36 + 3: 1, 42 + 4: 1, 48 + 5: 1}


@pytest.mark.parametrize(("players", "decks"), [(2, 1), (3, 1), (5, 2)])
def test_seen_cards_stay_in_place_in_views_and_sampled_worlds(players, decks):
    known_in_stocks = 0
    for seed in range(6):
        env = envs.make("pec", players=players)
        env.reset(seed=seed)
        stocks, piles = [[None] * (36 * decks // players) for _ in range(players)], [[] for _ in range(players)]
        flipped, could_place = None, False
        for step, _ in enumerate(support.play_randomly(env, seed, 250)):
            if step:
                seat, action, shown = env.history(0)[-1]
                if shown:
                    if not stocks[seat]:
                        stocks[seat], piles[seat] = piles[seat], []
                    assert stocks[seat].pop(0) in (None, *shown)
                    (flipped,) = shown
                elif action != "flip":
                    card, flipped = flipped or piles[seat].pop(), None
                    if action != "centre":
                        piles[(seat + int(action[5:] or 0)) % players].append(card)
                if could_place and action in ("flip", "keep"):
                    for other in ((seat + steps) % players for steps in range(1, players)):
                        stocks[seat].append((stocks[other] or piles[other]).pop(0))
            could_place = len(support.legal_names(env)) > 1
            view = env.view(step % players)
            assert (view["stocks"], view["piles"], view["flipped"]) == (stocks, piles, flipped)
            known_in_stocks += any(map(any, stocks))
            if step % 5 == 0:
                known = [card for seat in range(players) for card in stocks[seat] + piles[seat]]
                sampled = true_cards(env.sample_world(step % players, seed=step))
                assert all(seen in (None, card) for seen, card in zip(known, sampled, strict=True))
                centre = [str(place % 6 + 1) for place in range(view["centre"])]
                assert max(Counter(sampled + centre + [flipped]).values()) == 6 * decks
    assert known_in_stocks > 100


def test_unseen_cards_are_sampled_evenly():
    env = after("flip, keep", ["6", "1"])
    found = Counter(true_cards(env.sample_world(1, seed=seed))[0] for seed in range(3500))
    assert found == pytest.approx({"1": 600, "2": 600, "3": 600, "4": 600, "5": 600, "6": 500}, abs=80)


def test_too_few_decks_are_refused():
    with pytest.raises(ValueError, match="decks must be from 2 to 4 for 4 players, not 1"):
        envs.make("pec", players=4, decks=1)


def test_heuristic_gives_to_the_seat_with_the_fewest_cards():
    env = after("flip, keep, flip, keep, flip, centre, flip, keep, flip", ["65", "4", "14"])
    assert support.legal_names(env) == ["give 1", "give 2", "keep"]
    assert env.action_names[agents.make("heuristic").act(env.turn())] == "give 2"

"""The rules of Belote with melds, on stacked deals."""

import itertools
import random

import pytest

from cardzoo import envs
from cardzoo.envs.games.belote_melds.melds import find_melds, melds_by_name
from helpers import belote_hands as known
from helpers.belote_hands import DECK, after_bidding, played

GAME = envs.GAMES["belote_melds"]


def as_set(cards):
    return sum(1 << GAME.cards.index(card) for card in cards)


def melds_in(hand):
    return [" ".join(meld) for meld in melds_by_name(as_set(hand.split()))], find_melds(as_set(hand.split()), 0)[1]


@pytest.mark.parametrize(
    ("hand", "melds", "points"),
    [
        ("9C 10C JC 7D 8D AH KH 7S", ["9C 10C JC"], 20),
        ("KC 10C AC 9D JD QD 7H 8H", [], 0),
        ("KC AC 7D 8D KH AH 7S 9S", [], 0),
        ("QC KC AC 7D 8D 9D 10D AS", ["QC KC AC", "7D 8D 9D 10D"], 70),
        ("7C 8C 9C JC QC KC AC 7D", ["7C 8C 9C", "JC QC KC AC"], 70),
        ("7C 8C 9C 10C JC QC KC AC", ["7C 8C 9C 10C JC QC KC AC"], 100),
        ("JC JD JH JS 9C 9D 9H 9S", ["9C 9D 9H 9S", "JC JD JH JS"], 350),
        ("10C 10D 10H 10S 7C 8C 9C JC", ["10C 10D 10H 10S", "7C 8C 9C"], 120),
        ("QC QD QH QS JC KC AC 10C", ["QC QD QH QS"], 100),
        ("8C 8D 8H 8S 7C 9C AD AH", ["7C 8C 9C"], 20),
    ],
)
def test_the_melds_of_a_hand(hand, melds, points):
    assert melds_in(hand) == (melds, points)


def test_melds_rank_in_this_order():
    fours = [" ".join(rank + suit for suit in "CDHS") for rank in ("J", "9", "A", "10", "K", "Q")]
    runs = ["10D JD QD KD AD", "7C 8C 9C 10C JC QC", "7D 8D 9D 10D JD QD", "7C 8C 9C 10C JC", "JD QD KD AD"]
    runs += ["7C 8C 9C 10C", "QD KD AD", "9D 10D JD", "8C 9C 10C", "8D 9D 10D", "7D 8D"]
    strengths = [find_melds(as_set(meld.split()), 0)[2] for meld in fours + runs]  # Clubs are trump.
    assert all(better > worse for better, worse in itertools.pairwise(strengths))
    assert find_melds(as_set(runs[2].split()), 0)[2] == find_melds(as_set(runs[2].split()[1:]), 0)[2]


def first_trick(hands, trump="H"):
    table = after_bidding([hand.split() for hand in hands], trump, game=GAME.name)
    for _ in range(4):
        assert table.env.view(0)["melds"] is None
        table.play(min(table.legal))
    return table


# Seats 0 and 1 have runs to the king, in clubs and in diamonds. Seat 2 has a lower one.
RUNS = ["JC QC KC 7D 9D 7S 9S QH", "JD QD KD 7C 9C 8S 10S AS", "7H 8H 9H 8C 10C 8D JS KS", "AC 10D AD 10H AH KH QS JH"]


@pytest.mark.parametrize(
    ("trump", "melds", "points"),
    [
        ("C", [[["JC", "QC", "KC"]], [], [["7H", "8H", "9H"]], []], [40, 0]),
        ("D", [[], [["JD", "QD", "KD"]], [], []], [0, 20]),
        ("H", [[], [], [], []], [0, 0]),
    ],
)
def test_the_team_with_the_best_meld_shows_all_its_melds_after_the_first_trick(trump, melds, points):
    table = first_trick(RUNS, trump)
    assert all((view["melds"], view["meld_points"]) == (melds, points) for view in map(table.env.view, range(4)))
    assert table.scores == [0, 0, 0, 0]
    shown = {card for seat in melds for meld in seat for card in meld}
    played_first = {play["card"] for play in table.env.view(3)["last_trick"]}
    assert set(table.env.history(3)[-1].shown) - played_first == shown - played_first


@pytest.mark.parametrize("trump", "CDH")
def test_every_sampled_world_would_have_shown_the_same_melds(trump):
    table = first_trick(RUNS, trump)
    real = table.env.view(0)
    for seat, seed in itertools.product(range(4), range(5)):
        world = table.env.sample_world(seat, seed=seed)
        hands = [world.view(other)["hand"] + real["played"][other] for other in range(4)]
        found = [find_melds(as_set(hand), "CDHS".index(trump)) for hand in hands]
        best = [max(found[team][2], found[team + 2][2]) for team in range(2)]
        scoring = [melds_by_name(found[other][0]) * int(best[other % 2] > best[1 - other % 2]) for other in range(4)]
        assert scoring == real["melds"]


@pytest.mark.parametrize(
    ("tricks", "taker", "melds", "scores"),
    [
        (known.HAND_88_TO_74, 0, [0, 50], [0, 212]),  # Seat 1 has 7S to 10S.
        (known.HAND_88_TO_74, 1, [0, 50], [88, 124]),
        (known.HAND_SWEPT_WITH_BELOTE, 0, [200, 0], [472, 0]),
        (known.HAND_SWEPT_WITH_BELOTE, 1, [200, 0], [472, 0]),
        (known.HAND_SWEPT_BY_SEAT_0, 0, [0, 200], [452, 0]),  # The team with the melds wins no trick.
    ],
)
def test_whole_hands(tricks, taker, melds, scores):
    table = played(tricks, game=GAME.name, taker=taker, target=0)
    assert (table.env.view(0)["meld_points"], table.scores[:2]) == (melds, scores)


@pytest.mark.parametrize(
    ("taker", "melds", "scores", "held"),
    [
        (0, [20, 0], [108, 74], 0),
        (1, [0, 20], [88, 94], 0),  # The melds make the contract.
        (0, [0, 20], [0, 182], 0),  # They break it.
        (1, [0, 10], [172, 0], 0),  # They go with the takers' points.
        (1, [0, 14], [88, 0], 88),
        (0, [0, 14], [0, 88], 88),
    ],
)
def test_melds_count_towards_the_contract_and_go_where_the_card_points_go(taker, melds, scores, held):
    """The hand has 88 card points to 74. The melds are written into the state, so they can have any value."""
    table = known.play_tricks(
        known.dealt_for(known.HAND_88_TO_74, game=GAME.name, taker=taker), known.HAND_88_TO_74[:1]
    )
    table.env._started.field("meld_points")[0] = melds
    view = known.play_tricks(table, known.HAND_88_TO_74[1:]).env.view(0)
    assert (view["scores"][:2], view["held"], view["melds"], view["meld_points"]) == (scores, held, None, [0, 0])


def test_the_options():
    assert envs.make(GAME.name)._variant.options["target"] == 1000
    with pytest.raises(ValueError, match="option 'rules'"):
        envs.make(GAME.name, rules="french")


@pytest.mark.parametrize("deals", [300, pytest.param(20_000, marks=pytest.mark.slow)])
def test_belote_cli_finds_the_same_melds(deals):
    """It lets a card count in a four and in a run, so the runs are sought among the other cards."""
    scoring, deck = pytest.importorskip("belote.scoring"), pytest.importorskip("belote.deck")
    theirs = {card.rank.value + card.suit.name[0]: card for card in deck.make_deck()}
    rng, kinds = random.Random(0), set()
    for number in range(deals):
        favourites = rng.choice([(), "CH", ("J", "9", "8"), ("A", "Q", "C")])
        hand = sorted(DECK, key=lambda card: rng.random() - 0.5 * any(part in card for part in favourites))[:8]
        fours = [
            four
            for four in scoring.detect_carres(tuple(map(theirs.get, hand)))
            if scoring.get_declaration_points([four])
        ]
        rest = tuple(theirs[card] for card in hand if not any(theirs[card] in four.cards for four in fours))
        expected = [*fours, *scoring.detect_sequences(rest)]
        found = melds_by_name(as_set(hand))
        assert {frozenset(map(theirs.get, meld)) for meld in found} == {frozenset(meld.cards) for meld in expected}
        assert find_melds(as_set(hand), number % 4)[:2] == (
            as_set(itertools.chain(*found)),
            scoring.get_declaration_points(expected),
        )
        kinds |= {scoring.get_declaration_points([meld]) for meld in expected}
    assert kinds == {20, 50, 100, 150, 200}

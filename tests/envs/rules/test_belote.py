"""The rules of Belote, on stacked deals."""

from itertools import pairwise

import pytest

from helpers import belote_hands as known
from helpers.belote_hands import DECK, after_bidding, dealt_for, play_tricks, played
from helpers.scripted import Table, cards, moves

BOTH_RULES = pytest.mark.parametrize("rules", ["classic", "french"])
FIVES = ["7C 8C 9C 10C JC", "7D 8D 9D 10D JD", "7H 8H 9H 10H JH", "7S 8S 9S 10S JS"]


def bidding(dealer=3, **options):
    return Table("belote", hands=FIVES, stock="AH QC KC AC QD KD AD QH KH QS KS AS", dealer=dealer, **options)


def in_first_trick(trick, hand, trump="H", **options):
    """Seat 0 and those after it have played `trick`, and the next seat holds `hand`."""
    trick, hand = trick.split(), hand.split()
    hands = [*([card] for card in trick), hand, [], []][:4]
    # Side suits go to the early followers, so that their ruffs and discards are legal.
    spare = [card for card in DECK if card not in trick + hand]
    spare.sort(key=lambda card: (card[-1] == trump, card[-1] == trick[0][-1]))
    for seat in (1, 2, 3, 0):
        while len(hands[seat]) < 8:
            hands[seat].append(spare.pop(0))
    return after_bidding(hands, trump, **options).play(",".join(trick))


def test_five_cards_each_before_the_bidding():
    table = bidding()
    assert [set(table.hand(seat)) for seat in range(4)] == [cards(five) for five in FIVES]


def test_the_turned_suit_is_offered_first_and_then_the_others():
    table = bidding(dealer=1)
    for offer in ("take H, pass", "take C, take D, take S, pass"):
        for seat in (2, 3, 0, 1):
            assert (table.turn, table.legal) == (seat, moves(offer))
            table.play("pass")


def test_the_first_take_ends_the_bidding_and_the_dealer_leads():
    table = bidding().play("pass, take H")
    assert (table.turn, table.legal) == (3, cards("7S 8S 9S 10S JS QS KS AS"))


def test_french_the_seat_after_the_dealer_leads():
    table = bidding(rules="french").play("pass, take H")
    assert (table.turn, table.legal) == (0, cards("7C 8C 9C 10C JC QC KC AC"))


@pytest.mark.parametrize(
    ("dealer", "bids", "received"),
    [
        (3, "take H", ["AH QC KC", "AC QD KD", "AD QH KH", "QS KS AS"]),
        (3, "pass, pass, pass, take H", ["QC KC AC", "QD KD AD", "QH KH QS", "AH KS AS"]),
        (1, "pass, take H", ["AD QH KH", "QS KS AS", "QC KC AC", "AH QD KD"]),
        (3, "pass, pass, pass, pass, pass, take S", ["QC KC AC", "AH QD KD", "AD QH KH", "QS KS AS"]),
    ],
    ids=["first seat", "dealer", "another dealer", "second round"],
)
def test_the_taker_gets_the_turned_card_and_two_more(dealer, bids, received):
    table = bidding(dealer).play(bids)
    assert [set(table.hand(seat)) - cards(FIVES[seat]) for seat in range(4)] == [cards(three) for three in received]


@pytest.mark.parametrize(("rules", "first_bidder"), [("classic", 1), ("french", 3)])
def test_eight_passes_void_the_hand_and_move_the_deal(rules, first_bidder):
    table = bidding(dealer=1, rules=rules, target=0).play("pass", 8)
    assert (table.status, table.scores, table.turn) == ("playing", [0, 0, 0, 0], first_bidder)
    assert len(table.legal) == 2
    assert len(table.hand(0)) == 5
    assert set(table.hand(0)) != cards(FIVES[0])


@pytest.mark.parametrize(("rules", "first_bidder"), [("classic", 2), ("french", 1)])
def test_after_a_played_hand_the_next_seat_deals(rules, first_bidder):
    assert played(known.HAND_88_TO_74, rules=rules).turn == first_bidder


def test_the_winner_of_a_trick_leads_the_next():
    table = dealt_for(known.HAND_88_TO_74)
    assert [play_tricks(table, [trick]).turn for trick in known.HAND_88_TO_74[:7]] == [2, 3, 0, 3, 0, 3, 2]


DUTIES = {
    "follow suit, high or low": ("9S", "7S AS JH 7C 8C 9C 7D 8D", "7S AS"),
    "follow suit after a ruff": ("9S 7H", "7S AS JH 7C 8C 9C 7D 8D", "7S AS"),
    "ruff when void": ("9S", "7H JH 7C 8C 9C 7D 8D 9D", "7H JH"),
    "discard freely with no trump": ("9S", "7C 8C 9C AC 7D 8D 9D AD", "7C 8C 9C AC 7D 8D 9D AD"),
    "overruff": ("9S 10H", "7H KH AH 9H 7C 8C 7D 8D", "AH 9H"),
    "beat the better of two ruffs": ("9S 8H AH", "7H KH 9H JH QH 10H 7C 7D", "9H JH"),
    "underruff when unable to beat": ("9S JH", "7H 9H 7C 8C 9C 7D 8D 9D", "7H 9H"),
    "beat a trump lead": ("10H", "7H KH AH JH 7C 8C 7D 8D", "AH JH"),
    "follow a trump lead that is too high": ("JH", "7H 9H 7C 8C 9C 7D 8D 9D", "7H 9H"),
    "follow suit under a winning partner": ("AS 7S", "8S KS JH 7C 8C 9C 7D 8D", "8S KS"),
    "discard freely under a winning partner": ("AS 7S", "7H JH 7C 8C 9C 7D 8D 9D", "7H JH 7C 8C 9C 7D 8D 9D"),
    "discard freely under a partner's ruff": ("9S 10H 7S", "7H JH 7C 8C 9C 7D 8D 9D", "7H JH 7C 8C 9C 7D 8D 9D"),
    "ruff when partner is outranked": ("7S AS", "7H JH 7C 8C 9C 7D 8D 9D", "7H JH"),
}


@BOTH_RULES
@pytest.mark.parametrize(("trick", "hand", "legal"), DUTIES.values(), ids=DUTIES)
def test_duties_in_a_trick(trick, hand, legal, rules):
    assert in_first_trick(trick, hand, rules=rules).legal == cards(legal)


@pytest.mark.parametrize(("rules", "legal"), [("classic", "8H AH JH"), ("french", "AH JH")])
def test_only_french_rules_make_you_beat_your_partners_trump_lead(rules, legal):
    assert in_first_trick("10H 7H", "8H AH JH 7C 8C 9C 7D 8D", rules=rules).legal == cards(legal)


def test_a_partner_whose_jack_is_ruffed_is_not_winning():
    assert in_first_trick("JH 7C", "8C AC 7S 8S 9S 7D 8D 9D", trump="C").legal == cards("8C AC")


@BOTH_RULES
def test_with_only_trumps_under_a_partners_ruff_any_will_do(rules):
    hands = ["AC 8S 9S 10S JS QS KS AS", "8C 10H 7D 8D 9D 10D JD QD", "9C 7S 10C JC QC KC KD AD"]
    table = after_bidding([hand.split() for hand in [*hands, "7C 7H 8H 9H JH QH KH AH"]], rules=rules)
    assert table.play("AC, 8C, 9C, 7C, 9S, 10H, 7S").legal == cards("7H 8H 9H JH QH KH AH")


def test_a_discarded_ace_does_not_win():
    assert in_first_trick("9S AC 7S", "8S 7H 8H 9H 10H JH QH KH").play("8S").turn == 0


def test_the_lowest_trump_beats_an_ace():
    assert in_first_trick("AS 7H KS", "10S 8H 9H 10H JH QH KH AH").play("10S").turn == 1


@pytest.mark.parametrize(
    ("high", "low"),
    [
        *pairwise(["JH", "9H", "AH", "10H", "KH", "QH", "8H", "7H"]),
        *pairwise(["AS", "10S", "KS", "QS", "JS", "9S", "8S", "7S"]),
    ],
)
def test_the_order_of_trumps_and_of_plain_cards(high, low):
    spare = [card for card in DECK[16:] if card not in (high, low)]
    table = after_bidding([[low, *spare[:7]], [high, *spare[7:]], DECK[:8], DECK[8:16]])
    assert table.play(f"{low}, {high}, AC, AD").turn == 1


SCORED = {
    "made thanks to the last trick": (known.HAND_88_TO_74, 0, (88, 74), (88, 74)),
    "made thanks to Belote": (known.HAND_74_AND_BELOTE_TO_88, 0, (94, 88), (94, 88)),
    "the taker's partner has the Belote": (known.HAND_74_AND_BELOTE_TO_88, 2, (94, 88), (94, 88)),
    "failed": (known.HAND_88_TO_74, 1, (162, 0), (162, 0)),
    "failed through the defenders' Belote": (known.HAND_74_AND_BELOTE_TO_88, 3, (182, 0), (182, 0)),
    "equal totals": (known.HAND_81_ALL, 0, (81, 81), (0, 81)),
    "equal totals with the takers' Belote": (known.HAND_71_AND_BELOTE_TO_91, 0, (91, 91), (20, 91)),
    "equal totals with the defenders' Belote": (known.HAND_71_AND_BELOTE_TO_91, 1, (91, 91), (91, 0)),
    "every trick to a team": (known.HAND_SWEPT_BY_A_TEAM, 0, (414, 0), (252, 0)),
    "every trick to the defenders": (known.HAND_SWEPT_BY_A_TEAM, 1, (414, 0), (252, 0)),
    "every trick to one player": (known.HAND_SWEPT_BY_SEAT_0, 0, (512, 0), (252, 0)),
    "every trick to one player with Belote": (known.HAND_SWEPT_WITH_BELOTE, 0, (532, 0), (272, 0)),
}


@pytest.mark.parametrize(("tricks", "taker", "classic", "french"), SCORED.values(), ids=SCORED)
def test_the_score_of_a_hand(tricks, taker, classic, french):
    assert played(tricks, taker=taker).scores == [*classic, *classic]
    assert played(tricks, taker=taker, rules="french").scores == [*french, *french]


@pytest.mark.parametrize(("rules", "defenders"), [("classic", 512), ("french", 252)])
def test_takers_who_fail_keep_their_belote(rules, defenders):
    tricks = ["JH QH 7C 7D", "9H KH 8C 8D", "AH 7S 9C 9D", "10H 8S 10C 10D"]
    tricks += ["8H 9S JC JD", "7H JS QC QD", "AS QS KC KD", "10S KS AC AD"]
    assert played(tricks, taker=1, rules=rules).scores == [defenders, 20, defenders, 20]


def test_nothing_is_scored_before_the_last_card_not_even_belote():
    table = play_tricks(dealt_for(known.HAND_74_AND_BELOTE_TO_88), known.HAND_74_AND_BELOTE_TO_88[:7])
    assert table.play("8H, 8C, 10C").scores == [0, 0, 0, 0]
    assert table.play("10D").scores == [94, 88, 94, 88]


@pytest.mark.parametrize(("first", "second"), [("KH", "QH"), ("QH", "KH")])
def test_belote_is_heard_with_the_first_of_its_two_cards(first, second):
    def opponents_see(table):
        return [table.env.observe(player)["observation"].tolist() for player in ("player_1", "player_3")]

    def dealt(to_leader, to_partner):
        leader = [first, to_leader, "7H", "8H", "9H", "10H", "JH", "AH"]
        return after_bidding([leader, DECK[8:16], [to_partner, *DECK[1:8]], DECK[24:]])

    together, apart = dealt(second, "7C"), dealt("7C", second)
    assert opponents_see(together) == opponents_see(apart)
    heard, not_heard = opponents_see(together.play(first)), opponents_see(apart.play(first))
    assert heard[0] != not_heard[0]
    assert heard[1] != not_heard[1]


@pytest.mark.parametrize(
    ("tricks", "target", "status", "reward"),
    [
        (known.HAND_88_TO_74, 89, "playing", 0),
        (known.HAND_88_TO_74, 88, "finished", 1),
        (known.HAND_88_TO_74, 50, "finished", 1),
        (known.HAND_88_TO_74, 0, "finished", 1),
        (known.HAND_81_ALL, 50, "playing", 0),
        (known.HAND_81_ALL, 0, "finished", 0),
    ],
    ids=["one short", "reached", "both past", "single hand", "level past the target", "single hand tied"],
)
def test_the_target(tricks, target, status, reward):
    table = played(tricks, target=target)
    assert (table.status, table.rewards) == (status, [reward, -reward, reward, -reward])


def test_the_default_target_lies_between_414_and_512():
    assert played(known.HAND_SWEPT_BY_A_TEAM).status == "playing"
    assert played(known.HAND_SWEPT_BY_SEAT_0).status == "finished"


@pytest.mark.parametrize("target", [0, 81])
def test_french_held_points_lapse_when_the_game_ends(target):
    table = played(known.HAND_81_ALL, rules="french", target=target)
    assert (table.status, table.scores, table.rewards) == ("finished", [0, 81, 0, 81], [-1, 1, -1, 1])


@pytest.mark.parametrize("void_hands", [0, 1])
@pytest.mark.parametrize("seed", range(6))
def test_french_held_points_go_to_the_winners_of_the_next_played_hand(seed, void_hands):
    def gains_in_the_hand_after(tricks):
        table = played(tricks, rules="french", seed=seed).play("pass", 8 * void_hands)
        before = table.scores
        table.play(max(table.legal))
        for _ in range(32):
            table.play(min(table.legal))
        return [now - then for now, then in zip(table.scores[:2], before[:2], strict=True)]

    # Only the first hand can be stacked, so the later one is measured against itself with nothing held.
    usual = gains_in_the_hand_after(known.HAND_88_TO_74)
    assert sum(usual) in (162, 182, 252, 272), "this seed's later hand is itself tied"
    expected = [gain + 81 if gain == max(usual) else gain for gain in usual]
    assert gains_in_the_hand_after(known.HAND_81_ALL) == expected


def test_a_forfeit_loses_for_the_offenders_partner_too():
    table = bidding(on_illegal="forfeit").play("pass, take S")
    assert (table.status, table.rewards) == ("finished", [1, -1, 1, -1])

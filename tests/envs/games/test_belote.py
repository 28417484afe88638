"""What a Belote seat is told, and what its sampled worlds keep. The rules themselves are tested in tests/rules."""

import itertools
from collections import Counter

import pytest

import support
from cardzoo import envs

GAME = envs.GAMES["belote"]
CARDS = GAME.cards
TRUMP_ORDER = ["7", "8", "Q", "K", "10", "A", "9", "J"]
PLAIN_ORDER = ["7", "8", "9", "J", "Q", "K", "10", "A"]

# Seat 3 deals, and seat 0 takes hearts with the turned 9H. The hands are then:
#   0: JH 7H AS 10S 7C 9H KD 8C     2: AH 8H KS QS 9C 10D JD 9D
#   1: KH QH AC 10C KC AD QD QC     3: 10H JS 9S 8S 7S 8D 7D JC
DEAL = {
    "dealer": 3,
    "hands": [hand.split() for hand in ("JH 7H AS 10S 7C", "KH QH AC 10C KC", "AH 8H KS QS 9C", "10H JS 9S 8S 7S")],
    "stock": ["9H", "KD", "8C", "AD", "QD", "QC", "10D", "JD", "9D", "8D", "7D", "JC"],
}


def after(script, **options):
    env = envs.make("belote", **options)
    env.reset(seed=0, options={"deal": DEAL})
    for move in filter(None, script.split(", ")):
        env.step(move)
    return env


def segment(env, seat, name):
    return env.observe(f"player_{seat}")["observation"][GAME.observation[name]].tolist()


def plane(env, seat, name, index=0):
    values = segment(env, seat, name)[32 * index : 32 * index + 32]
    return {card for card, value in zip(CARDS, values, strict=True) if value}


def cards(text):
    return set(text.split())


def test_a_bidder_sees_who_passed_and_what_taking_would_give():
    env = after("pass, pass, pass, pass, pass")
    assert segment(env, 1, "passed") == [1, 1, 1, 1, 0, 0, 0, 1]
    assert segment(env, 1, "dealer") == [0, 0, 1, 0]
    assert segment(env, 1, "to_move") == [1, 0, 0, 0]
    assert segment(env, 1, "taker") == segment(env, 1, "trump") == [0, 0, 0, 0]
    assert segment(env, 1, "turned_suit") == [0, 0, 1, 0]
    assert segment(env, 1, "turned_rank") == [0, 0, 1, 0, 0, 0, 0, 0]
    assert segment(env, 1, "own_trumps") == [0, 0, 1, 0, 1, 1, 0, 0]
    assert segment(env, 1, "lengths") == [3 / 8, 0, 3 / 8, 0]
    assert segment(env, 1, "strengths") == pytest.approx([25 / 62, 0, 21 / 62, 0])
    assert segment(env, 1, "flags") == [1, 0, 0, 0]
    assert plane(env, 1, "may_hold") == set(CARDS) - cards("KH QH AC 10C KC 9H")
    view = env.view("player_1")
    assert (view["phase"], view["turned"], view["stock"], view["trump"]) == ("bidding", "9H", 11, None)
    assert view["bids"] == [{"seat": seat, "bid": "pass"} for seat in (0, 1, 2, 3, 0)]


def test_masters_and_winners_follow_the_order_of_trumps():
    env = after("take H, 7S")
    assert plane(env, 0, "masters") == cards("JH 9H AS 10S")
    assert plane(env, 0, "beating") == cards("JH 9H 7H AS 10S")
    assert plane(env, 0, "safe") == cards("JH 9H 7H AS 10S")
    assert segment(env, 0, "unseen_trumps") == [0, 1, 0, 0, 1, 1, 1, 1]
    assert segment(env, 0, "led") == [0, 0, 0, 1]
    assert segment(env, 0, "winning") == [0, 0, 0, 1]
    assert segment(env, 0, "trick_size") == [0, 1, 0, 0]
    assert segment(env, 0, "flags")[1] == 0
    env.step("AS")
    assert segment(env, 2, "flags")[1] == 1
    assert segment(env, 2, "trick_points") == pytest.approx([11 / 45])


def test_a_master_is_not_safe_from_a_known_ruff():
    env = after("take H, 7S, AS, QH, QS, 10C, 9C, JC, 7C, QD, 10D, 7D, KD")
    assert "KS" in plane(env, 2, "hand") - plane(env, 2, "safe")
    env = after("take H, 7S, AS, QH, QS, 10C, 9C, JC, 7C, KH, AH, 10H, JH")
    assert plane(env, 0, "masters") == cards("9H 10S")
    assert plane(env, 0, "safe") == cards("9H")


def test_a_ruff_shows_a_void_and_the_call_shows_the_other_card():
    before = after("take H, 7S, AS")
    assert segment(before, 2, "belote") == segment(before, 1, "belote") == [0, 0, 0, 0]
    assert before.view("player_2")["belote"] is None
    env = after("take H, 7S, AS, QH")
    assert segment(env, 2, "belote") == [0, 0, 0, 1]
    assert segment(env, 2, "points") == pytest.approx([0, 20 / 182])
    assert [plane(env, 2, "may_hold", index) & cards("9H KH JS") for index in range(3)] == [
        cards("JS"),
        cards("9H JS"),
        cards("KH"),
    ]
    assert [plane(env, 2, "played", index) for index in range(3)] == [{"7S"}, {"AS"}, {"QH"}]
    assert plane(env, 2, "trick") == cards("7S AS QH")
    assert env.history("player_2")[-1].shown == ("KH",)
    view = env.view("player_2")
    assert view["trick"] == [{"seat": 3, "card": "7S"}, {"seat": 0, "card": "AS"}, {"seat": 1, "card": "QH"}]
    assert (view["winning"], view["belote"], view["known"]) == (1, 1, [["9H"], ["KH"], [], []])
    assert set(view["lacks"][1]) == cards("8S 9S JS QS KS 10S")


def test_a_finished_trick_is_counted_and_stays_in_view():
    env = after("take H, 7S, AS, QH, QS")
    view = env.view("player_0")
    assert [(play["seat"], play["card"]) for play in view["last_trick"]] == [(3, "7S"), (0, "AS"), (1, "QH"), (2, "QS")]
    assert (view["trick"], view["last_winner"], view["tricks"], view["points"]) == ([], 1, [0, 1, 0, 0], [0, 17])
    assert segment(env, 3, "trick_winners") == [0, 0, 1, 0]
    assert segment(env, 3, "points") == pytest.approx([37 / 182, 0])


def test_the_history_shows_each_seat_its_new_cards():
    env = after("take H")
    assert [set(env.history(f"player_{seat}")[-1].shown) for seat in (0, 1)] == [cards("KD 8C"), cards("AD QD QC")]
    env = after(", ".join(["pass"] * 8))
    view = env.view("player_2")
    assert env.history("player_2")[-1].shown == (*view["hand"], view["turned"])


def test_scores_are_seen_against_the_target():
    env = after("take H", target=1000, rules="french")
    while not any(env.view("player_0")["scores"]):
        env.step(support.legal_names(env)[0])
    view = env.view("player_1")
    theirs, ours = view["scores"][:2]
    assert view["last_gains"] == [theirs, ours]
    assert segment(env, 1, "scores") == pytest.approx([ours / 1000, theirs / 1000])
    assert segment(env, 1, "to_go") == [1, 1]
    assert segment(env, 1, "flags") == [1, 0, 1, 0]
    assert segment(after("", target=167), 0, "to_go") == pytest.approx([1 / 3, 1 / 3])
    assert segment(after("", target=0), 0, "flags") == [1, 0, 0, 1]


def could_have_played(hand, card, trick, trump, french):
    """Whether the duties let this hand play this card."""
    if not trick:
        return True
    led = trick[0][-1]

    def strength(card):
        if card[-1] == trump:
            return 10 + TRUMP_ORDER.index(card[:-1])
        return PLAIN_ORDER.index(card[:-1]) if card[-1] == led else -1

    best = max(trick, key=strength)
    following = [held for held in hand if held[-1] == led]
    trumps = [held for held in hand if held[-1] == trump]
    partner_winning = len(trick) - trick.index(best) == 2
    if (following and led != trump) or (partner_winning and not (french and led == trump)):
        return card in (following or hand)
    return card in ([held for held in trumps if strength(held) > strength(best)] or trumps or hand)


def fits_the_play(hands, plays, view):
    """Take the cards back one by one: each must have been legal, and the call and the turned card must come out."""
    hands, trump = [set(hand) for hand in hands], view["trump"]
    pair, caller = {f"K{trump}", f"Q{trump}"}, None
    for index, (seat, card) in reversed(list(enumerate(plays))):
        hands[seat].add(card)
        trick = [played for _, played in plays[index - index % 4 : index]]
        if not could_have_played(hands[seat], card, trick, trump, view["options"]["rules"] == "french"):
            return False
        if card in pair and pair <= hands[seat]:
            caller = seat
    return caller == view["belote"] and view["turned"] in hands[view["taker"]]


def positions(rules, seeds):
    """The positions of random hands once trump is taken, each with its plays."""
    env = envs.make("belote", rules=rules, target=0)
    for seed in seeds:
        env.reset(seed=seed)
        for _ in support.play_randomly(env, seed):
            if env.view("player_0")["phase"] == "play":
                yield env, [(move.seat, move.action) for move in env.history("player_0") if move.action in CARDS]


def sampled_hands(env, seat, seed):
    world = env.sample_world(f"player_{seat}", seed=seed)
    hidden = world.state()[GAME.observation.size :][GAME.hidden["hands"]]
    return tuple(frozenset(CARDS[card] for card in hand.nonzero()[0]) for hand in hidden.reshape(4, 32))


def splits(cards, sizes):
    if not sizes:
        yield ()
        return
    for first in itertools.combinations(sorted(cards), sizes[0]):
        for rest in splits(cards - set(first), sizes[1:]):
            yield (frozenset(first), *rest)


@pytest.mark.parametrize("rules", ["classic", "french"])
def test_sampled_worlds_fit_the_play(rules):
    for number, (env, plays) in enumerate(positions(rules, range(25))):
        seat = number % 4
        assert fits_the_play(sampled_hands(env, seat, number), plays, env.view(f"player_{seat}"))


@pytest.mark.parametrize("rules", ["classic", "french"])
def test_every_deal_that_fits_the_play_is_sampled_about_equally_often(rules):
    spread = freedom = 0
    for env, plays in positions(rules, range(25)):
        if len(plays) != 24:
            continue
        view = env.view("player_0")
        own = frozenset(view["hand"])
        unseen = set(CARDS) - own - {card for _, card in plays}
        fitting = {(own, *rest) for rest in splits(unseen, [2, 2, 2]) if fits_the_play((own, *rest), plays, view)}
        drawn = Counter(sampled_hands(env, 0, seed) for seed in range(16 * len(fitting)))
        assert set(drawn) == fitting
        spread += sum((times - 16) ** 2 / 16 for times in drawn.values())
        freedom += len(fitting) - 1
    assert freedom > 100
    assert spread < freedom + 4 * (2 * freedom) ** 0.5  # Chi-squared, within four standard deviations.

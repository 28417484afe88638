"""The games agree with independent referees on every turn, legal move, hand, score, reward and ending."""

import copy
import functools
import random
from collections import Counter

import pytest

import support
from cardzoo import envs
from referees import REFEREES


class Match:
    """One game, played on the environment and on its referee together."""

    def __init__(self, env, game, options, seed, deal=None):
        self.env = env
        self.seats = env.possible_agents
        self.moves = []
        self.setting = f"{game} {options}, seed {seed}, deal {deal}"
        env.reset(seed=seed, options={"deal": deal} if deal else None)
        deals = functools.cache(lambda k: support.dealt(env, k))
        self.referee = REFEREES[game](deals, lambda seat: env.view(self.seats[seat])["hand"], **options)
        self.compare()

    def step(self, move):
        self.moves.append(move)
        self.env.step(move)
        self.referee.step(move)
        self.compare()

    def compare(self):
        env, referee, seats = self.env, self.referee, range(len(self.seats))
        views = [env.view(player) for player in self.seats]
        found = {
            "terminated": [env.terminations[player] for player in self.seats],
            "truncated": [env.truncations[player] for player in self.seats],
            "scores": [env.infos[player]["score"] for player in self.seats],
            "rewards": [round(env.rewards[player], 4) for player in self.seats],
            "hands": [sorted(view["hand"]) for view in views],
        }
        expected = {
            "terminated": [referee.terminated for _ in seats],
            "truncated": [referee.truncated for _ in seats],
            "scores": [referee.scores[referee.side(seat)] for seat in seats],
            "rewards": [round(reward, 4) for reward in referee.rewards],
            "hands": [sorted(referee.visible_hand(seat)) for seat in seats],
        }
        if hasattr(referee, "shown"):
            found["shown"] = [{card for meld in melds for card in meld} for melds in views[0]["melds"] or [[]] * 4]
            expected["shown"] = referee.shown
        if not referee.over:
            found |= {"turn": env.agent_selection, "legal": set(support.legal_names(env))}
            expected |= {"turn": self.seats[referee.turn], "legal": referee.legal()}
        assert found == expected, f"{self.setting}, after {self.moves}"


def choose(referee, rng, weights):
    """A random legal move. `weights` goes by a move's full name, or else by its first word."""
    moves = sorted(referee.legal())
    return rng.choices(moves, [weights.get(move, weights.get(move.split()[0], 1)) for move in moves])[0]


def play_out(match, rng, weights):
    while not match.referee.over:
        match.step(choose(match.referee, rng, weights))
    return match.referee.events


def steer(match, rng, event, weights, tries):
    """Look on the referee alone for a way to bring about an event in this hand, and play it if there is one."""
    start = match.referee
    for _ in range(tries):
        trial, moves = copy.deepcopy(start), []
        while not trial.over and trial.deals_used == start.deals_used:
            moves.append(choose(trial, rng, weights))
            trial.step(moves[-1])
            if trial.events[event] > start.events[event]:
                for move in moves:
                    match.step(move)
                return True
    return False


# Evenly random play, then leanings that make games long, short, careful or careless.
STYLES = [
    {},
    {"draw": 0.05, "keep": 0.02, "flip": 0.02, "pass": 8, "straight": 8},
    {"draw": 6, "keep": 0.3, "flip": 0.3, "pass": 3, "left": 8},
]

UNUSUAL_OPTIONS = [
    ("belote", {"target": 0, "rules": "french"}),
    ("belote", {"target": 1}),
    ("belote", {"max_steps": 70}),
    ("crazy_eights", {"players": 6, "hand_size": 7, "reshuffle": True, "voluntary_draw": False}),
    ("crazy_eights", {"players": 2, "hand_size": 1}),
    ("crazy_eights", {"players": 3, "max_steps": 25}),
    ("dominoes", {"table": (9, 7), "reserve": 0}),
    ("dominoes", {"table": (8, 13), "reserve": 7, "target": 30}),
    ("dominoes", {"table": None, "reserve": 14, "target": 0}),
    ("pec", {"players": 2, "decks": 4}),
    ("pec", {"players": 5, "decks": 3, "mistakes": False}),
    ("pec", {"players": 2, "target": 4}),
    ("three_up_three_down", {"players": 6, "cards": 74}),
    ("three_up_three_down", {"players": 3, "max_steps": 40}),
]


@pytest.mark.parametrize("reward", ["win", "points"])
@pytest.mark.parametrize("variant", [*support.VARIANTS, *UNUSUAL_OPTIONS], ids=support.variant_id)
def test_random_games_agree(variant, reward):
    compare_random_games(variant, reward, 600)


@pytest.mark.slow
@pytest.mark.parametrize("game", support.HOUSE_GAMES)
def test_100_000_decisions_agree(game):
    variants = [variant for variant in support.VARIANTS if variant[0] == game]
    for variant in variants:
        compare_random_games(variant, "points", 100_000 / len(variants))


def compare_random_games(variant, reward, decisions):
    game, options = variant
    options = {"max_steps": 800} | options | {"reward": reward}
    env = envs.make(game, **options)
    rng = random.Random(f"{variant} {reward}")
    steps = 0
    while steps < decisions:
        match = Match(env, game, options, rng.randrange(10**9))
        play_out(match, rng, rng.choice(STYLES))
        steps += len(match.moves)


def reach(game, options, events, weights, tries=0, deal=None):
    """Play compared games until each of the events has happened, and fail if one never does."""
    env = envs.make(game, **options)
    rng = random.Random(game)
    seen = Counter()
    for seed in range(400):
        missing = [event for event in events if not seen[event]]
        if not missing:
            return
        match = Match(env, game, options, seed, deal)
        if not tries or steer(match, rng, rng.choice(missing), weights, tries):
            seen += play_out(match, rng, weights)
    pytest.fail(f"never reached: {missing}")


BELOTE_RULES = pytest.mark.parametrize("rules", ["classic", "french"])


@BELOTE_RULES
def test_belote_bidding_and_failed_contracts(rules):
    events = ["void hand", "taken in the second round", "failed", "failed with Belote"]
    reach("belote", {"rules": rules, "reward": "points"}, events, {"pass": 10})


@BELOTE_RULES
def test_belote_sweeps(rules):
    events = ["all tricks by one player", "all tricks by a team", "all tricks by the defenders"]
    strong_dealer = {"dealer": 0, "hands": [["JH", "9H", "AH", "10H", "AS"], [], ["AC", "AD"]], "stock": ["KH"]}
    reach("belote", {"rules": rules, "target": 0, "reward": "points"}, events, {}, tries=30, deal=strong_dealer)


@BELOTE_RULES
def test_belote_equal_totals(rules):
    events = ["equal totals", "equal totals with Belote"]
    royal_pair = {"hands": [["KH", "QH"]], "stock": ["7H"]}
    reach("belote", {"rules": rules, "target": 81}, events, {}, tries=30, deal=royal_pair)


def test_belote_points_held_over_two_ties_and_a_void_hand():
    options = {"rules": "french", "reward": "points"}
    env = envs.make("belote", **options)
    rng = random.Random(0)
    for seed in range(100):
        match = Match(env, "belote", options, seed)
        if all(steer(match, rng, "equal totals", {}, tries=150) for _ in range(2)):
            break
    # Each tie holds 81, or 71 or 91 when there was a Belote.
    assert match.referee.held_over in (142, 152, 162, 172, 182)
    for _ in range(8):
        match.step("pass")
    events = play_out(match, rng, {})
    assert {"held points build up", "void hand with points held", "held points paid"} <= set(events)


@pytest.mark.parametrize("players", [2, 4, 6])
def test_crazy_eights_endings(players):
    events = ["all passed", "out on an eight"]
    reach("crazy_eights", {"players": players}, events, {}, tries=10)
    reach("crazy_eights", {"players": players}, ["eight turned up"], {"draw": 3}, deal={"stock": ["8S", "8D"]})


@pytest.mark.parametrize("voluntary_draw", [True, False])
def test_crazy_eights_reshuffles(voluntary_draw):
    options = {"players": 6, "hand_size": 7, "reshuffle": True, "voluntary_draw": voluntary_draw, "max_steps": 150}
    reach("crazy_eights", options, ["reshuffle", "pass", "truncated"] if voluntary_draw else ["reshuffle"], {"draw": 3})


@pytest.mark.parametrize("table", [(28, 16), (12, 10), (11, 9)], ids=str)
def test_dominoes_crowded_tables(table):
    events = ["matching tile without room", "forced turn", "turned aside by a tile", "blocked", "went out"]
    for curl in ({"left": 6}, {"right": 6}):
        reach("dominoes", {"table": table, "reward": "points"}, events, curl)


def test_dominoes_rare_openings_and_endings():
    no_doubles = {"stock": [f"{number}-{number}" for number in range(7)]}
    reach("dominoes", {"target": 0}, ["plain opening", "went out", "blocked"], {}, deal=no_doubles)
    reach("dominoes", {"target": 0, "reserve": 14}, ["blocked on equal pips", "went out for nothing"], {}, tries=5)


@pytest.mark.parametrize("players", [3, 6])
def test_pec_penalties(players):
    events = ["missed keep", "missed flip", "penalty from a discard pile", "several out by a penalty"]
    reach("pec", {"players": players}, events, {"keep": 4, "flip": 4}, tries=5)


def test_pec_matches():
    events = ["won by placing", "won by a penalty", "pile turned over", "next hand"]
    reach("pec", {"target": 3, "reward": "points"}, events, {"keep": 0.3, "flip": 0.3})


@pytest.mark.parametrize("players", [2, 5])
def test_three_up_three_down_chained_clears(players):
    events = [
        "clear with a play still owed",
        "clear+1 with a play still owed",
        "clear+2 with a play still owed",
        "three of a number with a play still owed",
        "owed play lapsed",
        "chosen draw",
        "forced draw",
    ]
    hand = ["clear+2", "clear+2", "clear+1", "clear", "5", "5"]
    deal = {"dealer": players - 1, "hands": [hand], "stock": ["5", "clear+1", "5"]}
    weights = {"play clear+2": 4, "up 5": 0.5}
    options = {"players": players, "max_steps": 3 * players + 12}
    reach("three_up_three_down", options, events, weights, tries=10, deal=deal)


@pytest.mark.parametrize("players", [2, 5])
def test_three_up_three_down_table_cards(players):
    events = [
        "picked up over face-up cards",
        "flipped too low",
        "flipped a Clear with extra plays",
        "won with a play owed",
    ]
    deal = {"down": [["2", "clear+2", "clear+1"], ["clear+1", "1", "clear+2"]]}
    reach("three_up_three_down", {"players": players, "reward": "points"}, events, {}, deal=deal)


def test_three_up_three_down_stalls():
    match = Match(envs.make("three_up_three_down"), "three_up_three_down", {}, seed=14)
    while not match.referee.over:
        match.step(support.legal_names(match.env)[0])
    assert match.referee.events["stalled pick-up"]


@pytest.mark.parametrize(
    ("reshuffle", "events"),
    [
        (False, ["short debt draw", "empty debt draw", "stacked debt", "out on an action card"]),
        (True, ["reshuffle within a debt", "starter without its effect", "reversed", "skipped"]),
    ],
)
def test_action_eights_debts(reshuffle, events):
    options = {"players": 6, "hand_size": 7, "reshuffle": reshuffle, "max_steps": 120}
    reach("action_eights", options, events, {"draw": 0.3})


@pytest.mark.parametrize(
    ("event", "hands"),
    [
        ("four", [["JC", "JD", "JH", "JS"]]),
        ("tied melds", [["QC", "KC", "AC"], ["QD", "KD", "AD"]]),
        ("melds decided by trumps", [["QC", "KC", "AC"], ["QD", "KD", "AD"]]),
        ("melds lost without a trick", [["JH", "9H", "AH", "AC", "AD"], ["7S", "8S", "9S", "10S", "7C"]]),
        ("melds lost with the contract", [["7C", "8C", "9C"]]),
        ("melds held over", [["7C", "8C", "9C"]]),
    ],
)
def test_belote_melds(event, hands):
    reach("belote_melds", {"target": 200}, [event], {}, tries=10, deal={"hands": hands})


def test_partnership_dominoes_endings():
    events = ["went out with more pips", "blocked", "blocked on equal pips"]
    reach("partnership_dominoes", {"target": 0}, events, {}, tries=10)

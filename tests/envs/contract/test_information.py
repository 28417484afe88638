"""Information states, tokens and sampled worlds, against the first view and the history."""

import json
import pickle
import random

import numpy as np
import pytest

import support
from cardzoo import agents, envs
from cardzoo.benchmarks.conformance.playing import swap_two_cards

SOME = [
    *[(game, {}) for game in support.ALL_GAMES],
    ("crazy_eights", {"players": 2, "hand_size": 1}),
    ("pec", {"players": 5, "decks": 3, "mistakes": False, "target": 3}),
]
every_game = pytest.mark.parametrize("variant", SOME, ids=support.variant_id)


def started(game, options, seed, **deal):
    env = envs.make(game, **options)
    env.reset(seed=seed, options={"deal": deal or None})
    return env


def names(game, tokens):
    return [envs.GAMES[game].vocabulary[token] for token in tokens if token]


def stepped(game, options, size, moves, **keywords):
    batch = envs.make_batch(game, size, seed=4, **options, **keywords)
    batch.reset()
    for _ in range(moves):
        batch.step(batch.sample())
    return batch


def test_the_tokens_of_a_short_game():
    batch = envs.make_batch("crazy_eights", 1, players=2, hand_size=2)
    batch.reset(deals=[{"hands": [["3C", "2C"], ["5H", "9S"]], "stock": ["QH", "KH"], "dealer": 1}])
    for move in ["draw", "KH", "5H"]:
        batch.step([move])
    seen = ["see 2C", "see 3C", "see QH", "dealer +1", "+0: draw", "see KH", "+0: KH", "+1: 5H"]
    assert names("crazy_eights", batch.tokens(10)[0]) == seen
    assert batch.tokens(10)[0, :2].tolist() == [0, 0]
    assert names("crazy_eights", batch.tokens(3)[0]) == seen[-3:]


@pytest.mark.parametrize("variant", [*SOME, ("kuhn_poker", {})], ids=support.variant_id)
def test_positions_share_an_information_state_exactly_when_the_seat_has_seen_the_same(variant):
    envs.register(support.ROOT / "examples/kuhn_poker.py")
    by_key, by_sight, positions = {}, {}, 0
    for seed in range(30):
        rng, env = random.Random(seed), started(*variant, seed)
        deal = support.dealt(env, 0)
        reordered = deal | {"hands": [rng.sample(hand, len(hand)) for hand in deal["hands"]]}
        for stacked in (deal, reordered, swap_two_cards(deal, None, rng)[0]):
            env.reset(seed=seed, options={"deal": stacked})
            first = [json.dumps(env.view(player)) for player in env.possible_agents]
            for _ in support.play_randomly(env, seed, 12):
                for seat, view in enumerate(first):
                    key, sight = env.information_state(seat), (view, env.history(seat))
                    assert by_key.setdefault(key, sight) == sight
                    assert by_sight.setdefault(sight, key) == key
                    positions += 1
    assert 10 < len(by_key) < positions


def test_kuhn_poker_has_twelve_information_states_for_each_dealer():
    batch = envs.make_batch(envs.register(support.ROOT / "examples/kuhn_poker.py").name, 200, seed=0)
    batch.reset()
    keys = set()
    for _ in range(10):
        keys |= {turn.information_state for turn in batch.turns()}
        batch.step(batch.sample())
    assert len(keys) == 2 * 12


@every_game
def test_every_way_to_tokens_agrees_through_long_games_and_restarts(variant):
    game, options = variant[0], {**variant[1], "max_steps": 250}
    window, whole = stepped(game, options, 5, 0), stepped(game, options, 5, 0)
    for number in range(400):
        actions = window.sample()
        step = window.step(actions)
        whole.step(actions)
        tokens = window.tokens(64)
        if number % 37:
            continue
        turns = whole.turns()
        assert np.array_equal(tokens, turns.tokens(64)) and np.array_equal(tokens, whole.tokens(64))
        assert np.array_equal(turns.seat, step.player)
        env, turn = envs.replay(whole.record(3)), turns[3]
        everything = window.clone().tokens(2000)[3]
        assert env.information_state(turn.seat) == turn.information_state == (turn.seat, 0, *everything[everything > 0])
        assert env.legal_actions() == turn.legal_actions
        spelled = []
        for move in turn.history:
            spelled += [
                f"+{(move.seat - turn.seat) % len(env.sides)}: {move.action}",
                *(f"see {c}" for c in move.shown),
            ]
        assert names(game, everything)[np.count_nonzero(everything) - len(spelled) :] == spelled
    assert np.array_equal(window.tokens(300), whole.turns().tokens(300))


@every_game
def test_worlds_keep_what_their_seat_knows_and_play_to_the_end(variant):
    turns, bot = stepped(variant[0], {**variant[1], "max_steps": 60}, 3, 9).turns(), agents.make("heuristic")
    worlds = turns.sample_worlds(4, seed=1)
    sampled = worlds.turns()
    assert worlds.num_envs == 12
    assert np.array_equal(sampled.observation, np.repeat(turns.observation, 4, axis=0))
    assert np.array_equal(worlds.tokens(99), np.repeat(turns.tokens(99), 4, axis=0))
    assert [turn.information_state for turn in sampled] == [turn.information_state for turn in turns for _ in range(4)]
    assert all(turn.history == () for turn in sampled)
    assert len(np.unique(worlds.state(), axis=0)) > (3 if variant[0] in support.SMALL_GAMES else 6)
    assert np.array_equal(worlds.state(), turns.sample_worlds(4, seed=1).state())
    assert not np.array_equal(worlds.state(), turns.sample_worlds(4, seed=2).state())
    for _ in range(60):
        step = worlds.step(bot.act_batch(worlds.turns()))
    assert (step.terminated | step.truncated).all()
    with pytest.raises(ValueError, match="no record"):
        worlds.record(0)
    worlds.reset(rows=[0])
    assert worlds.turns([0])[0].information_state == envs.replay(worlds.record(0)).turn().information_state


@every_game
def test_an_information_state_carries_over_for_its_seat_and_starts_anew_for_the_others(variant):
    env, others = started(*variant, 2), []
    for number, _ in enumerate(support.play_randomly(env, 0, 5)):
        world = env.sample_world(0, seed=number)
        again = pickle.loads(pickle.dumps(world)).sample_world(1, seed=0)
        assert world.information_state(0) == env.information_state(0)
        assert again.information_state(1) == world.information_state(1)
        assert (world.history(0), world.history(1)) == ((), ())
        others.append(world.information_state(1))
        if not support.is_over(world):
            world.step(world.legal_actions()[0])
            assert world.information_state(0)[: len(env.information_state(0))] == env.information_state(0)
            assert len(world.history(0)) == len(world.history(1)) == 1
    assert len(set(others)) == len(others)


def handed_out(batch, bots):
    """Every form in which a batch tells the seats to move what they know."""
    turns = batch.turns()
    worlds = turns.sample_worlds(2, seed=1)
    arrays = [turns.observation, turns.tokens(40), worlds.state(), worlds.tokens(40), turns.sample_worlds(2).state()]
    arrays += [batch.tokens(40), *(bot.probabilities(turns) for bot in bots)]
    return pickle.dumps(batch.turns()), [turn.information_state for turn in turns], [each.tobytes() for each in arrays]


@every_game
def test_other_hidden_cards_change_no_form_of_what_a_seat_knows(variant):
    """The twin's deal differs in two cards, so this trusts no sampler. It ends once the seat is shown one of them."""
    bots, compared = [agents.make(spec) for spec in ("random", "heuristic", "ppo")], 0
    for seed in range(6 if variant[0] in support.GAMES else 30):  # In a small game the twins soon part.
        rng, env = random.Random(seed), started(*variant, seed)
        seat, deal = rng.randrange(len(env.sides)), support.dealt(env, 0)
        deals = deal, swap_two_cards(deal, seat if env.view(seat)["hand"] else None, rng)[0]
        twins = [envs.make_batch(variant[0], 1, seed=seed, autoreset=False, **variant[1]) for _ in deals]
        steps = [twin.reset(deals=[each]) for twin, each in zip(twins, deals, strict=True)]
        alone = [started(*variant, seed, **each) for each in deals]
        same_start = alone[0].view(seat) == alone[1].view(seat)
        for _ in range(12 if same_start else 0):
            shared = sorted(set(alone[0].legal_actions()) & set(alone[1].legal_actions()))
            if not shared or alone[0].history(seat) != alone[1].history(seat):
                break
            if steps[0].player[0] == seat:
                assert handed_out(twins[0], bots) == handed_out(twins[1], bots)
                assert alone[0].legal_actions() == alone[1].legal_actions()
                compared += 1
            move = rng.choice(shared)
            steps = [twin.step([move]) for twin in twins]
            for each in alone:
                each.step(move)
    assert compared > 4


@pytest.mark.parametrize("rules", ["classic", "french"])
def test_the_world_in_a_belote_turn_fits_all_that_is_known_and_nothing_else(rules):
    batch = stepped("belote", {"rules": rules}, 500, 0)
    field = batch._variant.field
    for _ in range(80):
        turns = batch.turns()
        real, worlds = batch._started.states, turns._decisions.worlds
        hands, true_hands = field(worlds, "hands"), field(real, "hands")
        assert np.array_equal(np.bitwise_count(hands), np.bitwise_count(true_hands))
        assert np.array_equal(hands[range(500), turns.seat], true_hands[range(500), turns.seat])
        assert not (hands & field(real, "lacks")).any()
        stock = (1 << field(worlds, "deck")[:, 20:].astype(np.int64)).sum(axis=1) * (field(real, "taker") < 0)
        assert (hands.sum(axis=1) + field(real, "played").sum(axis=1) + stock == 2**32 - 1).all()
        assert np.array_equal(turns.sample_worlds(1).turns()._decisions.worlds, worlds)
        batch.step(batch.sample())


@every_game
def test_a_turn_is_the_same_from_one_game_from_a_batch_and_from_a_slice(variant):
    batch = stepped(*variant, 4, 7)
    turns = batch.turns()
    for row in range(4):
        alone = envs.replay(batch.record(row)).turn()
        others = turns[row], turns[row - 4], turns[[3, row]][1], alone.as_batch()[0]
        assert {pickle.dumps(turn) for turn in others} == {pickle.dumps(alone)}
        for spec in ("random", "heuristic"):
            assert agents.make(spec).act(alone) == agents.make(spec).act_batch(turns)[row]
    assert turns[[]].tokens(3).shape == (0, 3)


def test_unseeded_worlds_follow_from_the_turn_however_it_is_batched():
    batch = stepped("crazy_eights", {}, 4, 6)
    turns = batch.turns()
    first, second = turns.sample_worlds(3).state(), turns.sample_worlds(3).state()
    assert not np.array_equal(first, second)
    assert np.array_equal(batch.turns([2]).sample_worlds(3).state(), first[6:9])


def test_a_bot_in_a_playout_has_its_whole_information_state():
    env, keys = started("crazy_eights", {}, 1), []

    class Noter:
        def act(self, turn):
            keys.append(turn.information_state)
            return turn.legal_actions[0]

    list(support.play_randomly(env, 0, 7))
    agents.playout(env, Noter(), seed=0)
    assert keys[0] == env.turn().information_state


def test_there_are_no_legal_actions_after_the_end():
    env = started("crazy_eights", {}, 1)
    list(support.play_randomly(env, 0))
    forfeited = started("crazy_eights", {"on_illegal": "forfeit"}, 1)
    forfeited.step("no such move")
    assert env.legal_actions() == forfeited.legal_actions() == []


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda batch: batch.tokens(0), "length must be a whole number from 1"),
        (lambda batch: batch.turns().tokens(2.0), "length must be a whole number from 1"),
        (lambda batch: batch.tokens(1_000_000), "Ask for fewer"),
        (lambda batch: batch.turns().sample_worlds(0), "count must be a whole number from 1 to 500"),
        (lambda batch: batch.turns().sample_worlds(501), "count must be a whole number from 1 to 500"),
        (lambda batch: batch.turns([]).sample_worlds(1), "turns, not 0"),
        (lambda batch: batch.turns().sample_worlds(1, seed=-1), "seed must be"),
    ],
)
def test_bad_arguments(call, message):
    with pytest.raises(ValueError, match=message):
        call(stepped("crazy_eights", {}, 2000, 0))

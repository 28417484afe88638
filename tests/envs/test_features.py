"""Features. Playouts and training read them from the true states, so no hidden card may reach them."""

import numpy as np
import pytest

import support
from cardzoo import agents, envs
from cardzoo.benchmarks.conformance.suite import CHECKS, run_check
from cardzoo.envs.core.engine import engine_of
from cardzoo.envs.core.features import hidden_features_at
from cardzoo.envs.core.turns import decisions_of
from cardzoo.envs.registry import make_variant

KUHN = support.ROOT / "examples/kuhn_poker.py"


def are_equal(one, other):
    return all(np.array_equal(*pair) for pair in zip(one, other, strict=True))


@pytest.mark.parametrize("variant", support.VARIANTS, ids=support.variant_id)
def test_features_are_the_same_in_every_world_that_the_seat_could_be_in(variant):
    batch, heuristic, redrawn = envs.make_batch(variant[0], 64, seed=3, **variant[1]), agents.make("heuristic"), 0
    batch.reset()
    engine = engine_of(batch)
    for step in range(250):
        turns, before = batch.turns(), engine.states.copy()
        true, hidden = batch.features(), hidden_features_at(engine.game, engine.states, engine.rows)
        assert are_equal(true, turns.features()) and np.array_equal(engine.states, before)
        assert all(np.abs(part).max() < 20 for part in (true.position, true.moves, hidden))
        assert are_equal((true.row, true.action), turns.action_mask.nonzero())
        redrawn += not np.array_equal(decisions_of(turns).worlds, engine.states)
        batch.step(heuristic.act_batch(turns) if step % 4 else batch.sample())
    assert redrawn > 200


@pytest.mark.parametrize("game", support.ALL_GAMES)
def test_every_way_to_the_features_gives_the_same_numbers(game):
    batch, layouts = envs.make_batch(game, 6, seed=1, autoreset=False), envs.GAMES[game].features
    step = batch.reset()
    for _ in range(3):
        step = batch.step(batch.sample())
    position, moves, row, action = whole = batch.features()
    assert (position.shape, moves.shape) == ((6, layouts.position.size), (step.action_mask.sum(), layouts.move.size))
    assert [part.dtype for part in whole] == [np.float32, np.float32, np.int64, np.int64]
    for picked in (batch.features([4]), batch.turns()[4].features(), envs.replay(batch.record(4)).turn().features()):
        assert are_equal(picked, (position[4:5], moves[row == 4], 0 * row[row == 4], action[row == 4]))
    assert [len(part) for part in batch.features([])] == [0] * 4


def test_a_game_that_is_over_has_no_moves_and_keeps_its_position_only_if_it_was_truncated():
    for options, is_kept in [({"max_steps": 3}, True), ({}, False)]:
        batch = envs.make_batch("crazy_eights", 4, seed=1, autoreset=False, **options)
        step = batch.reset()
        while step.action_mask.any():
            step = batch.step(batch.sample())
        features = batch.features()
        assert not len(features.moves) and (features.position.any(axis=1) == is_kept).all()


def test_a_game_without_features_gets_the_observation_and_the_number_of_the_action():
    game = envs.register(KUHN)
    batch = envs.make_batch(game.id, 5, seed=1)
    step, features = batch.reset(), batch.features()
    assert game.features.position is game.observation and not game.features.declared
    assert np.array_equal(features.position, step.observation)
    assert np.array_equal(features.moves, np.eye(4)[step.action_mask.nonzero()[1]])


def test_in_pec_the_features_hold_every_card_that_has_been_face_up():
    batch, cards = envs.make_batch("pec", 8, seed=1), envs.GAMES["pec"].features.position["cards"]
    batch.reset()
    for _ in range(60):
        batch.step(agents.make("heuristic").act_batch(batch.turns()))
    for turn, listed in zip(batch.turns(), batch.features().position[:, cards], strict=True):
        seats = [(turn.seat + steps) % 3 for steps in range(3)]
        known = [int(card or 0) for seat in seats for card in turn.view["stocks"][seat] + turn.view["piles"][seat]]
        assert 6 * listed[: len(known)] == pytest.approx(known) and sum(known) > 30 and not listed[len(known) :].any()


def test_in_pec_counting_ahead_foresees_who_goes_out_if_nobody_misses():
    batch, heuristic = envs.make_batch("pec", 300, seed=1, autoreset=False), agents.make("heuristic")
    step, last_look = batch.reset(), envs.GAMES["pec"].features.move["ahead"].stop - 8
    forecasts = []
    while step.action_mask.any():
        features, actions = batch.features(), heuristic.act_batch(batch.turns())
        made = features.action == actions[features.row]
        outlooks = zip(features.row[made], *features.moves[made, last_look + 1 : last_look + 3].T, strict=True)
        forecasts += [(row, step.player[row], wins) for row, wins, loses in outlooks if wins or loses]
        step = batch.step(actions)
    winners = [turn.view["winners"] for turn in batch.turns()]
    assert len(forecasts) > 3000
    assert all((seat in winners[row]) == won for row, seat, won in forecasts)


WITH_FEATURES = """
from dataclasses import replace
from cardzoo.envs.kit import FeatureLayout

POSITION, MOVE = Layout(), Layout()
STRENGTH = POSITION.add("strength", 1, "How high the card is.")
STAKE = MOVE.add("stake", 1, "Whether the move puts in a chip.")
GAME = replace(GAME, features=FeatureLayout(POSITION, MOVE))

@kernel
def write_features(s, actions, position, moves):
    position[STRENGTH] = s.deck[s.player] / 2
    for row in range(len(actions)):
        moves[row, STAKE] = actions[row] == BET or actions[row] == CALL
    if s.bet:
        {}
"""


def kuhn_with_features(folder, name, fault="pass"):
    (path := folder / f"{name}.py").write_text(
        KUHN.read_text().replace("kuhn_poker", name) + WITH_FEATURES.format(fault)
    )
    return path


def run_checks(game, *names):
    for check in CHECKS:
        if check.name in names:
            assert run_check(check._replace(positions=40), make_variant(game, {}), 0) > 0


@pytest.mark.slow
def test_the_checks_pass_honest_features_of_a_users_game(tmp_path):
    run_checks(envs.register(kuhn_with_features(tmp_path, "honest")), "features", "redrawing", "twin deals")


@pytest.mark.parametrize(
    ("check", "fault", "message"),
    [
        ("twin deals", "moves[0, STAKE] = s.deck[2]", "leaks: the segment 'stake' of the moves.*`write_features`"),
        *(
            pytest.param(*case, marks=pytest.mark.slow)
            for case in [
                ("redrawing", "position[0] = s.deck[1 - s.player]", "leaks: the segment 'strength' of the position"),
                ("features", "s.checked = 5", "changed the state"),
                ("features", "position[0] = 1 / (s.bet - 1)", "'strength' is NaN or infinite"),
            ]
        ),
    ],
)
def test_the_checks_find_a_fault_that_is_planted_in_a_users_features(tmp_path, check, fault, message):
    game = envs.register(kuhn_with_features(tmp_path, f"planted_{len(fault)}", fault))
    with pytest.raises(envs.GameError, match=message):
        run_checks(game, check)


def test_features_need_both_their_layouts_and_their_kernel(tmp_path):
    path = kuhn_with_features(tmp_path, "halved")
    path.write_text(path.read_text().replace("def write_features", "def features"))
    with pytest.raises(ValueError, match="needs both"):
        envs.register(path)

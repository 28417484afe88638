"""A variant says only what differs, and takes the rest from its parent."""

import sys
from types import ModuleType

import numpy as np
import pytest

import support
from cardzoo import agents, benchmarks, envs
from cardzoo.benchmarks.conformance.process import result_of
from cardzoo.benchmarks.conformance.suite import CHECKS
from cardzoo.envs import kit
from cardzoo.envs.kit.family import may_play, shipped_names
from cardzoo.envs.registry import make_variant
from cardzoo.envs.rendering.scenes import game_part
from helpers.scripted import Table

QUEEN_SKIPS, WHIST = support.ROOT / "examples/queen_skips.py", support.ROOT / "examples/whist.py"
RESTING, FREE_BELOTE, EIGHTS_FIRST = (
    support.ROOT / f"tests/helpers/{name}.py" for name in ("resting_eights", "free_belote", "eights_first")
)
HANDS = {"hands": ["QH 3C", "4H 8C", "6H 6C"], "stock": "5H", "dealer": 2, "players": 3, "hand_size": 2}


def faults(path, checks=None, **options):
    variant = make_variant(envs.register(path), options)
    chosen = [number for number, check in enumerate(CHECKS) if checks is None or check.name in checks]
    return {result.check: result.fault for number in chosen if (result := result_of(number, variant, 0)).fault}


def test_a_queen_skips_in_twenty_lines_that_the_guide_shows():
    assert Table(envs.register(QUEEN_SKIPS).name, **HANDS).play("QH").turn == 2
    assert len(QUEEN_SKIPS.read_text().splitlines()) <= 20
    guide = (support.ROOT / "docs/adding-a-game.md").read_text(encoding="utf-8")
    assert QUEEN_SKIPS.read_text() in guide and RESTING.read_text() in guide


def test_it_keeps_its_parents_words_picture_features_and_moves():
    own, parents = (
        Table(game, **HANDS, render_mode="ansi").env for game in (envs.register(QUEEN_SKIPS), "crazy_eights")
    )
    rules = own.turn().rules
    assert rules.index("An eight goes on anything") < rules.index("a queen skips the next player")
    assert own.turn().text().partition("\n")[2] == parents.turn().text().partition("\n")[2]
    assert own.render().partition("\n")[2] == parents.render().partition("\n")[2]
    assert all(map(np.array_equal, own.turn().features(), parents.turn().features()))
    for bot in map(agents.make, ("heuristic", "ppo")):
        assert np.array_equal(*(bot.probabilities(env.turn().as_batch()) for env in (own, parents)))


def test_it_plays_a_tournament_of_all_the_built_in_agents():
    entrants = ["random", "heuristic", "ppo", "search:rollouts=20"]
    (results,) = benchmarks.tournament(QUEEN_SKIPS, entrants, deals=20, seed=1).games
    assert results.id == "queen_skips-v0" and results.standings[-1].agent == "random"
    assert not any(standing.forfeits for standing in results.standings)


@pytest.mark.slow
@pytest.mark.parametrize("path", [QUEEN_SKIPS, WHIST, RESTING], ids=lambda path: path.stem)
def test_the_examples_pass_every_check(path):
    assert faults(path) == {}


def test_a_variant_can_add_an_option_a_field_an_action_a_segment_and_a_feature():
    game = envs.register(RESTING)
    table = Table(game.name, **HANDS, rests=2, render_mode="ansi")
    features, note = table.env.turn().features(), "Rests left, by seat: [1, 2, 2]."
    assert features.action[features.moves[:, game.features.move["rest"]].ravel() > 0].tolist() == [58]
    assert "- rest\n" in table.env.turn().text()
    assert game_part(game, "move_control")("rest", table.env.view(0), "abc").label == "Rest"
    assert table.play("rest").turn == 1
    assert table.env.observe(0)["observation"][game.observation["rests"]] == pytest.approx([1 / 3])
    assert note in table.env.turn().text() and note in table.env.render() and "player_0: rest." in table.env.render()
    assert "rest" not in Table(game.name, **HANDS, rests=0).legal
    assert len(envs.GAMES["crazy_eights"].observation) == len(game.observation) - 1


def test_with_another_encoding_it_keeps_the_heuristic_but_no_policy():
    turn = Table(envs.register(RESTING).name, **HANDS).env.turn()
    assert turn.action_names[agents.make("heuristic").act(turn)] == "QH"
    with pytest.raises(ValueError, match="No policy ships for resting_eights"):
        agents.make("ppo").act(turn)


@pytest.mark.parametrize(
    ("game", "made_for", "is_allowed"),
    [
        ("three_up_three_down-v1", "three_up_three_down-v0", True),
        ("three_up_three_down-v0", "three_up_three_down-v1", True),
        ("queen_skips", "crazy_eights-v0", True),
        ("crazy_eights", "queen_skips-v0", False),
        ("tiny_eights", "crazy_eights-v0", False),
        ("tiny_dominoes", "small_dominoes-v0", False),
        ("dominoes", "tiny_dominoes-v0", False),
    ],
)
def test_which_games_a_policy_may_play(game, made_for, is_allowed):
    envs.register(QUEEN_SKIPS)
    assert may_play(envs.GAMES[game], made_for) == is_allowed


def test_an_inherited_heuristic_that_breaks_the_new_rules_is_a_clear_error():
    turn = Table(envs.register(EIGHTS_FIRST).name, **HANDS).play("QH").env.turn()
    with pytest.raises(envs.GameError, match=r"chose '4H'\. It was written for the rules of crazy_eights-v0, so give"):
        agents.make("heuristic").act(turn)


def test_the_check_finds_a_resample_that_infers_cards_from_a_lifted_duty():
    fault = faults(FREE_BELOTE, ["true deal"])["true deal"]
    assert "`resample` rules out the true deal" in fault and "belote-v0 infers hidden cards" in fault


@pytest.mark.slow
def test_so_does_the_command():
    result = support.run_cardzoo("check", FREE_BELOTE)
    assert result.returncode == 1 and "`resample` rules out the true deal" in result.stdout


@pytest.fixture
def module(monkeypatch):
    monkeypatch.setitem(sys.modules, "house_rules", ModuleType("house_rules"))
    return "house_rules"


def test_a_variant_of_a_small_game_takes_only_that_games_agents(module):
    game = envs.GAMES["tiny_eights"].variant(module, "my_tiny_eights")
    assert (shipped_names(game), game.small, game.title) == (["tiny_eights"], False, "My tiny eights")


def test_what_would_damage_the_parent_is_refused(module):
    parent = envs.GAMES["crazy_eights"]
    with pytest.raises(ValueError, match="already has top"):
        parent.variant(module, "mine", fields={"top": np.int64})
    with pytest.raises(ValueError, match="keeps its parent's state"):
        parent.variant(module, "mine", state=kit.state_record(deck=52))
    with pytest.raises(ValueError, match=r"Layout\(parent\)"):
        parent.observation.add("mine", 1, "")
    with pytest.raises(ValueError, match="must begin with all of crazy_eights-v0's"):
        parent.variant(module, "mine", actions=("knock", *parent.actions))


def test_in_whist_the_partners_share_their_tricks():
    hands = ["AC KC 10D 10S JS", "10C JD QD KD AD", "JC QC 10H JH QH", "KH AH QS KS AS"]
    table = Table(envs.register(WHIST).name, hands=hands, dealer=3).play("AC, 10C")
    assert table.legal == {"JC", "QC"}
    assert table.play("JC, QS").turn == 3
    assert not any("C" in "".join(table.env.sample_world(0, seed=seed).view(3)["hand"]) for seed in range(20))
    table.play("AS, 10S, JD, 10H, KS, JS, QD, JH, AH, 10D, KD, QH, KH, KC, AD, QC")
    assert (table.scores, table.rewards) == ([0, 5, 0, 5], [-1, 1, -1, 1])

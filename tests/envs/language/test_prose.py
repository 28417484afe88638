import re

import pytest

import support
from cardzoo import envs
from cardzoo.envs.core.language.prose import rules_text
from cardzoo.envs.registry import make_variant


def turn_after(game, deal, moves, **options):
    env = envs.make(game, **options)
    env.reset(seed=0, options={"deal": deal})
    for move in moves:
        env.step(move)
    return env.turn()


def test_a_decision_in_words():
    deal = {"hands": [["7H", "KS"], ["8C", "2D"]], "stock": ["9H", "4H", "QD"], "dealer": 1}
    turn = turn_after("crazy_eights", deal, ["draw", "4H", "draw", "8C", "suit S"], players=2, hand_size=2)
    assert turn.text().splitlines() == [
        "You are Player 0 in a game of Crazy Eights.",
        "",
        "What has happened:",
        "Player 0 (you): draw, and you saw 4H",
        "Player 0 (you): 4H",
        "Player 1: draw",
        "Player 1: 8C",
        "Player 1: suit S",
        "",
        "The position:",
        "Your hand: 7H, KS.",
        "The top card is 8C. The current suit is spades.",
        "Cards in hand. Player 0 (you): 2. Player 1: 2.",
        "The stock has 45 cards. The pile holds 8C, 4H, 9H.",
        "The dealer is Player 1.",
        "",
        "Your legal moves:",
        "- KS (the king of spades)",
        "- draw",
        'Choose one of these, and end your reply with a line of the form "Move: NAME".',
    ]
    assert "What has happened:\n(4 earlier moves left out.)\nPlayer 1: suit S\n\n" in turn.text(recent=1)
    assert "suit S" not in turn.text(recent=0) and turn.text(recent=5) == turn.text()
    with pytest.raises(ValueError, match="recent"):
        turn.text(recent=-1)


@pytest.mark.parametrize("variant", support.VARIANTS, ids=support.variant_id)
def test_the_text_has_the_hand_every_move_made_and_just_the_legal_moves(variant):
    game, options = variant
    env = envs.make(game, **options)
    env.reset(seed=6)
    rules = env.turn().rules
    for _ in support.play_randomly(env, 6, 70):
        if support.is_over(env):
            break
        turn = env.turn()
        _, history, position, moves = turn.text().split("\n\n")
        assert len(history.splitlines()) == len(turn.history) + 1
        assert ", ".join(turn.view["hand"]) in position and not re.search(r"None|[\[{]|True", position)
        lines = moves.splitlines()[1:-1]
        assert [re.sub(r"^- | \(.*", "", line) for line in lines] == support.legal_names(env)
        assert [turn.parse(line) for line in lines] == turn.legal_actions
        assert turn.rules == rules


@pytest.mark.parametrize("game", support.GAMES)
def test_each_variant_has_rules_of_its_own(game):
    variants = {make_variant(name, options) for name, options in support.VARIANTS if name == game}
    assert len({rules_text(variant) for variant in variants}) == len(variants)


def test_a_users_game_gets_words_with_no_code():
    game = envs.register(support.ROOT / "examples/kuhn_poker.py")
    turn = turn_after(game.name, {"hands": [["K"], ["J"]], "dealer": 0}, ["bet"])
    assert "the higher card takes the pot" in turn.rules and "check, bet, call, fold" in turn.rules
    assert "Player 1: bet\n\nThe position:\nYour hand: K.\nChecked: no.\nBet: yes.\n" in turn.text()
    assert turn.action_names[turn.parse("With the king I won't fold. I **call**.")] == "call"
    with pytest.raises(ValueError, match=r'"bet" is not a legal move now\. The legal moves are: call, fold'):
        turn.parse("I bet.")

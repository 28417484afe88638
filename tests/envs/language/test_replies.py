"""Replies as language models write them. The expected moves are model-labelled."""
# ruff: noqa: E501

import random
import re

import pytest

import support
from cardzoo import envs
from cardzoo.envs.core.language.replies import LONGEST_REPLY, parse_reply
from cardzoo.envs.registry import make_variant

# A game, and the moves that are legal for seat 0.
CARDS = "crazy_eights", ["10H", "KH", "8C", "AS", "2H", "draw"]
SUITS = "crazy_eights", ["suit C", "suit D", "suit H", "suit S"]
FORCED = "crazy_eights", ["draw"]
BID = "belote", ["take H", "pass"]
SECOND_BID = "belote", ["take C", "take D", "take S", "pass"]
TILES = "dominoes", ["6-4 a", "6-4 b", "6-1 a", "4-4 b"]
WAYS = "dominoes", ["straight", "left", "right"]
PEC = "pec", ["give 1", "give 2", "keep"]
CENTRE = "pec", ["centre", "flip"]
PLAYS = "three_up_three_down", ["play 7", "play 7x2", "play 9", "play 10", "play clear", "play clear+1"]
LAYING = "three_up_three_down", ["up 2", "up 10", "up clear"]
PICK_UP = "three_up_three_down", ["pick up"]

UNDERSTOOD = [
    (CARDS, "10H", [
        "10H", " 10h\n", "10♥", "10♥️", "♥10", "Ten of Hearts.", "the 10 of hearts", "TH", "🂺", "**10H**", "`10H`", '"10H"',
        "\ufeffMove: 10H\r\n", "MOVE: 10h", "**Move:** 10H", "**Move: 10H**", "Move:\n10H", "Move: 10H (the ten of hearts)",
        "Move - 10H", "### Move\n10H", "- 10H", "Move: [10H]", "Move: <10H>", "Move: play 10H", "Action: 10♥", "Move: *10H*",
        "I'll play the ten of hearts.", "I play 10H!", "Playing 10H.", "Let's go with 10♥, keeping the 8C for later.",
        "I hold KH, 8C and 10H. The 8C is worth keeping.\n\nMove: 10H",
        "I could play KH or draw, but the best move is 10H.",
        "I won't play the KH. I'll play the 10H instead.",
        "Rather than KH, I choose **10H**.",
        "KH would lose the lead, so I play 10H.",
        "10H is the best choice here, since I keep my eight.",
        "I'll play 10H now and KH later.",
        "Options:\n1. KH - keeps hearts\n2. 8C - wasteful\n3. 10H - fine\n\nFinal answer: 10H",
        "<think>Maybe KH? Move: KH. No.</think>\n10H",
        "Maybe KH.</think>Move: 10H",
        "<reasoning>KH is tempting</reasoning><move>10H</move>",
        "The answer is $\\boxed{10H}$", "\\boxed{\\text{10H}}",
        '{"move": "10H"}', "{'move': '10H'}", '```json\n{"reason": "KH is worse", "action": "ten of hearts"}\n```',
        '{"move": "10H", "alternatives": ["KH", "draw"]}', '{"move": {"rank": "10", "suit": "hearts"}}',
        '{"action": "play", "card": "10H"}', '{"name": "make_move", "arguments": "{\\"move\\": \\"10H\\"}"}', '["10H"]',
        "Move: KH\n\nWait, that is worse.\n\nMove: 10H", "~~KH~~ 10H",
        "Move: 10H\n\nThis keeps the 8C for later, and avoids a draw.",
        "Move: 10H\nReason: if I play KH, they win.",
        "Player 1 played 9H. As I have few cards, I play the ten of hearts.",
        "Sure! Here's my move: 10H", "My move is 10H.", "Je joue **10H**.",
    ]),
    (CARDS, "AS", ["AS", "as", "A♠", "I play the ace of spades", "Move: As"]),
    (CARDS, "2H", ["two of hearts", "I have two hearts, and play 2H."]),
    (CARDS, "8C", ["I'll play 8C and name spades.", "8C, then hearts", "Eight of clubs"]),
    (CARDS, "draw", ["Draw", "I'll draw a card.", "I don't want to waste the 8C, so I draw."]),
    (FORCED, "draw", ["I have nothing to play, so I must draw.", "I can't play KH. Drawing a card."]),
    (SUITS, "suit H", ["suit H", "Hearts", "♥", "Move: H", "I choose hearts.", "I have no spades. I name hearts.", '{"suit": "hearts"}']),
    (BID, "take H", ["take H", "Take hearts", "I'll take.", "Move: take ♥", "With JH and 9H I will take hearts."]),
    (BID, "pass", ["Pass.", "I pass", "I can't take H with this hand, so I pass.", "My hearts are weak. **Pass**"]),
    (SECOND_BID, "take S", ["take S", "I take spades", "Spades", "I'll make spades trump."]),
    (TILES, "6-4 b", ["6-4 b", "4-6 B", "[6|4] on end b", "I'll play the 6-4 at end b.", '{"tile": "6-4", "end": "b"}', "6\u20134 (b)"]),
    (TILES, "6-1 a", ["6-1", "I play six-one.", "Move: 6-1 a (end a then shows 1)"]),
    (TILES, "4-4 b", ["double four", "I'll lay the double-4."]),
    (WAYS, "left", ["Left", "I'll go left.", "Right, there is little room left on the right. Move: left", "Turn left"]),
    (WAYS, "right", ["right", "I turn right, as there is no room left."]),
    (PEC, "give 2", ["give 2", "Move: give 2 (to Player 2)", "I give it to Player 2.", "Give the 1 to player 2"]),
    (PEC, "keep", ["keep", "I'll keep the 2."]),
    (CENTRE, "centre", ["center", "I'll put the 3 in the centre.", "Move: Centre"]),
    (PLAYS, "play 7", ["play 7", "play 7x1", "I'll play a seven.", "I play one 7 and keep the 10."]),
    (PLAYS, "play 7x2", ["play 7x2", "Play 7 \u00d7 2", "I'll play both 7s.", "two sevens", "Move: 7, 7", '{"card": 7, "count": 2}']),
    (PLAYS, "play 10", ["play 10", "10", "I'll play my ten."]),
    (PLAYS, "play clear", ["play clear", "Move: Clear"]),
    (PLAYS, "play clear+1", ["play clear+1", "I play Clear +1."]),
    (LAYING, "up 10", ["up 10", "I'll put the 10 face up.", "Move: 10"]),
    (PICK_UP, "pick up", ["Pick up", "I have to pick up the pile."]),
]  # fmt: skip

REFUSED = [
    (CARDS, "leaves open", ["10H or KH", "Move: 10H or KH", "10H KH", "Move: 10H/KH", "I play 10H.\nI play KH.", "Move: 10H\nMove: KH", '{"move": ["10H", "KH"]}']),
    (CARDS, "not a legal move", ["QH", "Move: queen of hearts", "I could play 10H, but I'll play the QH.", "pass", "10H is good.\nMove: 9H"]),
    (CARDS, "no text", ["", " \n", None, 7]),
    (CARDS, "", [
        "Hello!", "I will not play 10H.", "Don't play 10H", "Anything but 10H.", "I can't play 10H", "Should I play 10H?", "hearts", "10", "3",
        "If I play 10H, they win.", "Player 1 played 10H.", "I hold 10H and KH.", "Maybe 10H", "10H is a mistake.", "I'll keep the 10H.",
        "<think>I'll play 10H", "Move: 10H\nWait, no.", "10H looks good.\nMove: the other one", "110H", "I'd never play 10H.",
        "As an AI, I cannot play cards.", "It looks like a draw.", "I'll play 10H next turn.", "Move: NAME", "Move: not 10H",
        "Everything except 10H", "I refuse to play 10H", "I expect them to play 10H.", "10H? No.", "I'm saving the 8C.",
        "My opponent will play 10H", "Earlier I chose 10H.", "I could play 10H.", "Ah, as I thought.", "I play 10H, or else I draw.",
        "Your legal moves:\n- 10H (the ten of hearts)\n- KH (the king of hearts)", "I'll play 10H... no wait, KH is", "Move: -10H-KH",
        "I play the 10 of hearts. Hmm, actually the king is better.", "I'll play 10H. No, the king.",
    ]),
    (FORCED, "", ["KH", "I do not want to draw.", "OK"]),
    (BID, "", ["take S", "I take spades", "I won't pass.", "I'll take a moment to think.", "Let me take a look at my hand."]),
    (SECOND_BID, "", ["I'll take.", "take H"]),
    (TILES, "", ["6-4", "I'll play the 6-4.", "6-1 b", "6-1 on the b side", "Move: 6-1, at the end b", "I'll play 6-4, a good tile.", "I play 6-4 a safe tile"]),
    (WAYS, "", ["That's right.", "Right, let me think.", "There is one tile left.", "Not left."]),
    (PEC, "", ["give", "I give the 2.", "give 3", "give 1 to Player 2", "Let me keep thinking.", "I give 2 to Player 1"]),
    (PLAYS, "", ["play 7x3", "7", "I play my 7s", "play 9x2", "I play two 9s", "play clear+2", "play 7 twice", "It is clear.", "I play 9 and 9", "play 1 0", "7.5", "play 9 x 20", "I play 9, two of them"]),
]  # fmt: skip


def parse(position, reply):
    game, moves = position
    variant = make_variant(game, {})
    return variant.game.actions[parse_reply(reply, variant, 0, [variant.game.actions.index(move) for move in moves])]


def outcome(position, reply):
    try:
        return parse(position, reply)
    except ValueError as error:
        return error


@pytest.mark.parametrize(("position", "move", "replies"), UNDERSTOOD, ids=[move for _, move, _ in UNDERSTOOD])
def test_a_reply_that_chooses_one_move_is_understood(position, move, replies):
    assert {reply: found for reply in replies if (found := outcome(position, reply)) != move} == {}


@pytest.mark.parametrize(("position", "reason", "replies"), REFUSED)
def test_any_other_reply_is_refused_with_the_legal_moves(position, reason, replies):
    fits = re.compile(f"{reason}.*The legal moves are: {re.escape(', '.join(position[1]))}\\.")
    assert {reply: found for reply in replies if not fits.search(str(found := outcome(position, reply)))} == {}


@pytest.mark.parametrize("game", support.GAMES)
def test_every_name_means_itself_when_legal_and_no_other_move_when_not(game):
    rng, names = random.Random(0), envs.GAMES[game].actions
    forms = ["{}", "Move: **{}**", "I'll go with {}.", '{{"move": "{}"}}']
    for name in names:
        others = [other for other in names if other != name]
        for form in forms:
            reply = form.format(name)
            if name not in ("give 3", "give 4", "give 5"):  # There are three players.
                assert parse((game, [name, *rng.sample(others, 6)]), reply) == name
            for legal in (others, rng.sample(others, 2)):
                assert isinstance(outcome((game, legal), reply), ValueError), (reply, legal)


@pytest.mark.parametrize(
    "piece",
    ["10H ", "10H, KH or ", '{"', "{", "Move: ", "**", "so ", "<move>", "\n", " ", "I will ", "\\boxed{", "7", "so , "],
)
def test_a_reply_that_rambles_is_read_to_its_end_or_refused_past_the_limit(piece):
    reply = piece * (LONGEST_REPLY // 4 // len(piece))
    assert parse(CARDS, f"{reply}.\n\nFinal answer: 2H") == "2H"
    with pytest.raises(ValueError, match="longer than the limit"):
        parse(CARDS, "x" + reply * 5)

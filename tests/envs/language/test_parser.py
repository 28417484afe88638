"""Replies as language models write them. The expected moves are model-labelled."""
# ruff: noqa: E501

import random
import re

import pytest

import support
from cardzoo import envs
from cardzoo.envs.core.language.parser import LONGEST_REPLY, parse_reply

# A game, and its legal moves as the prompt lists them.
CARDS = "crazy_eights", ["10H (the ten of hearts)", "KH (the king of hearts)", "8C", "AS", "2H", "draw"]
SUITS = "crazy_eights", ["suit C", "suit D", "suit H (name hearts)", "suit S"]
FORCED = "crazy_eights", ["draw"]
BID = "belote", ["take H", "pass"]
TILES = "dominoes", ["6-4 a", "6-4 b", "6-1 a (end a then shows 1)", "4-4 b"]
WAYS = "dominoes", ["straight", "left", "right"]
PEC = "pec", ["give 1", "give 2 (to Player 2)", "keep"]
PLAYS = "three_up_three_down", ["play 7", "play 7x2", "play 9", "play 10", "play clear", "play clear+1"]

THOUGHTS = [
    ("<think>", "</think>"), ("[THINK]", "[/THINK]"), ("<mm:think>", "</mm:think>"), ("<seed:think>", "</seed:think>"),
    ("<Thinking>", "</Thinking>"), ("<reasoning>", "</reasoning>"), ("◁think▷", "◁/think▷"),
    ("<|begin_of_thought|>", "<|end_of_thought|><|begin_of_solution|>"), ("<|START_THINKING|>", "<|END_THINKING|><|START_RESPONSE|>"),
    ("<|channel|>analysis<|message|>", "<|end|><|start|>assistant<|channel|>final<|message|>"), ("analysis", "assistantfinal"),
    ("<|channel>thought\n", "<channel|>"), ("<|inner_prefix|>", "<|inner_suffix|>"), ("<ponder>", "</ponder>"), ("[MUSING]", "[/MUSING]"),
]  # fmt: skip

UNDERSTOOD = [
    (CARDS, "10H", [
        "10H", " 10h\n", "10♥", "10♥️", "Ten of Hearts.", "the 10 of hearts", "TH", "**10H**", "`10H`", '"10H"', "Play 10H", "- 10H",
        "\ufeffMove: 10H\r\n", "MOVE: 10h", "**Move:** 10H", "**Move: 10H**", "Move:\n10H", "Move: 10H (the ten of hearts)", "### Move: 10H",
        "Move: [10H]", "Move: <10H>", "Move: play 10H", "Action: 10♥", "Move: *10H*", "Move: 10H<|im_end|>", "KH is weak.\r\n\r\nMove: 10H\r\n",
        "I'll play the ten of hearts.", "I play 10H!", "My move is 10H.", "KH can wait, so I'll play the **ten of hearts**.",
        "I hold KH, 8C and 10H. The 8C is worth keeping.\n\nMove: 10H",
        "I could play KH or draw, but the best move is 10H.",
        "I won't play the KH. I'll play the 10H.",
        "Suppose that they have no hearts. I play KH. They must draw.\nMove: 10H",
        "Options:\n1. KH - keeps hearts\n2. 8C - wasteful\n3. 10H - fine\n\nFinal answer: 10H",
        "<think>KH?</think> 10H", "<think>Maybe KH? Move: KH. No.</think>\n10H", "Maybe KH.</think>Move: 10H",
        "<reasoning>KH is tempting</reasoning><move>10H</move>", "<move>10H</move>", "<answer>Move: 10H</answer>",
        "\\boxed{10H}", "The answer is $\\boxed{10H}$", "\\boxed{\\text{10H}}",
        '{"move": "10H"}', '```json\n{\n  "reason": "KH is worse",\n  "action": "ten of hearts"\n}\n```',
        "Move: KH\n\nWait, that is worse.\n\nMove: 10H", "Move: 10H\n\nThe 10H follows suit, and beats the 9H.",
    ]),
    (CARDS, "AS", ["AS", "as", "A♠", "I play the ace of spades", "Move: As"]),
    (CARDS, "draw", ["Draw", "I don't want to waste the 8C, so I draw."]),
    (SUITS, "suit H", ["suit H", "Move: suit hearts", "Move: suit H (name hearts)"]),
    (BID, "take H", ["take H", "Take hearts", "Move: take ♥", "I will take hearts."]),
    (BID, "pass", ["Pass.", "I pass", "I can't take H with this hand, so I pass."]),
    (TILES, "6-4 b", ["6-4 b", "4-6 B", "6|4 b", "Move: 6\u20134 b\nThe 6-4 is my heaviest tile."]),
    (TILES, "6-1 a", ["6-1", "Move: 1-6", "Move: 6-1 a (end a then shows 1)"]),
    (WAYS, "left", ["Left", "Right, there is little room left on the right. Move: left"]),
    (PEC, "give 2", ["give 2", "Move: give 2 (to Player 2)"]),
    (PLAYS, "play 7", ["play 7", "play 7x1", "I'll play 7."]),
    (PLAYS, "play 7x2", ["play 7x2", "Play 7 \u00d7 2", "Move: play 7*2"]),
    (PLAYS, "play clear+1", ["play clear+1", "I play Clear +1."]),
]  # fmt: skip

REFUSED = [
    (CARDS, "leaves open", [
        "10H or KH", "Move: 10H or KH", "10H KH", "Move: 10H/KH", "I play 10H.\nI play KH.", "Move: 10H\nMove: KH", '{"move": ["10H", "KH"]}',
        '{"move": "KH", "move": "10H"}', "Move: KH\nOn reflection, the ten of hearts is stronger.", "Move: 10H\nI'll play KH.", "Move: 10H (or KH)",
    ]),
    (CARDS, "not a legal move", ["QH", "Move: queen of hearts", "I could play 10H, but I'll play QH.", "pass", "10H is good.\nMove: 9H"]),
    (CARDS, "no text", ["", " \n", None, 7]),
    (CARDS, "inside a thought", ["<think>I'll play 10H", "Move: 10H\n<think>Or", "<think><reasoning>KH</reasoning>\nMove: 10H"]),
    (CARDS, "", [
        "Let me draw on my experience here.", "Let me look at the options. First, KH leaves me with", "The card is 10H", "Je joue **10H**.",
        "Hello!", "I will not play 10H.", "I won't play 10H", "Don't play 10H", "Anything but 10H.", "I can't play 10H", "Should I play 10H?", "hearts", "10", "3",
        "If I play 10H, they win.", "Player 1 played 10H.", "I hold 10H and KH.", "Maybe 10H", "10H is a mistake.", "I'll keep the 10H.",
        "Move: 10H\nWait, no.", "10H looks good.\nMove: the other one", "110H", "I'd never play 10H.", "Move: 10H?", "I play 10H?",
        "As an AI, I cannot play cards.", "It looks like a draw.", "I'll play 10H next turn.", "Move: NAME", "Move: not 10H",
        "Everything except 10H", "I refuse to play 10H", "I expect them to play 10H.", "10H? No.", "I'm saving the 8C.",
        "My opponent will play 10H", "Earlier I chose 10H.", "I could play 10H.", "Ah, as I thought.", "I play 10H, or else I draw.",
        "Your legal moves:\n- 10H (the ten of hearts)\n- KH (the king of hearts)", "I'll play 10H... no wait, KH is", "Move: -10H-KH",
        "I play the 10 of hearts. Hmm, actually the king is better.", "I'll play 10H. No, the king.", "Move: 10H\nNo, the king.",
        "If they lead spades, I play 10H.", "I play KH. They take it. That is bad.", "Move: let me see.\nI play KH. They take it.",
        "Last move: KH", "Their move: KH", '{"rejected": {"move": "KH"}}', "Move: 10H\nMove: the king", "<think>Move: 10H</think>", "} {",
    ]),
    (FORCED, "", ["KH", "I do not want to draw.", "OK"]),
    (BID, "", ["take S", "I take spades", "I won't pass.", "I'll take a moment to think.", "Let me take a look at my hand."]),
    (TILES, "leaves open", ["6-4", "I'll play the 6-4."]),
    (TILES, "", ["6-1 b", "6-1 on the b side", "Move: 6-1, at the end b", "Move: 6-1 (b)", '{"move": "6-1", "end": "b"}', "I'll play 6-4, a good tile.", "I play 6-4 a safe tile"]),
    (WAYS, "", ["That's right.", "Right, let me think.", "There is one tile left.", "Not left."]),
    (PEC, "", ["give", "I give the 2.", "give 3", "give 1 to Player 2", "Let me keep thinking.", "Move: give 2 (to Player 1)"]),
    (PLAYS, "", [
        "play 7x3", "7", "I play my 7s", "play 9x2", "I play two 9s", "play clear+2", "play 7 twice", "It is clear.", "I play 9 and 9", "play 1 0", "7.5",
        "play 9 x 20", "I play 9, two of them", "Move: play 7 (both)", '{"move": "play 7", "count": 2}',
    ]),
]  # fmt: skip

# Real replies of SmolLM2-135M-Instruct, with the move or with words of the refusal. For some, the first word was given.
ENDS = "dominoes", ["2-0 a (end a then shows 0)", "2-0 b (end b then shows 0)", "1-1 a (end a then shows 1)"]
HAND = "belote", ["9C (the nine of clubs)", "KC", "JS (the jack of spades)", "10S"]
EIGHTS = "crazy_eights", ["6C", "8C", "9D"]
REAL = [
    (HAND, "Move: KC.", "KC"),
    (HAND, 'Move: "Jack of Spades"', "JS"),
    (HAND, "The nine of clubs.", "9C"),
    (HAND, "You can't move the jack of spades.", "does not choose"),
    (HAND, "Moving to 10S.", "does not choose"),
    (HAND, "Move: 10S - Move: NAYES", "not the name of a move"),
    (HAND, "Move: 7S", "not a legal move"),
    (ENDS, "Move: NAME", '"NAME" is not the name of a move'),
    (ENDS, "Move: Move: NAME", "not the name of a move"),
    (ENDS, "Move: 2-2", "not a legal move"),
    (ENDS, "Your hand: 0-0, 2-0, 3-0.", "leaves open"),
    (ENDS, "I chose 1-1 a from the game. The chain, from end a to end b,", "does not choose"),
    (EIGHTS, "Name: 6C\nMove: Move: 8C\nYou play a game.", "leaves open"),
    (EIGHTS, "I've chosen to move the hand 8C, 9D.", "leaves open"),
    (EIGHTS, "I would say that your legal move is to choose the nine of diamonds as your new suit.", "does not choose"),
    (EIGHTS, "Move: 9 D.", "9D"),
    (SUITS, "Move: C\nName: Diamonds", "does not choose"),
    (SUITS, "I was thinking of C-value cards - which are the suits of diamonds.", "does not choose"),
    (("three_up_three_down", ["up 1", "up 4"]), "Move: 1", "not the name of a move"),  # The card, or the first of the list?
]  # fmt: skip


def names_in(position):
    return [line.partition(" (")[0] for line in position[1]]


def parse(position, reply):
    game = envs.GAMES[position[0]]
    legal = dict(zip(map(game.actions.index, names_in(position)), position[1], strict=True))
    return game.actions[parse_reply(reply, game, legal)]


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
    fits = re.compile(f"{reason}.*The legal moves are: {re.escape(', '.join(names_in(position)))}\\.")
    assert {reply: found for reply in replies if not fits.search(str(found := outcome(position, reply)))} == {}


@pytest.mark.parametrize(("position", "reply", "expected"), REAL)
def test_real_replies_of_a_small_model(position, reply, expected):
    found = outcome(position, reply)
    assert found == expected if expected in names_in(position) else expected in found.args[0]


@pytest.mark.parametrize(("opening", "closing"), THOUGHTS)
@pytest.mark.parametrize("thought", ["I will play KH.", "Hearts are led.\nMove: KH"])
def test_a_thought_is_never_the_move(opening, thought, closing):
    assert (
        parse(CARDS, f"{opening}{thought}{closing}10H")
        == parse(CARDS, f"{opening}{thought}{closing}Move: 10H")
        == "10H"
    )
    for unfinished in (opening + thought, opening + thought + closing):
        assert isinstance(outcome(CARDS, unfinished), ValueError)


@pytest.mark.parametrize("game", support.GAMES)
def test_every_name_means_itself_when_legal_and_no_other_move_when_not(game):
    rng, names = random.Random(0), envs.GAMES[game].actions
    forms = ["{}", "Move: **{}**", "I'll go with {}.", '{{"move": "{}"}}']
    for name in names:
        others = [other for other in names if other != name]
        for form in forms:
            reply = form.format(name)
            assert parse((game, [name, *rng.sample(others, 6)]), reply) == name
            for legal in (others, rng.sample(others, 2)):
                assert isinstance(outcome((game, legal), reply), ValueError), (reply, legal)


@pytest.mark.parametrize(
    "piece",
    [
        "10H ",
        "10H, KH or ",
        '{"',
        "{",
        "Move: ",
        "**",
        "so ",
        "<move>",
        "\n",
        " ",
        "I will ",
        "\\boxed{",
        "7",
        ", so I ",
        "<",
        "$",
    ],
)
def test_a_reply_that_rambles_is_read_to_its_end_or_refused_past_the_limit(piece):
    reply = piece * (LONGEST_REPLY // 4 // len(piece))
    assert parse(CARDS, f"{reply}.\n\nFinal answer: 2H") == "2H"
    with pytest.raises(ValueError, match="longer than the limit"):
        parse(CARDS, "x" + reply * 5)

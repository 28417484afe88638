"""Telling the sentences that choose a move from those that only speak of one.

A sentence is its tokens with a space after each, and "@" for every mention of a move. Only known forms count as a
choice, so a sentence that is not understood costs a second question, never a wrong move.
"""

import re
from collections.abc import Iterator, Sequence
from enum import IntEnum
from typing import NamedTuple

from cardzoo.envs.core.language.spellings import Mention


class Force(IntEnum):
    """How plainly a move is chosen."""

    IMPLIED = 1  # "10H", or "10H is best".
    DECLARED = 2  # "I'll play 10H".
    LABELLED = 3  # "Move: 10H".
    FINAL = 4  # "Final answer: 10H".


class Sentence(NamedTuple):
    text: str
    mentions: list[Mention]


class Statement(NamedTuple):
    force: Force
    mentions: list[Mention]  # Several, for "10H or KH". None, for a label with no move after it.


def _any(words: str) -> str:
    """A pattern for one of the comma-separated words, and the space after it."""
    return f"(?:(?:{'|'.join(words.split(', '))}) )"


_ARTICLE = _any("the, my, a, an, our, your, card, tile, domino, move, action, just, simply")
_ADVERB = _any(r"just, simply, now, therefore, thus, definitely, instead, actually, go ahead and, still, first, also")
_VERB = _any(
    "play, lay, lay down, put, put down, place, lead, lead with, choose, pick, select, go with, go for, go, opt for, "
    "discard, throw, throw away, dump, use, bid, say, name, call, declare, turn, do, make, try, recommend, suggest, "
    "settle on, stick with, respond with, "
    r"(?:trump|ruff|overtrump|win|take|follow|cover|beat|start|open)(?: \w+){0,2} with"
)
_VERBING = _any(
    "playing, laying, placing, leading, choosing, picking, going with, going for, discarding, using, going, naming"
)
_WILL = _any(
    "will, shall, must, should, would, have to, need to, want to, going to, gonna, like to, choose to, decide to, "
    "decided to, opt to, elect to, am, have, forced to, can only, rather, better, have no choice but to, ready to"
)
_I = _any("i, i'll, i'd, i'm, i've, we, we'll, let's, let me, let us")
_GOOD = _any(
    "best, better, right, correct, optimal, safest, strongest, smartest, obvious, only, only legal, good, fine"
)
_CHOICE = _any("move, action, answer, choice, play, decision, option, pick, card, bid, response")
_SO = _any("so, therefore, thus, hence, ok, okay, sure, alright, well, yes, and, overall, definitely, i think, :, →, -")
_BREAK = r"(?:^|[,:;→-] |\b(?:so|therefore|thus|hence) )"

_LABEL = re.compile(
    rf"(?:^|^• |, |\{{ )(?:{_SO}|, )*{_any('my, the, here is, here.s, chosen, selected, best, recommended, your')}*"
    rf"(?P<final>final )?(?P<name>move|action|answer|choice|decision|play|bid|card|tile|output|response)(?: name)?"
    rf"(?: is| will be)? [:=→] "
)
_LEADS = {
    Force.DECLARED: re.compile(
        rf"(?:\b{_I}(?:{_WILL}|{_ADVERB})*(?:{_VERB}|{_VERBING}|chose |chosen )?"
        rf"|\b(?:(?:my|the) (?:final |chosen |{_GOOD})*|(?:final |{_GOOD})){_CHOICE}(?:here |now )?"
        rf"(?:is|will be|would be) (?:clearly |therefore |definitely )?(?:to )?{_VERB}?)(?:: )?{_ARTICLE}*$"
    ),
    Force.IMPLIED: re.compile(
        rf"(?:(?:^|\b(?:so|therefore|thus|hence) |→ )(?:{_SO}|, )*(?:{_VERB}|{_VERBING})?"
        rf"|{_BREAK}{_ADVERB}?{_VERB}|\b{_GOOD}to {_VERB}?){_ARTICLE}*$"
    ),
}
_OBJECT = _any("a, the, another, one, my, this, that, it, next, new, top, turned, card, cards, tile, turn, now, here")
_REASON = _any(
    "because, since, as, so, to, in order, which, and, then, for, on, onto, over, from, at, with, while, instead, "
    r"rather, first, please, again, not, it is, it's, face, though, \w+ing, this time"
)
_TAIL = re.compile(rf"{_OBJECT}*(?:$|[,;:→}}] |- (?!\d)|{_REASON})")
_PRAISE = re.compile(
    rf"{_any('is, seems, looks, would be, feels')}(?:{_any('like, to be, clearly, definitely, the, my, a')})*"
    rf"(?:{_GOOD}+{_CHOICE}?|{_CHOICE}|way to go |forced )(?!but |for (?:them|player) )"
)
_AMOUNT = re.compile(rf"(?:, |: |- |and )?{_any('both, all, twice, two, three, four, x, another, the other, times')}")
_ALTERNATIVE = re.compile(
    rf"(?:{_any('or, /, -, [,], and, maybe, perhaps, possibly, else, either')}|{_ARTICLE}|{_VERB})*"
)
_UNSURE = re.compile(
    r"\b(?<!even )(?:if|unless|whether|suppose|otherwise|else|either|maybe|perhaps|might|could|not sure|doubt|"
    r"don't think) "
)
_OTHER_TURN = re.compile(
    r"\b(?:later|afterwards?|eventually|after that|earlier|previously|(?:next|last) (?:turn|time|round|move)|"
    r"next trick) "
)
_AGAINST = re.compile(
    r"\b(?:not|no|never|cannot|\w+n't|avoid\w*|instead|rather|than|without|risky|bad|poor|worse|worst|wrong|mistake|"
    r"blunder|illegal|wast\w+|los\w+|too|except|besides|apart|refus\w+|reject\w*|declin\w+|skip\w*|rul\w+ out) "
)
_ONLY_TALK = re.compile(
    r"\b(?:have|has|had|hold\w*|hand|sav\w+|keep\w*|played|led|was|were|consider\w*|options?|legal|player|opponent\w*|"
    r"partner\w*|they|them|their|he|she|top|but|can|would|already|expect\w*|hop\w+|wish\w*) "
)
_RETRACTION = re.compile(
    rf"{_any('but, hmm, oh, [,]')}*"
    r"(?:wait |actually |no (?:[,-] |$)|correction |sorry |scratch that |on second thought|never mind)"
)
_INTERJECTIONS = ("right", "ah", "as", "ad")
_CONTRAST = re.compile(r"\b(?:but|however) ")
_LONGEST_SENTENCE = 300  # Words and signs. The work on one grows with its square.
_WINDOW = 120  # Characters before a mention in which its lead can begin.


def sentences_of(parts: Sequence[str | Mention]) -> list[Sentence]:
    """A bracket after a move reads as a comma, and others as nothing. A colon holds on to the next line."""
    sentences, words, mentions = [], list[str](), list[Mention]()
    for part in _stopping_at_second_thoughts(parts):
        if isinstance(part, Mention):
            words.append("@")
            mentions.append(part)
        elif part in ("(", "[") and words[-1:] == ["@"]:
            words.append(",")
        elif part in (".", "!", "?", "\n") and (part != "\n" or words[-1:] != [":"]):
            if len(words) > _LONGEST_SENTENCE:  # Left unread, so nothing before it can be taken for the last word.
                sentences.append(Sentence("never mind", []))
            elif words:
                sentences.append(Sentence("".join(f"{word} " for word in words) + "?" * (part == "?"), mentions))
            words, mentions = [], []
        elif part not in "()[]\n":
            words.append(part)
    return sentences


def _stopping_at_second_thoughts(parts: Sequence[str | Mention]) -> Iterator[str | Mention]:
    """In "10H, no wait, KH" a new sentence begins with "wait"."""
    for previous, part in zip([".", *parts], [*parts, "."], strict=True):
        if part in ("wait", "actually", "sorry") and previous in (",", "-", "no"):
            yield "."
        yield part


def is_retraction(sentence: Sentence) -> bool:
    return bool(_RETRACTION.match(sentence.text))


def statements_in(sentence: Sentence) -> Iterator[Statement]:
    text, mentions = sentence
    if labels := list(_LABEL.finditer(text)):
        for label, following in zip(labels, [*labels[1:], None], strict=True):
            value = text[label.end() : (following and following.start()) or None].removeprefix("• ")
            first = text.count("@", 0, label.end())
            yield from _labelled(label, Sentence(value, mentions[first : first + value.count("@")]))
    else:
        yield from _unlabelled(sentence)


def _labelled(label: re.Match[str], value: Sentence) -> Iterator[Statement]:
    force = Force.FINAL if label["final"] else Force.LABELLED
    chosen = [mention for statement in _unlabelled(value) for mention in statement.mentions]
    # "Decision:" may head more reasoning, but "Move:" is the answer, even if it is none that we can read.
    if chosen or label["final"] or label["name"] in ("move", "action"):
        yield Statement(force, chosen or lone_mention([value]))


def _unlabelled(sentence: Sentence) -> Iterator[Statement]:
    text, mentions = sentence
    places = [found.start() for found in re.finditer("@", text)]
    for number, place in enumerate(places if not text.endswith("?") else ()):
        before, after = text[:place], text[place + 2 :]
        group = _with_alternatives(mentions[number:], after)
        force = _force(before, after, mentions[number])
        if force and (len(group) > 1 or not _is_hedged(before, after, force)):
            yield Statement(force, group)


def _with_alternatives(mentions: Sequence[Mention], after: str) -> list[Mention]:
    """The first move, and those offered beside it. In "8H and spades" the second is a later step, and not legal yet."""
    group = [mentions[0]]
    for between, mention in zip(after.split("@ "), mentions[1:], strict=False):
        if not _ALTERNATIVE.fullmatch(between) or not (mention.legal or re.search(r"\bor |/", between)):
            break
        group.append(mention)
    return group


def _force(before: str, after: str, mention: Mention) -> Force | None:
    lead = before if len(before) <= _WINDOW else f"x{before[-_WINDOW:]}"
    if mention.is_everyday and _is_other_sense(mention.words.lower(), lead, after):
        return None
    if _PRAISE.match(after):
        return Force.IMPLIED if re.search(rf"(?:{_BREAK}|i think ){_VERBING}?{_ARTICLE}*$", lead) else None
    if not (_TAIL.match(after) or re.match(r"or |/ |@ ", after)) or _AMOUNT.match(after):
        return None
    return next((force for force, pattern in _LEADS.items() if pattern.search(lead)), None)


def _is_other_sense(word: str, lead: str, after: str) -> bool:
    """As in "let me keep thinking" and "right, let me see"."""
    if re.match(r"\w+ing ", after):
        return True
    ends_the_choice = re.match(r"$|(?:, )?(?:because|since)", after)
    return word in _INTERJECTIONS and not ends_the_choice and not _LEADS[Force.DECLARED].search(lead)


def _is_hedged(before: str, after: str, force: Force) -> bool:
    """Whether the choice is conditional, denied, or about another turn."""
    own_words = re.split(r"\b(?:because|since|as|so|to|which|and|then|while|\w+ing) |[;:] |- |@", after)[0]
    before = _CONTRAST.split(before)[-1]
    clause = re.split(_BREAK, before)[-1]
    if _UNSURE.search(before) or _UNSURE.search(own_words) or re.match(r"(?:, )?or ", after):
        return True
    if _OTHER_TURN.search(before) or _OTHER_TURN.search(own_words) or re.search(r"\b(?:then|next) ", clause):
        return True
    if force == Force.DECLARED:
        return bool(re.search(r"\bi (?:have|am) (?:the |a |an |my )?$|\bi've (?:the |a )?$", before))
    is_bare = not re.search(rf"{_VERB}|{_VERBING}", clause)
    return is_bare and "@" not in after and bool(_AGAINST.search(after))


def lone_mention(sentences: Sequence[Sentence]) -> list[Mention]:
    """Where no sentence chooses: the last move mentioned, if it is the only legal one or the only one in bold."""
    found = [(sentence, mention) for sentence in sentences for mention in sentence.mentions]
    if not found or found[-1][0].text.endswith("?"):
        return []
    (text, _), last = found[-1]
    before, _, after = text.rpartition("@ ")
    rivals = [other for _, other in found if other.is_bold or not (last.is_bold or other.is_everyday)]
    if (last.is_everyday and not last.is_bold) or any(other.legal - last.legal for other in rivals):
        return []
    if re.search(r"\da$", last.words) and after[:1].isalpha():  # "6-4 a safe tile" names no end.
        return []
    clause = re.split(_BREAK, before)[-1] + after
    if any(doubt.search(clause) for doubt in (_AGAINST, _OTHER_TURN, _ONLY_TALK)) or _UNSURE.search(text):
        return []
    return (
        []
        if _AMOUNT.match(after) or re.match(r"[\d+-]|or ", after) or re.search(r"\bor (?:the )?$", before)
        else [last]
    )

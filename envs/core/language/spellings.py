"""Finding the moves that a text mentions, however it spells them."""

import functools
import itertools
import re
import unicodedata
from collections import defaultdict
from collections.abc import Collection, Iterator
from typing import NamedTuple

from cardzoo.envs.core.language.prose import words_of
from cardzoo.envs.core.language.wording import NUMBERS, PLAYING_CARD, RANKS, SUITS, TILE
from cardzoo.envs.kit import Game

Phrase = tuple[str, ...]

_SIGNS = dict(zip("CDHS", "♣♦♥♠", strict=True))
_PLAIN = str.maketrans(
    dict(zip("♧♢♡♤❤", "♣♦♥♠♥", strict=True))
    | dict.fromkeys("\N{HYPHEN}\N{EN DASH}\N{EM DASH}\N{MINUS SIGN}", "-")
    | dict.fromkeys("\N{VARIATION SELECTOR-15}\N{VARIATION SELECTOR-16}\N{ZERO WIDTH SPACE}\ufeff\r", "")
    | {"\N{MULTIPLICATION SIGN}": "x", "\N{RIGHT SINGLE QUOTATION MARK}": "'", "\N{RIGHTWARDS ARROW}": "→"}
)
_TOKEN = re.compile(r"\*\*|[^\W\d_]+(?:'[^\W\d_]+)?|\d+(?:\.\d+)?|[\n.,;:!?()\[\]{}/|+=♣♦♥♠•→-]")
_BRACKETS = frozenset("()[]")
_STOPS = frozenset(".!?\n")
_NEARBY = 6  # Tokens after a move that may still be part of it.
_MOST_SPELLINGS = 2000  # Of one name. A name with several cards in it has millions.
_BOLD = "**"
# Spellings of cards that are also English words or amounts, as in "as", "two hearts" and "my 8s".
_EVERYDAY_CARD = re.compile(r"a ?[sdhc]\b.*|\w+ (s|clubs|diamonds|hearts|spades)")


class Spelling(NamedTuple):
    actions: frozenset[int]
    is_name: bool  # Of a move, give or take how cards and suits are written. Otherwise it is a game's synonym.
    is_everyday: bool  # It may be no move at all, like "keep", "right" or "3".


class Mention(NamedTuple):
    words: str
    legal: frozenset[int]  # The legal moves that it can mean.
    is_everyday: bool
    is_bold: bool


def tokens_of(text: str) -> list[str]:
    """Words, numbers and the signs that matter, in the text's own letter case."""
    text = re.sub("[\U0001f0a1-\U0001f0de]", lambda card: f" {unicodedata.name(card[0], '')[13:]} ", text)
    text = unicodedata.normalize("NFKC", text).translate(_PLAIN)
    text = re.sub(r"(?<=\d) ?\* ?(?=\d)", "x", text).replace("->", "→").replace("=>", "→")
    text = re.sub(r"(?m)^[ \t]*(?:[-*+]|\d+[.)])[ \t]+(?=\S)", "• ", text)
    return _TOKEN.findall(re.sub(r"(?<=\d)'s\b", "s", re.sub(r"`+|__", _BOLD, text)))


def _phrase(spelling: str) -> Phrase:
    return tuple(token.casefold() for token in tokens_of(f"_{spelling}") if token not in {*_BRACKETS, _BOLD})


def _ways_to_write(word: str) -> list[str]:
    """For one word of a move's name."""
    if word in SUITS:
        return [word, SUITS[word], SUITS[word][:-1], _SIGNS[word], f"{SUITS[word]} {_SIGNS[word]}"]
    if card := PLAYING_CARD.fullmatch(word):
        ranks, (letter, *suits) = (card[1], RANKS[card[1]]), _ways_to_write(card[2])
        spelled = [f"{rank} {link} {suit}" for rank in ranks for suit in suits for link in ("", "of")]
        reversed_ = [f"{suit} {rank}" for rank in ranks for suit in (SUITS[letter][:-1], _SIGNS[letter])]
        return [
            word,
            f"{card[1]} {letter}",
            *spelled,
            *reversed_,
            *[f"T{_SIGNS[letter]}", f"T{letter}"] * (card[1] == "10"),
        ]
    if tile := TILE.fullmatch(word):
        return list(_ways_to_write_tile(int(tile[1]), int(tile[2])))
    return [word]


def _ways_to_write_tile(high: int, low: int) -> Iterator[str]:
    for one, other in ((high, low), (low, high)):
        yield from (f"{one}{link}{other}" for link in "-|:/")
        for first, second in itertools.product(
            *({NUMBERS[n], NUMBERS[n].replace("zero", "blank")} for n in (one, other))
        ):
            yield from (f"{first}-{second}", f"{first} {second}")
    if high == low:
        yield from (f"double{link}{n}" for n in (high, NUMBERS[high], *["blank"] * (high == 0)) for link in " -")


def _expanded(name: str) -> Iterator[Phrase]:
    for words in itertools.islice(itertools.product(*map(_phrases_for, name.split())), _MOST_SPELLINGS):
        yield sum(words, ())


@functools.cache
def _phrases_for(word: str) -> list[Phrase]:
    return [_phrase(way) for way in _ways_to_write(word)]


@functools.lru_cache(maxsize=64)
def _spellings(game: Game, seat: int, players: int) -> tuple[dict[Phrase, Spelling], int, set[str]]:
    """With the longest phrase's length and all first tokens. A move's own name wins over another move's synonym."""
    found: dict[Phrase, Spelling] = {}
    for is_name in (False, True):
        actions, everyday = defaultdict(set), {}
        for action, move in enumerate(game.actions):
            for name in [move] if is_name else words_of(game).synonyms(move, seat, players):
                for phrase in _expanded(name):
                    actions[phrase].add(action)
                    everyday[phrase] = _is_everyday(name, phrase)
        found |= {phrase: Spelling(frozenset(actions[phrase]), is_name, everyday[phrase]) for phrase in actions}
    return found, max(map(len, found)), {phrase[0] for phrase in found if phrase}


def _is_everyday(name: str, phrase: Phrase) -> bool:
    if PLAYING_CARD.fullmatch(name):
        return bool(_EVERYDAY_CARD.fullmatch(" ".join(phrase)))
    return len(phrase) == 1 or not re.search(r"\d", name)


def with_mentions(text: str, game: Game, seat: int, players: int, legal: Collection[int]) -> list[str | Mention]:
    """The text's tokens in small letters, with the longest phrases that spell a move as one `Mention` each."""
    spellings, longest, starts = _spellings(game, seat, players)
    typed, bold = _without_emphasis(tokens_of(text))
    tokens, at = [token.casefold() for token in typed], 0
    parts: list[str | Mention] = []
    while at < len(tokens):
        ahead = range(at, min(at + 3 * longest, len(tokens)) if tokens[at] in starts else at)
        places = [place for place in ahead if tokens[place] not in _BRACKETS][:longest]
        phrase = tuple(tokens[place] for place in places)
        size = next((size for size in range(len(phrase), 0, -1) if phrase[:size] in spellings), 0)
        end, mention = places[size - 1] + 1 if size else at + 1, None
        if size:
            spelling = spellings[phrase[:size]]
            rest = list(itertools.takewhile(lambda token: token not in _STOPS, tokens[end : end + _NEARBY]))
            mention = _mention(typed[at:end], spelling, _meant(spelling, game, legal, rest), bold[at], rest)
        parts += [mention] if mention else tokens[at:end]
        at = end
    return parts


def _meant(spelling: Spelling, game: Game, legal: Collection[int], rest: list[str]) -> frozenset[int]:
    """The legal moves that a spelling fits, unless what follows points to an illegal one: "6-1 on the b side"."""
    meant = spelling.actions.intersection(legal)
    following = re.sub(r"(?<!end )(?<!side )\ba (?!end|side)\w", "", " ".join(rest)).split()  # Without the article.
    for action in spelling.actions - meant if meant else ():
        if any(set(way[-1:]) & set(following) for way in _phrases_for(game.actions[action].split()[-1])):
            return frozenset()
    return meant


def _mention(
    typed: list[str], spelling: Spelling, meant: frozenset[int], is_bold: bool, rest: list[str]
) -> Mention | None:
    """None for everyday words that name no legal move, as in "I'll take it with the ace"."""
    spaced = " ".join(token for token in typed if token not in _BRACKETS)
    words = re.sub(r"(?<=\d) (?=[^\W\d]\b|\W)|(?<=[-+|:/x]) (?=\d)", "", spaced)
    is_everyday = spelling.is_everyday and not PLAYING_CARD.fullmatch(words)
    if is_everyday and not meant and not (spelling.is_name and rest[:1] in ([], [","])):
        return None
    return Mention(words, meant, is_everyday, is_bold)


def _without_emphasis(tokens: list[str]) -> tuple[list[str], list[bool]]:
    plain, bold, is_bold = [], [], False
    for token in tokens:
        is_bold = not is_bold if token == _BOLD else is_bold and token != "\n"
        if token != _BOLD:
            plain.append(token)
            bold.append(is_bold)
    return plain, bold

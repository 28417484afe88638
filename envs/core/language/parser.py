"""The one legal move that a reply chooses.

A reply is read only in a few fixed forms, and what stands in a form's slot must be a move from its first word to its
last. Everything else is refused: that costs one more request, where a wrong guess would cost a wrong result.
"""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from cardzoo.envs.core.language.plain_text import plain_text
from cardzoo.envs.core.language.wording import RANKS, SUITS, listed
from cardzoo.envs.kit import Game
from cardzoo.envs.util.names import find_name

LONGEST_REPLY = 200_000  # Characters.

_LABEL = re.compile(r"(?i)(?:(?:my|final|best) ){0,2}(?:move|action|answer) ?:(.*)")
_DECLARATION = re.compile(
    r"(?i)(?:.*, (?:but|so) |so,? |therefore,? )?(?:I(?:['\N{RIGHT SINGLE QUOTATION MARK}]ll| will)?|"
    r"(?:my|the best) move is) (.{1,100})"
)
_RETRACTION = re.compile(
    r"(?i)\b(?:wait\b[,.!]|actually|hmm|correction|sorry|oops|instead|scratch that|second thought|never mind)|^no\b"
)
_FILLER = re.compile(r"(?i)^(?:(?:to )?(?:play|choose|go with) )?(?:the )?")
_CARD_IN_WORDS = re.compile(rf"(?i)\b({'|'.join([*RANKS, *RANKS.values()])}) of ({'|'.join(SUITS.values())})\b")
_RANK_OF_WORD = {word: rank for rank, word in RANKS.items()}
_LONGEST_NAME = 3  # In words.


class _Choice(NamedTuple):
    words: str
    actions: set[int]  # Those that the words can mean. A tile with no end can mean two.


def parse_reply(reply: object, game: Game, legal: Mapping[int, str]) -> int:
    """`legal` has each legal move as the prompt lists it. A ValueError's words can be sent back to the model."""

    def refusal(reason: str) -> ValueError:
        return ValueError(asking_again(reason, game.actions, legal))

    if not isinstance(reply, str) or not reply.strip():
        raise refusal("Your reply has no text.")
    if len(reply) > LONGEST_REPLY:
        raise refusal(f"Your reply is longer than the limit of {LONGEST_REPLY:,} characters.")
    if (exact := find_name(reply.strip().removeprefix("Move: "), game.actions)) is not None and exact in legal:
        return exact  # A name may hold signs that would be taken for markup.
    if (text := plain_text(reply)) is None:
        raise refusal("Your reply ends inside a thought.")
    choices, rest = _choices(text, game, legal)
    for words, actions in choices:
        if actions and actions.isdisjoint(legal):
            raise refusal(f'"{words:.60}" is not a legal move now.')
    chosen = {action for choice in choices for action in choice.actions if action in legal}
    rivals = {action for named in _named_in(rest, game) if not named & chosen for action in named if action in legal}
    if len(candidates := chosen | rivals) > 1:
        names = " or ".join(game.actions[action] for action in sorted(candidates))
        raise refusal(f"Your reply leaves open which move you make: {names}.")
    if choices and not chosen:  # Small models copy the word NAME from the prompt.
        raise refusal(f'"{choices[0].words:.60}" is not the name of a move.')
    if not chosen:
        raise refusal("Your reply does not choose a legal move.")
    return chosen.pop()


def asking_again(reason: str, names: Sequence[str], legal: Iterable[int]) -> str:
    """What a model is told about a reply that is refused."""
    moves = listed(names[action] for action in legal)
    return f'{reason} The legal moves are: {moves}. Reply with one of them, in the form "Move: NAME".'


def _choices(text: str, game: Game, legal: Mapping[int, str]) -> tuple[list[_Choice], str]:
    """The choices that stand at the end of the text, which must agree, and the text after the last of them."""
    if (whole := _read(text.removeprefix("- "), game, legal)).actions:
        return [whole], ""
    lines = re.split(r"\n|(?<=[.!?]) ", re.sub(r"(?i)(?<=move:)\s+", " ", text))
    sentences = [sentence for line in lines if (sentence := line.strip("# \t\r$"))]
    choices: list[_Choice] = []
    is_labelled, end = False, 0
    for number, sentence in enumerate(sentences, 1):
        if _RETRACTION.search(sentence):
            choices, is_labelled = [], False
        if label := _LABEL.fullmatch(sentence):  # It outranks the talk before it, even if it names no move.
            choice = _read(label[1], game, legal)
            choices = [*choices, choice] if is_labelled and choice.actions else [choice]
            is_labelled, end = bool(choice.actions), number
        elif (said := _DECLARATION.fullmatch(sentence)) and (choice := _read(said[1], game, legal)).actions:
            choices.append(choice)
            end = number
    if not choices or (not is_labelled and end < len(sentences)):  # "I play KH." may begin a line of thought.
        return [], text
    return choices, "\n".join(sentences[end:]) if choices[-1].actions else text


def _read(words: str, game: Game, legal: Mapping[int, str]) -> _Choice:
    """Words that are a move and nothing else, such as "the ten of hearts" or its line of the prompt."""
    words = words.strip().rstrip(".!").strip(" *_\"'[]<>").rstrip(".")
    for name in (words, _FILLER.sub("", words)):
        listings = {action for action, line in legal.items() if name.lower() == line.lower()}
        if actions := listings or _actions_called(_with_short_cards(name), game):
            return _Choice(name, actions)
    return _Choice(words, set())


def _with_short_cards(text: str) -> str:
    return _CARD_IN_WORDS.sub(lambda card: _RANK_OF_WORD.get(card[1].lower(), card[1]) + card[2][0], text)


def _actions_called(name: str, game: Game) -> set[int]:
    """The move with that name, or else the moves that begin with the card of that name."""
    if (action := find_name(name, game.actions)) is not None:
        return {action}
    if (card := find_name(name, game.cards)) is None:
        return set()
    return {action for action, move in enumerate(game.actions) if move.startswith(f"{game.cards[card]} ")}


def _named_in(text: str, game: Game) -> list[set[int]]:
    """All that might name a move. This is only ever a reason to refuse."""
    words = re.findall(r"[^\s.,;!?()\[\]{}\"'/*]+", _with_short_cards(text))
    runs = {" ".join(words[at : at + size]) for at in range(len(words)) for size in range(1, _LONGEST_NAME + 1)}
    return [_actions_called(run, game) for run in runs]

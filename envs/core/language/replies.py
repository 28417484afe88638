"""The one legal move that a reply names. It never guesses."""

from collections.abc import Sequence

from cardzoo.envs.core.language.markup import plain_lines
from cardzoo.envs.core.language.spellings import Mention, with_mentions
from cardzoo.envs.core.language.statements import (
    Sentence,
    Statement,
    is_retraction,
    lone_mention,
    sentences_of,
    statements_in,
)
from cardzoo.envs.core.language.wording import listed
from cardzoo.envs.core.variant import Variant
from cardzoo.envs.util.names import find_name

LONGEST_REPLY = 200_000  # Characters.


def parse_reply(reply: object, variant: Variant, seat: int, legal: Sequence[int]) -> int:
    """Raises a ValueError whose words can be sent back to the reply's author."""
    names = variant.game.actions

    def refusal(reason: str) -> ValueError:
        moves = listed(names[action] for action in legal)
        return ValueError(f'{reason} The legal moves are: {moves}. Reply with one of them, in the form "Move: NAME".')

    if not isinstance(reply, str) or not reply.strip():
        raise refusal("Your reply has no text.")
    if len(reply) > LONGEST_REPLY:
        raise refusal(f"Your reply is longer than the limit of {LONGEST_REPLY:,} characters.")
    if (exact := find_name(reply.strip().removeprefix("Move: "), names)) is not None and exact in legal:
        return exact
    sentences = sentences_of(with_mentions(plain_lines(reply), variant.game, seat, variant.players, set(legal)))
    chosen = _chosen(sentences)
    if illegal := [mention for mention in chosen if not mention.legal]:
        raise refusal(f'"{illegal[-1].words}" is not a legal move now.')
    meant = _meant(chosen)
    if len(meant) == 1:
        return meant.pop()
    if not chosen:
        meant = {
            action
            for each in sentences
            for mention in each.mentions
            if not mention.is_everyday
            for action in mention.legal
        }
    if len(meant) > 1:
        raise refusal(
            f"Your reply leaves open which move you make: {' or '.join(names[each] for each in sorted(meant))}."
        )
    raise refusal("Your reply does not choose a legal move.")


def _chosen(sentences: list[Sentence]) -> list[Mention]:
    """The moves of the plainest statement and of all that follow it, which must agree for the reply to count."""
    statements: list[Statement] = []
    is_retracted = False
    for sentence in sentences:
        if is_retraction(sentence):
            statements, is_retracted = [], is_retracted or bool(statements)
        statements += statements_in(sentence)
    if not statements:
        return [] if is_retracted else lone_mention(sentences)
    forces = [statement.force for statement in statements]
    counted = statements[forces.index(max(forces)) :]
    return [mention for each in counted for mention in each.mentions] if all(each.mentions for each in counted) else []


def _meant(chosen: list[Mention]) -> set[int]:
    """A mention that could be several moves, such as a tile with no end, is settled by one that is exact."""
    exact = {action for mention in chosen if len(mention.legal) == 1 for action in mention.legal}
    return exact.union(*(mention.legal for mention in chosen if not mention.legal & exact))

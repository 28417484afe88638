"""Why a game cannot be walked, and what to do instead."""

from cardzoo.envs.core.variant import Variant

_OTHER_WAYS = (
    "`cardzoo exploit` without --exact works in any game: it trains a best response, which gives a lower bound. "
    "`search` plays any game, and tiny_dominoes, small_dominoes and tiny_eights are small enough to solve."
)


class NotSolvableError(ValueError):
    """A game that has no exact answers."""


def not_solvable(variant: Variant, reason: str) -> NotSolvableError:
    return NotSolvableError(f"{variant.game.name} cannot be solved exactly: {reason}. {_OTHER_WAYS}")


def too_large(variant: Variant, what: str, most: int) -> NotSolvableError:
    return not_solvable(variant, f"it is too large, with more than {most:,} {what}")

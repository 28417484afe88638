"""The chat about one decision. The agent and the text environment share it, so a model is trained as it is judged."""

from cardzoo.agents.arena.answers import Cause, Fault
from cardzoo.envs import Turn
from cardzoo.envs.core.language.parser import asking_again
from cardzoo.envs.kit import Integer

Messages = list[dict[str, str]]

RETRIES = Integer("retries", 2, "How often a refused reply is answered with the reason, before a forfeit.", 0, 1000)
RECENT = 100

_UNFINISHED = {
    Cause.CUT_OFF: "Your reply was cut off at the limit of tokens, so it does not count. Give a shorter one.",
    Cause.FILTERED: "Your reply was held back by a content filter, so it does not count.",
}


def clean_recent(recent: object) -> int | None:
    """How many moves of the history a prompt has. None means all."""
    return Integer("recent", None, "", 0, 10**9).clean(recent)


class Conversation:
    """It grows by two messages for each reply that is refused."""

    def __init__(self, turn: Turn, recent: int | None, retries: int) -> None:
        self._turn, self._retries_left = turn, retries
        # The rules come first and never change, so that a server can cache them.
        self.messages: Messages = [
            {"role": "system", "content": turn.rules},
            {"role": "user", "content": turn.text(recent)},
        ]

    def hear(self, reply: str, unfinished: Cause | None = None) -> int | Fault | None:
        """The move, or the fault once the retries are used up, or None if `messages` now ask again."""
        if unfinished:
            refusal = asking_again(_UNFINISHED[unfinished], self._turn.action_names, self._turn.legal_actions)
        else:
            try:
                return self._turn.parse(reply)
            except ValueError as error:
                refusal = str(error)
        if not self._retries_left:  # A move of our own choosing would be scored as the model's.
            return Fault(unfinished or Cause.ILLEGAL, refusal.partition(" The legal moves")[0])
        self._retries_left -= 1
        said = reply if reply.strip() else "..."  # Some servers refuse an empty message.
        self.messages += [{"role": "assistant", "content": said}, {"role": "user", "content": refusal}]
        return None

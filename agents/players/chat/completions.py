"""Reading what a chat server sends back. Servers differ, and the official client checks none of it."""

from typing import Any, NamedTuple

import msgspec

from cardzoo.agents.arena.answers import Cause

_FINISHED = (None, "", "stop", "eos", "eos_token", "end_turn", "stop_sequence", "tool_calls")
_UNFINISHED = {
    **dict.fromkeys(["length", "max_tokens", "model_length", "model_context_window_exceeded"], Cause.CUT_OFF),
    **dict.fromkeys(["content_filter", "refusal", "safety"], Cause.FILTERED),
}


class Reply(NamedTuple):
    text: str
    thoughts: str = ""  # Those that the server gives apart from the text.
    unfinished: Cause | None = None
    prompt_tokens: int = 0
    completion_tokens: int = 0


class _Block(msgspec.Struct):
    type: str = "text"
    text: str | None = None
    thinking: "str | list[_Block] | None" = None
    thought: Any = None  # Some servers flag a block of text as a thought.

    @property
    def is_said(self) -> bool:
        return self.type in ("text", "output_text") and not self.thought

    @property
    def words(self) -> str:
        inside = self.text or self.thinking or ""
        return inside if isinstance(inside, str) else "".join(block.words for block in inside)


class _Message(msgspec.Struct):
    content: str | list[_Block] | None = None
    refusal: str | None = None
    reasoning_content: Any = None
    reasoning: Any = None


class _Choice(msgspec.Struct):
    message: _Message | None = None
    finish_reason: str | None = None
    error: Any = None


class _Usage(msgspec.Struct):
    prompt_tokens: int | None = None
    completion_tokens: int | None = None


class Completion(msgspec.Struct):
    choices: list[_Choice] | None = None
    usage: _Usage | None = None
    error: Any = None

    def failure(self) -> Any:
        """The error that a gateway has sent inside HTTP 200, if any. What text came before it is no reply."""
        if self.error or not self.choices:
            return self.error
        choice = self.choices[0]
        is_known = (choice.finish_reason or "").lower() in (*_FINISHED, *_UNFINISHED)
        return choice.error or (None if is_known else f"finish_reason is {choice.finish_reason!r}.")

    def reply(self, most_tokens: int | None) -> Reply:
        if not self.choices:
            raise ValueError("Its answer is not a chat completion.")
        choice, usage = self.choices[0], self.usage or _Usage()
        message, written = choice.message or _Message(), usage.completion_tokens or 0
        blocks = message.content if isinstance(message.content, list) else [_Block(text=message.content)]
        apart = message.reasoning_content or message.reasoning or ""
        unfinished = Cause.FILTERED if message.refusal else _UNFINISHED.get((choice.finish_reason or "").lower())
        if most_tokens and written >= most_tokens:  # Some servers say "stop" whatever happened.
            unfinished = unfinished or Cause.CUT_OFF
        return Reply(
            "".join(block.words for block in blocks if block.is_said) or message.refusal or "",
            "".join([str(apart), *(block.words for block in blocks if not block.is_said)]),
            unfinished,
            usage.prompt_tokens or 0,
            written,
        )

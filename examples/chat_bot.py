"""A language model as a bot, on any server with the OpenAI-style chat API. It needs `pip install openai`.

    cardzoo tournament belote -a random -a llm=examples/chat_bot.py:ChatBot:model=NAME,url=http://localhost:8000/v1

The key is read from OPENAI_API_KEY. It is no keyword, because a tournament's folder stores those.
"""

import os
import sys
import weakref
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from threading import Lock
from typing import Any

import openai

from cardzoo import agents, envs

COUNTED = ("requests", "retries", "given_up", "prompt_tokens", "completion_tokens")


class ChatBot:
    def __init__(
        self,
        model: str,
        url: str | None = None,  # Without one, OPENAI_BASE_URL, or else OpenAI's own server.
        retries: int = 2,  # After a reply that names no legal move.
        reconnects: int = 5,  # After a failure of the server, with growing pauses.
        at_once: int = 32,
        recent: int | None = 100,  # Moves of the history in a prompt.
        temperature: float | None = None,
        max_tokens: int | None = None,
    ) -> None:
        if retries < 0 or at_once < 1 or (recent or 0) < 0:
            raise ValueError("retries and recent must be at least 0, and at_once at least 1.")
        key = os.environ.get("OPENAI_API_KEY", "").strip() or "no-key"  # A local server may need none.
        self.client = openai.OpenAI(base_url=url, api_key=key, max_retries=reconnects)
        settings = {"model": str(model), "temperature": temperature, "max_tokens": max_tokens}
        self.settings: dict[str, Any] = {name: value for name, value in settings.items() if value is not None}
        self.retries, self.at_once, self.recent = retries, at_once, recent
        self.counts, self._lock = Counter[str](), Lock()
        weakref.finalize(self, report, model, self.counts)

    def act_batch(self, turns: envs.Turns) -> list[int | str]:
        with ThreadPoolExecutor(self.at_once) as threads:
            return list(threads.map(self.act, turns))  # An error cancels the requests that have not begun.

    def act(self, turn: envs.Turn) -> int | str:
        if len(turn.legal_actions) == 1:
            return turn.legal_actions[0]
        # The rules come first and never change, so the server can cache them.
        messages = [{"role": "system", "content": turn.rules}, {"role": "user", "content": turn.text(self.recent)}]
        for attempt in range(self.retries + 1):
            reply = self._ask(messages, is_retry=attempt > 0)
            try:
                return turn.parse(reply)
            except ValueError as error:
                messages += [{"role": "assistant", "content": reply or "..."}, {"role": "user", "content": str(error)}]
        self._count(given_up=1)
        return (
            f"no move in: {reply[-100:]}"  # This forfeits. A move of our own choosing would be scored as the model's.
        )

    def _ask(self, messages: list[Any], is_retry: bool) -> str:
        try:
            answer = self.client.chat.completions.create(messages=messages, **self.settings)
            reply = answer.choices[0].message.content or ""
        except (openai.OpenAIError, AttributeError, LookupError, TypeError, ValueError) as error:
            cause = error if isinstance(error, openai.OpenAIError) else "its answer is not a chat completion."
            said = str(cause).replace(self.client.api_key, "...")[:300]  # Some servers repeat the key.
            raise agents.StopRun(f"The chat server failed: {said}") from None
        tokens = {name: getattr(answer.usage, name, None) or 0 for name in ("prompt_tokens", "completion_tokens")}
        self._count(requests=1, retries=is_retry, **tokens)
        return str(reply)

    def _count(self, **amounts: int) -> None:
        with self._lock:
            self.counts.update(amounts)


def report(model: str, counts: Counter[str]) -> None:
    if counts:
        print(f"{model}:", ", ".join(f"{counts[name]:,} {name.replace('_', ' ')}" for name in COUNTED), file=sys.stderr)

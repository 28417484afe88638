"""Asking a server with the OpenAI-style chat API, through the official client, and waiting out its failures."""

import logging
import os
import re
import threading
import time
from collections.abc import Mapping
from concurrent.futures import CancelledError
from contextlib import suppress
from email.utils import parsedate_to_datetime
from typing import Any, NamedTuple

from cardzoo.agents.arena.answers import Cause, StopRun
from cardzoo.agents.players.chat.completions import Completion, Reply
from cardzoo.envs.util.extras import import_extra
from cardzoo.envs.util.schema import parsed
from cardzoo.envs.util.text import printable

_FIRST_PAUSE, _LONGEST_PAUSE = 0.5, 60.0  # Seconds, where the server names none.
_RATE_LIMIT = re.compile(r"(?i)\b429\b|rate.?limit|too many requests|resource.exhausted")
_NO_CREDIT = "insufficient_quota"  # It comes as a rate limit, but no pause mends it.
_SHORTEST_SECRET = 8  # A shorter key, such as "none", only stands in for one, and may be a word of a reply.

log = logging.getLogger("cardzoo.chat")


class _Failure(NamedTuple):
    words: str
    status: int | None = None  # Of HTTP, if that reported the failure.
    retry_after: float = 0

    @property
    def is_rate_limit(self) -> bool:
        said = self.status == 429 or (self.status is None and _RATE_LIMIT.search(self.words))
        return bool(said) and _NO_CREDIT not in self.words

    @property
    def may_pass(self) -> bool:
        return self.status is None or self.status in (408, 409) or self.status >= 500


class Server:
    """Threads can share it. A failure that does not pass raises `StopRun`, since it is not the model's."""

    def __init__(self, url: str | None, key_variable: str, reconnects: int, patience: int, settings: dict[str, Any]):
        self._openai = import_extra("openai", "chat")
        self._key = os.environ.get(key_variable, "").strip()
        if not (self._key.isascii() and self._key.isprintable()):
            raise ValueError(f"{key_variable} holds a character that no key has. Copy the key again.")
        # The client gives up on a long Retry-After, and cannot see an error inside HTTP 200, so we retry ourselves.
        self._client = self._openai.OpenAI(base_url=url, api_key=self._key or "none", max_retries=0)
        self._reconnects, self._patience, self._settings = reconnects, patience, settings
        self._announced_until, self._lock = 0.0, threading.Lock()

    def ask(self, request: Mapping[str, Any], stop: threading.Event) -> Reply:
        """`request` has the messages, and whatever else is not the same in each request."""
        failures, waited, pause = 0, 0.0, _FIRST_PAUSE
        while not stop.is_set():
            answer = self._ask_once(request)
            if isinstance(answer, Reply):
                return answer._replace(text=self._without_key(answer.text), thoughts=self._without_key(answer.thoughts))
            words, seconds = printable(self._without_key(answer.words)[:300]), max(answer.retry_after, pause)
            failures, waited = failures + (not answer.is_rate_limit), waited + seconds
            if not answer.is_rate_limit and (not answer.may_pass or failures > self._reconnects):
                raise StopRun(f"The chat server failed: {words}")
            if waited > self._patience:
                raise StopRun(f"The chat server needs a longer wait than patience={self._patience} seconds: {words}")
            self._wait(seconds, "has a rate limit" if answer.is_rate_limit else f"failed ({words})", stop)
            pause = min(2 * pause, _LONGEST_PAUSE)
        raise CancelledError

    def _ask_once(self, request: Mapping[str, Any]) -> Reply | _Failure:
        settings = self._settings
        body = {**settings, **request}
        try:
            create = self._client.chat.completions.with_raw_response.create
            response = create(model=body.pop("model"), messages=body.pop("messages"), extra_body=body)
            completion = parsed(response.content, Completion, "answer")
            if failure := completion.failure():
                return _Failure(str(failure), None, _retry_after(response.headers))
            return completion.reply(settings.get("max_tokens") or settings.get("max_completion_tokens"))
        except self._openai.APIStatusError as error:
            words = f"HTTP {error.status_code}: {error.response.text}"
            if error.code == "content_filter":  # It has held the prompt back.
                return Reply("", unfinished=Cause.FILTERED)
            if error.status_code == 400 and "max_tokens" in settings and "max_completion_tokens" in words:
                self._settings = {key.replace("max_tokens", "max_completion_tokens"): settings[key] for key in settings}
                return self._ask_once(request)
            return _Failure(words, error.status_code, _retry_after(error.response.headers))
        except (self._openai.OpenAIError, ValueError) as error:
            return _Failure(f"{str(error).rstrip('.')}, at {self._client.base_url}")

    def _wait(self, seconds: float, why: str, stop: threading.Event) -> None:
        with self._lock:  # Many threads meet the same limit, and one message will do.
            if (now := time.monotonic()) + seconds / 2 > self._announced_until:
                self._announced_until = now + seconds
                log.warning("The chat server %s. Waiting %g seconds.", why, round(seconds, 1))
        stop.wait(seconds)

    def _without_key(self, text: str) -> str:
        """Some servers repeat the key."""
        return text.replace(self._key, "...") if len(self._key) >= _SHORTEST_SECRET else text


def _retry_after(headers: Mapping[str, str]) -> float:
    """The header holds a number of seconds, or a date."""
    text = headers.get("retry-after", "").strip()
    if re.fullmatch(r"\d+(\.\d+)?", text):
        return float(text)
    with suppress(ValueError):
        return parsedate_to_datetime(text).timestamp() - time.time()
    return 0

"""The spec of a language model on a chat server."""

import difflib
import json
import os
import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Self
from urllib.parse import urlsplit

from cardzoo.agents.arena.answers import Contestant
from cardzoo.agents.arena.bots import Bot
from cardzoo.agents.arena.guarded import GuardedBot
from cardzoo.agents.loading.spec import AgentSpec
from cardzoo.agents.players.chat.agent import ChatAgent
from cardzoo.agents.players.chat.conversation import RECENT, RETRIES, clean_recent
from cardzoo.agents.players.chat.server import Server
from cardzoo.envs.kit import Flag, Integer, Option
from cardzoo.envs.util.key_value import read_settings

_RECONNECTS = Integer("reconnects", 5, "How often a request that failed is sent again.", 0, 1000)
_PATIENCE = Integer("patience", 3600, "The most seconds that one request may wait in pauses.", 0, 10**6)
_AT_ONCE = Integer("at_once", 32, "Requests in flight, each for another game.", 1, 1024)
_SCHEMA = Flag("schema", False, "Whether the server holds the answer to the legal moves.")
_NUMBERS: tuple[Option, ...] = (RETRIES, _RECONNECTS, _PATIENCE, _AT_ONCE, _SCHEMA)
_OURS = ("recent", *(option.name for option in _NUMBERS))
_TEXTS = ("model", "url", "key_variable")
_LIMITS = ("max_tokens", "max_completion_tokens")
_NOT_PASSED_ON = ("messages", "n", "stream", "response_format", "base_url")
_SECRET = re.compile(r"(.*api_?)?key|(.*(auth|access|api)_?)?token|authorization|(extra_|default_)?headers")
_KEY_VARIABLE = "OPENAI_API_KEY"


@dataclass(frozen=True)
class ChatSpec(AgentSpec):
    """`chat:model=NAME,url=URL`. Settings that are not ours go to the server.

    It counts as running code, so that no stored file can name it and so decide where a key is sent.
    """

    settings: Mapping[str, Any]

    PATTERN = re.compile(r"(?i)chat(?::(?!\w+(?::|$))(.*))?")  # But chat:MyBot is a class in a module of that name.

    @classmethod
    def from_match(cls, match: re.Match[str], bare_version: int | None) -> Self:
        typed = re.split(r",(?=\s*[\w-]+\s*=)", match[1]) if match[1] else []  # A value in JSON may hold commas.
        texts = [setting.partition("=")[2].strip() for setting in typed]
        pairs = zip(read_settings(typed).items(), texts, strict=True)
        settings = {key: value if key in _OURS else _passed_on(key, text) for (key, value), text in pairs}
        _refuse_secrets(settings)  # Now, since a run stores the text.
        return cls(match[0], settings)

    def make(self, **keywords: Any) -> Bot:
        settings = {**self.settings, **keywords}
        _refuse_secrets(settings)
        _refuse_mistakes(settings)
        retries, reconnects, patience, at_once, schema = (
            option.clean(settings.pop(option.name, option.default)) for option in _NUMBERS
        )
        recent, url = clean_recent(settings.pop("recent", RECENT)), settings.pop("url", None)
        key_variable = settings.pop("key_variable", _KEY_VARIABLE)
        passed_on = {key: value for key, value in settings.items() if value is not None}
        return ChatAgent(Server(url, key_variable, reconnects, patience, passed_on), retries, at_once, recent, schema)

    @property
    def can_be_replayed(self) -> bool:
        """Its moves cost money, and need not be the same twice."""
        return False

    def contestant(self, name: str, **supervision: Any) -> Contestant:
        """It is never isolated or timed: it is our own code, which needs the network and waits out rate limits."""
        return GuardedBot(self, name)


def _passed_on(key: str, text: str) -> Any:
    """JSON, or else text. So `reasoning_effort=none` is the word, and a model may be called 3.50."""
    with suppress(ValueError, RecursionError):
        if key not in _TEXTS:
            return json.loads(text.lower() if text.isalpha() else text)
    return text.strip("'\"")


def _refuse_secrets(settings: Mapping[str, Any]) -> None:
    """No message here repeats a value."""
    variable, url = str(settings.get("key_variable", _KEY_VARIABLE)), urlsplit(str(settings.get("url") or ""))
    key = os.environ.get(variable, "").strip()
    if "key_variable" in settings and not key:
        raise ValueError("key_variable must be the name of an environment variable that holds the key. It is not set.")
    if (
        any(map(_SECRET.fullmatch, settings))
        or "@" in url.netloc
        or url.query
        or (len(key) > 15 and key in str(settings))
    ):
        raise ValueError(
            "A run stores its agents' specs, so a chat spec takes no key, and its url no password or query. "
            f"Put the key in the environment variable {variable}."
        )


def _refuse_mistakes(settings: Mapping[str, Any]) -> None:
    """Many servers ignore a setting that they do not know, so a misspelt one would change nothing and say nothing."""
    if not isinstance(settings.get("model"), str) or not settings["model"]:
        raise ValueError("Name the model, as in chat:model=NAME,url=http://localhost:8000/v1.")
    if settings.get("url") is not None and not re.match(r"(?i)https?://\w|https?://\[", str(settings["url"])):
        raise ValueError(f"url must begin with http:// or https://, not {settings['url']!r:.60}.")
    known = [*_OURS, *_TEXTS, *_LIMITS, "temperature", "reasoning_effort"]
    for key, value in settings.items():
        if key in _NOT_PASSED_ON:
            raise ValueError(f"chat sets {key} itself. Leave it out, or use url=URL or schema=true.")
        if key not in known and (nearest := difflib.get_close_matches(key, known, n=1, cutoff=0.85)):
            raise ValueError(f"Unknown chat setting {key!r:.60}. Did you mean {nearest[0]!r}?")
        if key in _LIMITS:
            Integer(key, None, "", 1, 10**9).clean(value)

"""The agent `chat`."""

import threading
from collections import Counter
from concurrent.futures import CancelledError
from multiprocessing.pool import ThreadPool
from typing import Any

from cardzoo.agents.arena.answers import Noted
from cardzoo.agents.players.chat.conversation import Conversation
from cardzoo.agents.players.chat.server import Server
from cardzoo.envs import Turn, Turns

_ANSWER_IN_JSON = ' Here, give that move as JSON: {"move": "NAME"}.'


class ChatAgent:
    """A language model on a chat server. `loading/chat.py` lists its parameters."""

    def __init__(self, server: Server, retries: int, at_once: int, recent: int | None, schema: bool) -> None:
        self._server, self._retries, self._at_once, self._recent, self._schema = (
            server,
            retries,
            at_once,
            recent,
            schema,
        )

    def act(self, turn: Turn) -> Noted | int:
        return self._decide(turn, threading.Event())

    def act_batch(self, turns: Turns) -> list[Noted | int]:
        stop = threading.Event()

        def decide(turn: Turn) -> Noted | int:
            try:
                return self._decide(turn, stop)
            except CancelledError:
                return 0  # Another game's error is on its way.
            except BaseException:
                stop.set()
                raise

        # Unlike an executor's, these threads do not hold up Ctrl-C until their requests are answered.
        with ThreadPool(max(min(self._at_once, len(turns)), 1)) as threads:
            try:
                return threads.map(decide, list(turns), chunksize=1)
            finally:
                stop.set()

    def _decide(self, turn: Turn, stop: threading.Event) -> Noted | int:
        if len(turn.legal_actions) < 2:
            return sum(turn.legal_actions)  # The only move, or 0 in a game that is over.
        conversation, counts = Conversation(turn, self._recent, self._retries), Counter[str]()
        rules, prompt = conversation.messages
        prompt["content"] += _ANSWER_IN_JSON * self._schema
        # The rules are long and never change, so only a seat's first note in a game has them.
        note = {} if turn.memory else {"Rules": rules["content"]}
        turn.memory["has noted the rules"] = True
        move, format_ = None, _format_for(turn) if self._schema else {}
        while move is None:
            reply = self._server.ask({"messages": conversation.messages, **format_}, stop)
            counts.update(requests=1, retries=int(counts["requests"] > 0))
            counts.update(prompt_tokens=reply.prompt_tokens, completion_tokens=reply.completion_tokens)
            said = {"Prompt": conversation.messages[-1]["content"], "Thoughts": reply.thoughts, "Reply": reply.text}
            number = f" {counts['requests']}" * (counts["requests"] > 1)
            note |= {heading + number: text for heading, text in said.items() if text or heading == "Reply"}
            move = conversation.hear(reply.text, reply.unfinished)
        return Noted(move, note, dict(counts))


def _format_for(turn: Turn) -> dict[str, Any]:
    """What has the server hold its answer to the legal moves."""
    move = {"type": "string", "enum": [turn.action_names[action] for action in turn.legal_actions]}
    schema = {"type": "object", "properties": {"move": move}, "required": ["move"], "additionalProperties": False}
    return {
        "response_format": {"type": "json_schema", "json_schema": {"name": "move", "strict": True, "schema": schema}}
    }

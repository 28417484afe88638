"""What the two kinds of bot in another process share: starting, restarting, and knowing which games they are in."""

import json
import secrets
import threading
import weakref
from abc import abstractmethod
from collections.abc import Iterator, Sequence
from typing import Any

from cardzoo.agents.arena.answers import Answer, Cause, Contestant, Fault
from cardzoo.agents.loading.process import BotError, BotProcess, Relay
from cardzoo.envs import Turns
from cardzoo.envs.core.turns import decisions_of
from cardzoo.envs.core.variant import Variant

_MOST_BLANK_LINES = 100


class Session:
    """One seat in one game, as one process knows it. It lives in the seat's memory, and so ends with the game."""

    def __init__(self, ended: list[str]) -> None:
        self.id = secrets.token_hex(8)
        self.ended = ended  # The process's list of sessions whose end it has yet to be told.
        self.log_sent = 0

    def __del__(self) -> None:
        self.ended.append(self.id)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(None), ()  # To the bot, a copy of a game is a new game.


class RemoteBot(Contestant):
    """A contestant in a process of its own, which is killed when it fails and started again when next needed."""

    def __init__(
        self, arguments: Sequence[str], name: str, move_timeout: float | None, stop: threading.Event | None
    ) -> None:
        self.name, self.move_timeout = name, move_timeout
        self._arguments, self._relay, self._stop = arguments, Relay(name), stop or threading.Event()
        self.memory_key = f"session {secrets.token_hex(8)}"
        self._process: BotProcess | None = None
        self._variant: Variant | None = None
        self._ended: list[str] = []
        self.loaded: dict[str, str] = {}

    @abstractmethod
    def _greet(self, process: BotProcess) -> None:
        """Wait until a new process is ready to play."""

    @abstractmethod
    def _introduce(self, process: BotProcess, variant: Variant) -> None:
        """Get the process ready for a game."""

    @abstractmethod
    def _ask(self, process: BotProcess, turns: Turns, sessions: list[Session]) -> Iterator[Answer]:
        """Yield an answer for each turn, or raise a `BotError` at the one that ends the process."""

    @abstractmethod
    def _farewell(self) -> bytes:
        """The last message."""

    def _blame(self, fault: Fault, unanswered: int) -> list[Answer]:
        return [fault] + [None] * (unanswered - 1)

    def prepare(self, variant: Variant | None) -> None:
        try:
            if self._process is None:
                self._process = BotProcess(self._arguments, self._relay, self._stop)
                self._finalizer = weakref.finalize(self, self._process.close, b"")
                self._greet(self._process)
            if variant is not None and variant is not self._variant:
                self._introduce(self._process, variant)
                self._variant = variant
        except BaseException as error:
            self._end_process()
            if isinstance(error, BotError | OSError):
                reason = getattr(error, "strerror", None) or " ".join(str(error).splitlines())
                raise ValueError(f"Cannot start the bot {self.name}: {reason}") from error
            raise

    def answer(self, turns: Turns) -> list[Answer]:
        due = decisions_of(turns)
        self.prepare(due.variant)
        assert self._process is not None
        for memory in due.memories:
            if memory.get(self.memory_key) is None:
                memory[self.memory_key] = Session(self._ended)
        sessions = [memory[self.memory_key] for memory in due.memories]
        if any(session.ended is not self._ended for session in sessions):
            return [None] * len(turns)  # An earlier process took its memory of some of these games with it.
        answers: list[Answer] = []
        try:
            for answer in self._ask(self._process, turns, sessions):
                answers.append(answer)
        except BotError as error:
            self._end_process()
            answers += self._blame(error.fault, len(turns) - len(answers))
        except BaseException:
            self._end_process()  # An answer may be on its way, and would be taken for the next one.
            raise
        return answers

    def _take_ended(self) -> list[str]:
        return [self._ended.pop() for _ in range(len(self._ended))]

    def close(self) -> None:
        self._end_process(self._farewell())

    def _end_process(self, farewell: bytes | None = None) -> None:
        process, self._process, self._variant, self._ended = self._process, None, None, []
        if process is not None and self._finalizer.detach():
            process.close(farewell)


def read_json(process: BotProcess) -> Any:
    """The bot's next message. JSON is all that is ever read from it."""
    line = b""
    for _ in range(_MOST_BLANK_LINES):
        if line := process.read_line().strip():
            break
    try:
        return json.loads(line.decode("utf-8-sig"))
    except (ValueError, RecursionError):
        text = line[:200].decode(errors="replace")
        raise BotError(Cause.NONSENSE, f"It wrote {text!r}, which is not JSON. Print to standard error.") from None

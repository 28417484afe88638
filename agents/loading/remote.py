"""What the two kinds of bot in another process share: starting, restarting, and knowing which games they are in."""

import copy
import json
import secrets
import sys
import threading
import weakref
from abc import abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from cardzoo.agents.arena.answers import Answer, Cause, Contestant, Fault, naming
from cardzoo.agents.loading import sandbox
from cardzoo.agents.loading.sources import python_files
from cardzoo.envs import Turns
from cardzoo.envs.core.turns import decisions_of
from cardzoo.envs.core.variant import Variant
from cardzoo.envs.registry import source_of
from cardzoo.envs.util.processes import Child, LongLineError, NoAnswerError, ProcessError
from cardzoo.envs.util.text import printable

MOST_RELAYED = 2**16
_MOST_BLANK_LINES = 100


class NonsenseError(ProcessError):
    """What it wrote is not an answer."""


_CAUSES = {NoAnswerError: Cause.TIMEOUT, LongLineError: Cause.LONG_LINE, NonsenseError: Cause.NONSENSE}


@dataclass(frozen=True)
class Supervision:
    """How a contestant is run. Only a bot in a process of its own can be timed, interrupted or silenced."""

    isolate: bool = False
    move_timeout: float | None = None
    stop: threading.Event | None = None  # Once it is set, waiting for the bot raises `CancelledError`.
    quiet: bool = False  # What it prints is not shown.
    sandbox: bool = False  # It implies `isolate`.
    private: Sequence[Path] = ()  # What a sandbox must hide: the run's folder, and every entrant's `main_file`.
    folder: Path | None = None  # The bot's working directory, if not ours. In a sandbox, it is all that it may read.


class Relay:
    """Passes what a bot prints on to our standard error, harmless and within one limit for all its processes."""

    def __init__(self, name: str, room: int) -> None:
        self._prefix, self._room = f"[{printable(name):.40}] ", room
        self._unfinished, self._lock = b"", threading.Lock()

    def write(self, data: bytes) -> None:
        with self._lock:
            if self._room <= 0:
                return
            *lines, self._unfinished = (self._unfinished + data[: self._room]).split(b"\n")
            self._room -= len(data)
            if self._room <= 0:
                lines += [self._unfinished, b"(The rest of this bot's output is not shown.)"]
            for line in lines:
                print(self._prefix + printable(line.decode(errors="replace").rstrip()), file=sys.stderr)

    def finish(self) -> None:
        if self._unfinished:
            self.write(b"\n")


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

    def __init__(self, name: str, supervision: Supervision, readable: Sequence[Path]) -> None:
        self.name, self._supervision, self._readable = name, supervision, readable
        self._asks_singly = False
        self._relay = Relay(name, 0 if supervision.quiet else MOST_RELAYED)
        self.memory_key = f"session {secrets.token_hex(8)}"
        self.loaded: dict[str, str] = {}
        self._forget_process()

    @abstractmethod
    def _start(self, variant: Variant | None) -> Child:
        """A new process."""

    @abstractmethod
    def _greet(self, process: Child) -> None:
        """Wait until a new process is ready to play."""

    def _introduce(self, process: Child, variant: Variant) -> None:
        """Get the process ready for a game."""

    @abstractmethod
    def _ask(self, process: Child, turns: Turns, sessions: list[Session]) -> Iterator[Answer]:
        """Yield an answer for each turn, or raise a `ProcessError` at the one that ends the process."""

    def _farewell(self) -> bytes:
        """The last message."""
        return b""

    def _blame(self, fault: Fault, unanswered: int) -> list[Answer]:
        return [fault] + [None] * (unanswered - 1)

    def _spawn(self, command: Sequence[str], variant: Variant | None = None, **popen: Any) -> Child:
        """In a sandbox, it can also read the files of the variant's game."""
        rules = self._supervision
        if not rules.sandbox:
            return Child(command, self._relay.write, rules.stop, cwd=rules.folder, **popen)
        if obstacle := sandbox.obstacle():
            raise OSError(obstacle)
        readable = [*self._readable, *(python_files(source_of(variant.game)).values() if variant else ())]
        return sandbox.start(
            command, readable, rules.private, rules.folder or Path.cwd(), self._relay.write, rules.stop
        )

    @naming
    def prepare(self, variant: Variant | None) -> None:
        if self._supervision.sandbox and variant and variant is not self._variant and not variant.game.built_in:
            self._end_process(patiently=True)  # It cannot see this game's files.
        try:
            if self._process is None:
                self._process: Child | None = self._start(variant)
                self._finalizer = weakref.finalize(self, self._process.close, patiently=True)
                self._greet(self._process)
            if variant is not None and variant is not self._variant:
                self._introduce(self._process, variant)
                self._variant: Variant | None = variant
        except BaseException as error:
            self._end_process()
            if isinstance(error, OSError):
                reason = error.strerror or " ".join(str(error).splitlines())
                raise ValueError(f"Cannot start the bot {self.name}: {reason}") from error
            raise

    @naming
    def answer(self, turns: Turns) -> list[Answer]:
        if not self._supervision.sandbox:
            return self._answer(turns)
        # A bot that may cheat gets no game played again, or it would fail whenever it was losing. Its games go on.
        answers: list[Answer] = [None] * len(turns) if self._asks_singly else self._answer(turns)
        self._asks_singly |= None in answers
        return [self._answer(turns[[index]])[0] if each is None else each for index, each in enumerate(answers)]

    def _answer(self, turns: Turns) -> list[Answer]:
        due = decisions_of(turns)
        self.prepare(due.variant)
        assert self._process is not None
        for memory in due.memories:
            session = memory.get(self.memory_key)
            if session is None or (self._supervision.sandbox and session.ended is not self._ended):
                memory[self.memory_key] = Session(self._ended)
        sessions = [memory[self.memory_key] for memory in due.memories]
        if any(session.ended is not self._ended for session in sessions):
            return [None] * len(turns)  # An earlier process took its memory of some of these games with it.
        answers: list[Answer] = []
        try:
            for answer in self._ask(self._process, turns, sessions):
                answers.append(answer)
        except ProcessError as error:
            self._end_process()
            answers += self._blame(Fault(_CAUSES.get(type(error), Cause.CRASH), str(error)), len(turns) - len(answers))
        except BaseException:
            self._end_process()  # An answer may be on its way, and would be taken for the next one.
            raise
        return answers

    def copy(self) -> Self:
        twin = copy.copy(self)
        twin._forget_process()  # noqa: SLF001
        return twin

    def renew(self) -> None:
        self._end_process(patiently=True)

    def close(self) -> None:
        self._end_process(patiently=True)

    def _take_ended(self) -> list[str]:
        return [self._ended.pop() for _ in range(len(self._ended))]

    def _forget_process(self) -> None:
        self._process = self._variant = None
        self._ended: list[str] = []

    def _end_process(self, *, patiently: bool = False) -> None:
        process, farewell = self._process, self._farewell()
        self._forget_process()
        if process is not None and self._finalizer.detach():
            process.send(farewell * patiently)
            process.close(patiently=patiently)
        self._relay.finish()


def read_json(process: Child) -> Any:
    """The bot's next message. JSON is all that is ever read from it."""
    line = b""
    for _ in range(_MOST_BLANK_LINES):
        if line := process.read_line().strip():
            break
    try:
        return json.loads(line)
    except (ValueError, RecursionError):
        text = line[:200].decode(errors="replace")
        raise NonsenseError(f"It wrote {text!r}, which is not JSON. Print to standard error.") from None

"""A Python bot in a process of its own. `agents.bot_process` is the other end.

We send pickles, which hold only what turns hold. The child sends lines of JSON: an answer for each turn, a report
before and after anything slow that is not thinking, and the checksums of the files that it has loaded.
"""

import pickle
import sys
import threading
from collections.abc import Iterator
from typing import Any

from cardzoo.agents.arena.answers import (
    LONGEST_DETAIL,
    Answer,
    BotSource,
    Cause,
    Fault,
    StopRun,
    as_answer,
    blame_batch,
    pin,
)
from cardzoo.agents.loading.process import BotError, BotProcess
from cardzoo.agents.loading.remote import RemoteBot, Session, read_json
from cardzoo.envs import Turns
from cardzoo.envs.core.turns import decisions_of
from cardzoo.envs.core.variant import Variant

# Enough to import a large framework, or to compile a game on a busy machine.
SECONDS_TO_START = 300.0
BUSY = "busy"


class IsolatedBot(RemoteBot):
    """A contestant whose `source` is pickled, and only ever run in the child."""

    def __init__(
        self,
        source: BotSource,
        name: str,
        move_timeout: float | None = None,
        stop: threading.Event | None = None,
    ) -> None:
        super().__init__([sys.executable, "-P", "-m", "cardzoo.agents.loading.bot_process"], name, move_timeout, stop)
        self._source, self._import_path = source, list(sys.path)
        self._batched = False

    def _greet(self, process: BotProcess) -> None:
        process.allow(SECONDS_TO_START)
        process.send(pickle.dumps(self._import_path) + pickle.dumps(self._source))
        self._await_ready(process)

    def _introduce(self, process: BotProcess, variant: Variant) -> None:
        process.allow(SECONDS_TO_START)
        process.send(pickle.dumps(("prepare", variant, self.move_timeout is not None)))
        self._await_ready(process)

    def _read(self, process: BotProcess) -> Any:
        match reply := read_json(process):
            case {"loaded": dict(files)}:
                pin(self.loaded, files, self.name)
                return self._read(process)
            case {"error": str(reason)}:
                raise StopRun(reason)
        return reply

    def _await_ready(self, process: BotProcess) -> None:
        process.allow(SECONDS_TO_START)
        match self._read(process):
            case {"batched": bool(batched)}:
                self._batched = batched
            case other:
                raise _garbled(other)

    def _ask(self, process: BotProcess, turns: Turns, sessions: list[Session]) -> Iterator[Answer]:
        due = decisions_of(turns)
        message = pickle.dumps(("turns", self._take_ended(), [session.id for session in sessions], due.columns))
        process.allow(self.move_timeout)
        process.send(message)
        for index in range(len(turns)):
            reply = self._read(process)
            if reply == BUSY:  # It is creating the bot again after an exception.
                self._await_ready(process)
                reply = self._read(process)
            match reply:
                case int():
                    yield as_answer(turns, index, reply)
                case None if len(turns) > 1:
                    yield None
                case [Cause.CRASH | Cause.ILLEGAL | Cause.NONSENSE as cause, str(detail), str() | None as move]:
                    yield Fault(Cause(cause), detail[: 2 * LONGEST_DETAIL], move and move[:LONGEST_DETAIL])
                case _:
                    raise _garbled(reply)
            process.allow(self.move_timeout)

    def _blame(self, fault: Fault, unanswered: int) -> list[Answer]:
        return blame_batch(fault, unanswered) if self._batched else super()._blame(fault, unanswered)

    def _farewell(self) -> bytes:
        return b""


def _garbled(reply: Any) -> BotError:
    return BotError(Cause.NONSENSE, f"It wrote {reply!r:.200} into the channel that carries its moves.")

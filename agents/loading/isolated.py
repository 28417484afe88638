"""A Python bot in a process of its own. `bot_process` is the other end.

We send pickles, which hold only what turns hold. The child sends lines of JSON: an answer for each turn, a report
before and after anything slow that is not thinking, and the checksums of the files that it has loaded.
"""

import pickle
import pkgutil
import socket
import weakref
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any, Self

import msgspec

from cardzoo.agents.arena.answers import LONGEST_DETAIL, Answer, Fault, Noted, StopRun, as_answer, blame_batch
from cardzoo.agents.arena.guarded import BotSource
from cardzoo.agents.loading import forks
from cardzoo.agents.loading.remote import NonsenseError, RemoteBot, Session, Supervision, read_json
from cardzoo.agents.loading.sources import pin
from cardzoo.envs import Turns
from cardzoo.envs.core.turns import decisions_of
from cardzoo.envs.core.variant import Variant
from cardzoo.envs.util.processes import Child, ProcessError, python_command

# Enough to import a large framework, or to compile a game on a busy machine.
SECONDS_TO_START = 300.0
SECONDS_TO_START_IN_SANDBOX = 60.0  # There it compiles nothing of ours.
BUSY = "busy"

_OTHER_END = "cardzoo.agents.loading.bot_process"
_MOST_LOADED = 2**20  # Characters in the names and checksums of its files.


@dataclass(eq=False)
class _Server:
    """The process that has loaded a bot, and whose forks are its copies."""

    process: Child
    courier: socket.socket  # It takes a fork's pipes there.
    variants: set[Variant] = field(default_factory=set)  # Those that it has compiled for.

    def __post_init__(self) -> None:
        self.close = weakref.finalize(self, _close_server, self.process, self.courier)


def _close_server(process: Child, courier: socket.socket) -> None:
    with courier:
        process.close(patiently=True)


class IsolatedBot(RemoteBot):
    """A contestant whose `source` is pickled, and only ever run in the child."""

    def __init__(self, source: BotSource, name: str, supervision: Supervision, readable: Sequence[Path]) -> None:
        super().__init__(name, supervision, readable)
        self._source, self._batched, self._is_original = source, False, True
        self._servers: list[_Server] = []  # One at most. Its copies share the list.

    def _start(self, variant: Variant | None) -> Child:
        if self._supervision.sandbox and variant:  # It cannot write to the compile cache.
            pkgutil.resolve_name(f"{_OTHER_END}:compile_for")(variant, looks_ahead=True)
        if not self._servers:
            process, courier = self._load(variant)
            if courier is None:
                return process
            self._servers.append(_Server(process, courier))
        server = self._servers[0]
        try:
            if variant is not None and variant not in server.variants:
                self._introduce(server.process, variant)
                server.variants.add(variant)
            return Child(partial(forks.Fork, server.process, server.courier), self._relay.write, self._supervision.stop)
        except BaseException:
            self._servers.pop().close()
            raise

    def _load(self, variant: Variant | None) -> tuple[Child, socket.socket | None]:
        """A new Python that has loaded the bot's code, and the courier to it if it can be forked."""
        # Code that has run before a fork could leave memory that all the forks share.
        ours, theirs = socket.socketpair() if forks.HAS_FORKS and not self._supervision.sandbox else (None, None)
        passed = [theirs.fileno()] if theirs else []
        command = python_command(f"{_OTHER_END}:main", *map(str, passed))
        process, can_fork = self._spawn(command, variant, pass_fds=passed), False
        try:
            process.send(pickle.dumps(self._source))
            can_fork = self._await_report(process, "can_fork")
        except BaseException:
            process.close()
            raise
        finally:
            for end in filter(None, [theirs] if can_fork else [theirs, ours]):
                end.close()
        return process, ours if can_fork else None

    def _greet(self, process: Child) -> None:
        process.send(pickle.dumps(("create",)))
        self._batched = self._await_report(process, "batched")

    def _introduce(self, process: Child, variant: Variant) -> None:
        process.send(pickle.dumps(("prepare", variant, self._supervision.move_timeout is not None)))
        self._await_report(process, "prepared")

    def _read(self, process: Child) -> Any:
        reply = read_json(process)
        if isinstance(reply, dict) and isinstance(reply.get("loaded"), dict):
            files = {name: str(checksum) for name, checksum in reply["loaded"].items()}
            if len(str(files | self.loaded)) > _MOST_LOADED:
                raise _garbled(reply)
            pin(self.loaded, files, self.name)
            reply = read_json(process)
        if isinstance(reply, dict) and "error" in reply:
            raise (ProcessError if self._supervision.sandbox else StopRun)(str(reply["error"])[:LONGEST_DETAIL])
        return reply

    def _await_report(self, process: Child, key: str) -> bool:
        process.allow(SECONDS_TO_START_IN_SANDBOX if self._supervision.sandbox else SECONDS_TO_START)
        if not isinstance(reply := self._read(process), dict) or key not in reply:
            raise _garbled(reply)
        return bool(reply[key])

    def _ask(self, process: Child, turns: Turns, sessions: list[Session]) -> Iterator[Answer]:
        ids = [session.id for session in sessions]
        process.send(pickle.dumps(("turns", self._take_ended(), ids, decisions_of(turns).columns)))
        for index in range(len(turns)):
            process.allow(self._supervision.move_timeout)
            reply = self._read(process)
            if is_off_the_clock := reply == BUSY:  # It is creating the bot again after an exception.
                self._batched = self._await_report(process, "batched")
                reply = self._read(process)
            answer = None if reply is None and len(turns) > 1 else _answer_in(reply, turns, index)
            if is_off_the_clock and isinstance(answer, int | Noted):
                raise _garbled(reply)
            # The notes of a bot that is not trusted could fill our memory.
            yield answer.move if self._supervision.sandbox and isinstance(answer, Noted) else answer

    def _blame(self, fault: Fault, unanswered: int) -> list[Answer]:
        return blame_batch(fault, unanswered) if self._batched else super()._blame(fault, unanswered)

    def copy(self) -> Self:
        twin = super().copy()
        twin._is_original = False  # noqa: SLF001
        return twin

    def renew(self) -> None:
        if self._source.has_memory:
            super().renew()

    def close(self) -> None:
        super().close()
        if self._is_original and self._servers:
            self._servers.pop().close()


def _answer_in(reply: Any, turns: Turns, index: int) -> Answer:
    try:
        if isinstance(reply, dict):
            return as_answer(turns, index, Noted(_move_in(reply["move"]), reply["note"], reply["counts"]))
        move = _move_in(reply)
    except (KeyError, msgspec.ValidationError):
        raise _garbled(reply) from None
    return move if isinstance(move, Fault) else as_answer(turns, index, move)


def _move_in(reply: Any) -> int | Fault:
    if isinstance(reply, int):
        return reply
    cause, detail, move = msgspec.convert(reply, Fault)
    return Fault(cause, detail[: 2 * LONGEST_DETAIL], move and move[:LONGEST_DETAIL])


def _garbled(reply: Any) -> NonsenseError:
    return NonsenseError(f"It wrote {reply!r:.200} into the channel that carries its moves.")

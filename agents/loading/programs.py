"""`exec:COMMAND`: a bot in any language, over JSON Lines. docs/bots.md has the protocol."""

import json
import shlex
import threading
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any

from cardzoo.agents.arena.answers import Answer, Cause, Fault, as_answer, pin
from cardzoo.agents.loading.process import BotError, BotProcess
from cardzoo.agents.loading.remote import RemoteBot, Session, read_json
from cardzoo.envs import Turn, Turns
from cardzoo.envs.core.history import read_moves
from cardzoo.envs.core.seeds import derive_seed
from cardzoo.envs.core.turns import decisions_of
from cardzoo.envs.core.variant import Variant

PROTOCOL = 1
SECONDS_TO_START = 30.0


def split_command(command: str) -> list[str]:
    """The command's arguments. Quotes and a leading ~ work as in a shell, and nothing else does."""
    try:
        arguments = shlex.split(command)
    except ValueError as error:
        raise ValueError(f"Cannot split the command {command!r:.100} into arguments: {error}.") from None
    if not arguments:
        raise ValueError("Give a command after exec:, as in 'exec:node bot.js'.")
    return [str(Path(word).expanduser()) if word.startswith("~/") else word for word in arguments]


class Program(RemoteBot):
    """A program as a contestant. It ends at `close()`, or when this object or this process does."""

    def __init__(
        self,
        command: str,
        name: str,
        move_timeout: float | None,
        stop: threading.Event | None,
        files: Callable[[], Mapping[str, str]] = dict,
    ) -> None:
        super().__init__(split_command(command), name, move_timeout, stop)
        self._files, self._wants_observation = files, False

    def _greet(self, process: BotProcess) -> None:
        pin(self.loaded, self._files(), self.name)
        process.allow(max(SECONDS_TO_START, self.move_timeout or 0))
        try:
            process.send(_line(type="hello", protocol=PROTOCOL))
            reply = read_json(process)
        except BotError as error:
            if error.fault.cause is Cause.TIMEOUT:
                raise BotError(Cause.TIMEOUT, f"{error} Does it answer hello, and flush after each line?") from None
            raise
        if not isinstance(reply, dict) or reply.get("protocol") != PROTOCOL:
            raise BotError(Cause.NONSENSE, f'It must answer hello with {{"protocol": {PROTOCOL}}}, not {_show(reply)}.')
        self._wants_observation = reply.get("observation") is True

    def _introduce(self, process: BotProcess, variant: Variant) -> None:
        """Each turn's view names the game and its options."""

    def _ask(self, process: BotProcess, turns: Turns, sessions: list[Session]) -> Iterator[Answer]:
        for index, session in enumerate(sessions):
            message = self._farewell() + self._describe(turns[index], session)
            process.allow(self.move_timeout)
            process.send(message)
            reply = read_json(process)
            if not isinstance(reply, dict) or reply.get("id") != session.id or "action" not in reply:
                shown = _show(reply).replace(session.id, "<the turn's id>")
                raise BotError(Cause.NONSENSE, f'An answer has the turn\'s "id" and an "action", unlike {shown}.')
            yield as_answer(turns, index, reply["action"])

    def _describe(self, turn: Turn, session: Session) -> bytes:
        due = decisions_of(turn)
        news = read_moves(due.variant, turn.seat, due.seen.logs[max(session.log_sent, due.seen.inherited[0]) :])
        session.log_sent = len(due.seen.logs)
        encoding = ("observation", "action_mask") if self._wants_observation else ()
        return _line(
            type="turn",
            id=session.id,
            legal=[turn.action_names[action] for action in turn.legal_actions],
            view=turn.view,
            history=[move._asdict() for move in news],
            seed=derive_seed("exec", int(due.keys[0]), int(due.variant.field(due.worlds, "steps")[0])) % 2**31,
            **{name: getattr(turn, name).tolist() for name in encoding},
        )

    def _farewell(self) -> bytes:
        return b"".join(_line(type="end", id=ended) for ended in self._take_ended())


class ExternalBot:
    """A program as an ordinary bot."""

    def __init__(self, command: str, move_timeout: float | None = None, *, name: str | None = None) -> None:
        self.command, self.move_timeout = command, move_timeout
        self._program = Program(command, name or f"exec:{command}", move_timeout, None)
        self._program.prepare(None)
        self.close = self._program.close

    def act(self, turn: Turn) -> int:
        """The program's move. If it fails this raises, and the next call starts it again."""
        answer = self._program.answer(Turns(decisions_of(turn)))[0]
        if answer is None:  # The game goes on with a new process, which is sent its whole history.
            del turn.memory[self._program.memory_key]
            return self.act(turn)
        if isinstance(answer, Fault):
            raise ChildProcessError(f"The bot {self._program.name} failed ({answer.cause}). {answer.detail}")
        return answer

    def __reduce__(self) -> tuple[Any, ...]:
        return ExternalBot, (self.command, self.move_timeout)


def _line(**message: Any) -> bytes:
    return json.dumps(message, separators=(",", ":")).encode() + b"\n"


def _show(reply: Any) -> str:
    return json.dumps(reply)[:200]

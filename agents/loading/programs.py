"""`exec:COMMAND`: a bot in any language, over JSON Lines. docs/bots.md has the protocol."""

import json
import re
import shlex
import shutil
import sys
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

from cardzoo.agents.arena.answers import Answer, Fault, as_answer
from cardzoo.agents.loading.remote import NonsenseError, RemoteBot, Session, Supervision, read_json
from cardzoo.agents.loading.sources import Files, digest, pin
from cardzoo.agents.loading.spec import AgentSpec
from cardzoo.envs import Turn, Turns
from cardzoo.envs.core.history import read_moves
from cardzoo.envs.core.seeds import derive_seed
from cardzoo.envs.core.turns import decisions_of
from cardzoo.envs.core.variant import Variant
from cardzoo.envs.util.module_files import checksum_of
from cardzoo.envs.util.processes import Child, NoAnswerError

PROTOCOL = 1
SECONDS_TO_START = 30.0
_SCRIPTS = (".py", ".js", ".mjs", ".ts", ".rb", ".lua", ".pl", ".php", ".jl", ".r", ".sh", ".jar", ".dll", ".wasm")


def split_command(command: str) -> list[str]:
    """The command's arguments. Quotes and a leading ~ work as in a shell, and nothing else does."""
    words = shlex.shlex(command, posix=True)
    words.whitespace_split, words.commenters = True, ""
    words.escape = "" if sys.platform == "win32" else "\\"  # There a backslash parts folders.
    try:
        arguments = list(words)
    except ValueError as error:
        raise ValueError(f"Cannot split the command {command!r:.100} into arguments: {error}.") from None
    if not arguments:
        raise ValueError("Give a command after exec:, as in 'exec:node bot.js'.")
    return [str(Path(word).expanduser()) if word.startswith("~/") else word for word in arguments]


@dataclass(frozen=True)
class ProgramSpec(AgentSpec):
    command: str

    PATTERN = re.compile(r"(?is)exec(?::(.*))?")

    @classmethod
    def from_match(cls, match: re.Match[str], bare_version: int | None) -> Self:
        return cls(match[0], match[1] or "")

    def make(self, **keywords: Any) -> "ExternalBot":
        return ExternalBot(self.command, **keywords)

    def contestant(self, name: str, **supervision: Any) -> "Program":
        rules = Supervision(**supervision)
        return Program(self, name, rules, self._readable(rules))

    @property
    def main_file(self) -> Path | None:
        """The first script that it names or, without one, the program if that is given by its path."""
        program, *words = split_command(self.command)
        files = [word for word in words if word.lower().endswith(_SCRIPTS)] + [program] * (
            Path(program).name != program
        )
        return Path(files[0]) if files else None

    @property
    def has_memory(self) -> bool:
        return True

    def files(self) -> Files:
        """The arguments that name files. A program on the PATH, or given by an absolute path or a link, is not one."""
        files = {}
        for index, word in enumerate(split_command(self.command)):
            path = Path(word)
            try:
                if path.is_file() and (
                    index or (path.name != word and not path.is_absolute() and not path.is_symlink())
                ):
                    files[f"{index}/{path.name}"] = path
            except OSError:  # Such as a whole script, which is too long for a file's name.
                continue
        return files

    def checksum(self) -> str | None:
        return digest(list(self.files().values())[:1])  # Later arguments may be files that the program writes.

    def loaded(self) -> Mapping[str, str]:
        """The scripts that it names or, without one, the program. Other files may be those that it writes."""
        program, *words = split_command(self.command)
        files = [word for word in words if word.lower().endswith(_SCRIPTS)] or [shutil.which(program) or program]
        return {Path(file).name: checksum for file in files if (checksum := checksum_of(Path(file)))}

    def relocated(self, folder: Path, names: Sequence[str]) -> Self:
        arguments = split_command(self.command)
        for name in names:
            arguments[int(name.partition("/")[0])] = str(folder / name)
        return replace(self, command=shlex.join(arguments))


class Program(RemoteBot):
    """A program as a contestant. It ends at `close()`, or when this object or this process does."""

    def __init__(self, spec: ProgramSpec, name: str, supervision: Supervision, readable: Sequence[Path]) -> None:
        super().__init__(name, supervision, readable)
        self._spec, self._arguments, self._wants_observation = spec, split_command(spec.command), False

    def _start(self, variant: Variant | None) -> Child:
        pin(self.loaded, self._spec.loaded(), self.name)
        return self._spawn(self._arguments)

    def _greet(self, process: Child) -> None:
        process.allow(max(SECONDS_TO_START, self._supervision.move_timeout or 0))
        process.send(_line(type="hello", protocol=PROTOCOL))
        try:
            reply = read_json(process)
        except NoAnswerError as error:
            raise NoAnswerError(f"{error} Does it answer hello, and flush after each line?") from None
        if not isinstance(reply, dict) or reply.get("protocol") != PROTOCOL:
            raise NonsenseError(f'It must answer hello with {{"protocol": {PROTOCOL}}}, not {_show(reply)}.')
        self._wants_observation = reply.get("observation") is True

    def _ask(self, process: Child, turns: Turns, sessions: list[Session]) -> Iterator[Answer]:
        for index, session in enumerate(sessions):
            process.send(self._farewell() + self._describe(turns[index], session))
            process.allow(self._supervision.move_timeout)
            reply = read_json(process)
            if not isinstance(reply, dict) or reply.get("id") != session.id or "action" not in reply:
                shown = _show(reply).replace(session.id, "<the turn's id>")
                raise NonsenseError(f'An answer has the turn\'s "id" and an "action", unlike {shown}.')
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
        spec = ProgramSpec(f"exec:{command}", command)
        self._program = spec.contestant(name or spec.label, move_timeout=move_timeout)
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
        assert isinstance(answer, int)
        return answer

    def __reduce__(self) -> tuple[Any, ...]:
        return ExternalBot, (self.command, self.move_timeout)


def _line(**message: Any) -> bytes:
    return json.dumps(message, separators=(",", ":")).encode() + b"\n"


def _show(reply: Any) -> str:
    return json.dumps(reply)[:200]

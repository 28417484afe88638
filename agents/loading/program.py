"""`exec:COMMAND`: a bot in any language."""

import re
import shlex
import shutil
import threading
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

from cardzoo.agents.loading.programs import ExternalBot, Program, split_command
from cardzoo.agents.loading.sources import Files, digest
from cardzoo.agents.loading.spec import AgentSpec
from cardzoo.envs.util.module_files import checksum_of

_SCRIPTS = (".py", ".js", ".mjs", ".ts", ".rb", ".lua", ".pl", ".php", ".jl", ".r", ".sh", ".jar", ".dll", ".wasm")


@dataclass(frozen=True)
class ProgramSpec(AgentSpec):
    command: str

    PATTERN = re.compile(r"(?is)exec(?::(.*))?")

    @classmethod
    def from_match(cls, match: re.Match[str], bare_version: int | None) -> Self:
        return cls(match[0], match[1] or "")

    def make(self, **keywords: Any) -> ExternalBot:
        return ExternalBot(self.command, **keywords)

    def contestant(
        self,
        name: str,
        *,
        isolate: bool = False,
        move_timeout: float | None = None,
        stop: threading.Event | None = None,
    ) -> Program:
        return Program(self.command, name, move_timeout, stop, self.loaded)

    def files(self) -> Files:
        """The arguments that name files. A program on the PATH, or given by an absolute path or a link, is not one."""
        files = {}
        for index, word in enumerate(split_command(self.command)):
            path = Path(word)
            try:
                if path.is_file() and (index or ("/" in word and not path.is_absolute() and not path.is_symlink())):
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

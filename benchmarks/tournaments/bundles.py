"""Games and entrants in a form that can be built elsewhere: in a thread, a process, or a machine without our disk."""

import hashlib
import importlib
import pickle
import shlex
import sys
import tempfile
import threading
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from importlib.machinery import PathFinder
from pathlib import Path
from typing import Any

import cloudpickle  # type: ignore[import-untyped]

from cardzoo import envs
from cardzoo.agents.base import Bot
from cardzoo.agents.external.answers import Contestant
from cardzoo.agents.external.guarded import GuardedBot
from cardzoo.agents.external.isolated import IsolatedBot
from cardzoo.agents.external.programs import ExternalBot, split_command
from cardzoo.agents.factory import as_bot, spec_kind, split_class_spec, split_policy_spec
from cardzoo.benchmarks.tournaments.entrants import Entrant
from cardzoo.benchmarks.tournaments.sources import Files, files_of_entrant, files_of_game, is_installed
from cardzoo.envs.core.variant import Variant
from cardzoo.envs.registry import make_variant, source_of

MAX_PARCEL_BYTES = 2**28

_unpacking = threading.Lock()
_unpacked: dict[str, tempfile.TemporaryDirectory[str]] = {}


@dataclass(frozen=True)
class Parcel:
    """Copies of files, by name. The main file comes first."""

    contents: dict[str, bytes]
    digest: str

    @classmethod
    def of(cls, files: Files) -> "Parcel | None":
        if sum(path.stat().st_size for path in files.values()) > MAX_PARCEL_BYTES:
            raise ValueError(
                f"{next(iter(files.values()))} and its files come to over {MAX_PARCEL_BYTES >> 20} MB, which is too "
                "much to send. Put the large ones on the workers, and let the bot open them there."
            )
        contents = {name: path.read_bytes() for name, path in files.items()}
        return cls(contents, hashlib.sha256(pickle.dumps(contents)).hexdigest()) if files else None

    def unpack(self) -> Path:
        """The folder with the files, which imports now look in first."""
        with _unpacking:
            if self.digest not in _unpacked:
                unpacked = tempfile.TemporaryDirectory(prefix="cardzoo-", dir=_workers_folder())
                for name, content in self.contents.items():
                    path = Path(unpacked.name, name)
                    path.parent.mkdir(parents=True, exist_ok=True)
                    path.write_bytes(content)
                    path.chmod(0o700)
                _unpacked[self.digest] = unpacked
            folder = Path(_unpacked[self.digest].name)
            self._forget_other_versions(folder)
            sys.path[:] = [str(folder), *(entry for entry in sys.path if entry != str(folder))]
            importlib.invalidate_caches()
        return folder

    def _forget_other_versions(self, folder: Path) -> None:
        """A worker outlives a run, and may have imported an earlier file of the same name."""
        tops = {name.partition("/")[0].removesuffix(".py") for name in self.contents}
        others = tuple(each.name for each in _unpacked.values() if Path(each.name) != folder)
        for name, module in list(sys.modules.items()):
            if name.partition(".")[0] in tops and str(getattr(module, "__file__", "")).startswith(others):
                del sys.modules[name]


def _workers_folder() -> str:
    """Dask clears this away even if the worker is killed."""
    from distributed import get_worker

    return get_worker().local_directory


@dataclass(frozen=True)
class GameRecipe:
    source: str
    options: dict[str, Any]
    parcel: Parcel | None

    @classmethod
    def of(cls, variant: Variant, *, with_files: bool) -> "GameRecipe":
        parcel = Parcel.of(files_of_game(variant.game)) if with_files else None
        return cls(source_of(variant.game), variant.options, parcel)

    def build(self) -> Variant:
        source = self.source
        if self.parcel is not None:
            folder = self.parcel.unpack()
            source = str(folder / Path(source).name) if source.endswith(".py") else source
        return make_variant(envs.register(source), self.options)


@dataclass(frozen=True)
class BotRecipe:
    name: str
    agent: Any  # A spec, a bot, or a pickled bot.
    isolate: bool
    move_timeout: float | None
    parcel: Parcel | None

    @classmethod
    def of(
        cls, entrant: Entrant, isolate: bool, move_timeout: float | None, *, travels: bool, with_files: bool
    ) -> "BotRecipe":
        isolate = isolate and not entrant.is_built_in
        agent: Any = entrant.spec
        if agent is None:
            agent = _pickled(entrant) if travels or isolate else entrant.bot
        parcel = Parcel.of(files_of_entrant(entrant)) if with_files else None
        return cls(entrant.name, agent, isolate, move_timeout, parcel)

    def build(self, stop: threading.Event) -> Contestant:
        agent = self.agent
        if self.parcel is not None:
            folder = self.parcel.unpack()
            agent = _relocated(agent, self.parcel, folder) if isinstance(agent, str) else agent
        if isinstance(agent, str) and spec_kind(agent) == "exec":
            return ExternalBot(agent.partition(":")[2], self.move_timeout, name=self.name, stop=stop)
        create: Callable[[], Bot] = partial(pickle.loads if isinstance(agent, bytes) else as_bot, agent)
        if not self.isolate:
            return GuardedBot(create)
        # The bot's own folder goes first, in case that of another version of it is on the path.
        source = (split_class_spec(agent) or ("",))[0] if isinstance(agent, str) else ""
        own = [str(Path(source).expanduser().resolve().parent)] if source.endswith(".py") else []
        return IsolatedBot(create, self.name, self.move_timeout, stop, [*own, *sys.path])


def _relocated(spec: str, parcel: Parcel, folder: Path) -> str:
    """The spec with the copies in place of the files that it names."""
    if spec_kind(spec) == "exec":
        arguments = split_command(spec.partition(":")[2])
        for name in parcel.contents:
            arguments[int(name.partition("/")[0])] = str(folder / name)
        return f"exec:{shlex.join(arguments)}"
    source, rest = split_policy_spec(spec) or split_class_spec(spec) or ("", "")
    is_file = source.lower().endswith((".py", ".npz"))
    return f"{folder / next(iter(parcel.contents))}:{rest}" if is_file else spec


def _pickled(entrant: Entrant) -> bytes:
    """The bot, together with its class if another process could not import that."""
    module = sys.modules[type(entrant.bot).__module__]
    top, file = module.__name__.partition(".")[0], getattr(module, "__file__", None)
    by_value = top != "cardzoo" and file and not is_installed(Path(file)) and not PathFinder.find_spec(top)
    if by_value:
        cloudpickle.register_pickle_by_value(module)
    try:
        return cloudpickle.dumps(entrant.bot)
    except Exception as error:
        raise ValueError(
            f"The bot {entrant.name} cannot be sent to another process ({type(error).__name__}: {error}). "
            "Enter it by its spec, as in 'my_bot.py:MyBot', so that each process creates its own."
        ) from error
    finally:
        if by_value:
            cloudpickle.unregister_pickle_by_value(module)

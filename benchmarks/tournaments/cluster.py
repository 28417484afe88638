"""Playing on a Dask cluster, whose workers need not share our disk. Importing this needs the `dask` extra."""

import asyncio
import hashlib
import logging
import pickle
import secrets
import shutil
import sys
import threading
from collections.abc import Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager, suppress
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import Any

import distributed

from cardzoo import envs
from cardzoo.agents.loading.sources import Files, files_around, python_files
from cardzoo.benchmarks.tournaments.play import Host, Setup
from cardzoo.envs.core.variant import Variant
from cardzoo.envs.registry import make_variant, source_of
from cardzoo.envs.util.processes import ProcessError

SECONDS_TO_CONNECT = 10
MAX_BYTES_TO_SEND = 2**28

Contents = dict[str, bytes]  # Copies of files, by name.
log = logging.getLogger("cardzoo.tournament")

# On a worker. It outlives a run, and so do the games that it has registered, with their files.
_loading_games = threading.Lock()
_imported: dict[str, Path] = {}


@contextmanager
def client_of(address: str) -> Iterator[Any]:
    try:
        client = distributed.Client(address, timeout=SECONDS_TO_CONNECT, set_as_default=False)
    except (OSError, ValueError) as error:
        raise ValueError(f"Cannot reach a Dask scheduler at {address}. Start one with `dask scheduler`.") from error
    with client:
        if not client.nthreads():
            log.warning("Waiting for workers. Start each with: dask worker %s", address)
        try:
            yield client
        except distributed.KilledWorker as error:
            raise ProcessError("A worker died again and again, perhaps for lack of memory.") from error
        except CancelledError as error:
            raise ConnectionError(f"The Dask scheduler at {address} went away, or cancelled the run.") from error


@contextmanager
def connect(setup: Setup, address: str) -> Iterator[tuple[Any, Any]]:
    """Yields a function that submits a task of `Host.work`, and one that counts the workers' threads."""
    games = {key: _pack_game(variant) for key, variant in setup.variants.items()}
    bots = {name: (spec.portable(), contents_of(spec.files())) for name, spec in setup.specs.items()}
    delivery = _Delivery(pickle.dumps((games, bots, setup.limits)))
    with client_of(address) as client:
        executor = client.get_executor(pure=False)
        try:
            client.register_plugin(_Cleanup(delivery.name, client.id))
            client.register_plugin(delivery)
            yield partial(executor.submit, _work, delivery.name), lambda: sum(client.nthreads().values()) or 1
        finally:
            with suppress(Exception):  # The cluster may be gone, and then so are its bots.
                executor.shutdown(wait=False)
                client.unregister_worker_plugin(delivery.name)


def contents_of(files: Files) -> Contents:
    if sum(path.stat().st_size for path in files.values()) > MAX_BYTES_TO_SEND:
        raise ValueError(
            f"{next(iter(files.values()))} and its files come to over {MAX_BYTES_TO_SEND >> 20} MB, which is too "
            "much to send. Put the large ones on the workers, and let the bot open them there."
        )
    return {name: path.read_bytes() for name, path in files.items()}


class _Delivery(distributed.WorkerPlugin):
    """The scheduler hands it to each worker once, and to one that joins later before its first task."""

    def __init__(self, packed: bytes) -> None:
        self.name, self._packed, self._release = f"cardzoo-{secrets.token_hex(8)}", packed, version("cardzoo")

    def setup(self, worker: Any) -> None:
        # Dask clears its own folder away even if the worker is killed.
        self._folder = Path(worker.local_directory, self.name).resolve()
        self.host = Host(self._unpack)

    async def teardown(self, worker: Any) -> None:
        await asyncio.to_thread(self.host.close)  # The worker's event loop must not wait for bots to leave.
        await asyncio.to_thread(shutil.rmtree, self._folder, ignore_errors=True)

    def _unpack(self) -> Setup:
        if self._release != version("cardzoo"):
            raise ValueError(f"A worker has cardzoo {version('cardzoo')}. Install {self._release} on all of them.")
        games, bots, limits = pickle.loads(self._packed)
        specs = {
            name: spec.relocated(_write(files, self._folder / str(number)), list(files)) if files else spec
            for number, (name, (spec, files)) in enumerate(bots.items())
        }
        return Setup({key: _unpack_game(self._folder.parent, *game) for key, game in games.items()}, specs, limits)


class _Cleanup(distributed.SchedulerPlugin):
    """Takes a run's delivery back when its client leaves, also if that was killed."""

    def __init__(self, name: str, client: str) -> None:
        self.name, self._client = name, client

    def remove_client(self, scheduler: Any, client: str) -> None:
        if client == self._client:
            scheduler.loop.add_callback(self._take_back, scheduler)

    async def _take_back(self, scheduler: Any) -> None:
        scheduler.remove_plugin(self.name)
        if self.name in scheduler.worker_plugins:
            await scheduler.unregister_worker_plugin(None, self.name)


def _work(run: str, *task: Any) -> Any:
    if not isinstance(delivery := distributed.get_worker().plugins.get(run), _Delivery):
        raise CancelledError  # The run has ended.
    return delivery.host.work(*task)


def _write(contents: Contents, folder: Path) -> Path:
    for name, content in contents.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)
        (folder / name).chmod(0o700)
    return folder


def _pack_game(variant: Variant) -> tuple[str, dict[str, Any], Contents]:
    files = python_files(source := source_of(variant.game))
    around = files_around(Path(source).parent) if files and source.endswith(".py") else {}
    return source, variant.options, contents_of(files | around)


def _unpack_game(home: Path, source: str, options: dict[str, Any], contents: Contents) -> Variant:
    folder = home / f"cardzoo-game-{hashlib.sha256(pickle.dumps(contents)).hexdigest()[:16]}"
    with _loading_games:
        if not folder.exists():
            _write(contents, folder)
        if contents and source.endswith(".py"):
            source = str(folder / Path(source).name)
        elif contents and _imported.setdefault(source, folder) != folder:
            raise ValueError(f"{source} has changed since a worker loaded it. Restart the workers.")
        elif contents and str(folder) not in sys.path:
            sys.path.insert(0, str(folder))
        return make_variant(envs.register(source), options)

"""Playing chunks on a Dask cluster. Importing this needs the `dask` extra."""

import asyncio
import logging
import pickle
import secrets
from collections.abc import Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager, suppress
from typing import Any

import distributed

from cardzoo.benchmarks.tournaments.bundles import Cargo
from cardzoo.benchmarks.tournaments.executors import CHUNKS_PER_WORKER, WORKER_DIED, Workers, submitter
from cardzoo.benchmarks.tournaments.worker import dismiss, receive

SECONDS_TO_CONNECT = 10

log = logging.getLogger("cardzoo.tournament")


class _Delivery(distributed.WorkerPlugin):
    """The scheduler hands a plugin to each worker once, and to one that joins later before its first task."""

    def __init__(self, run: str, cargo: Cargo) -> None:
        self.name, self._run, self._cargo = f"cardzoo-{run}", run, pickle.dumps(cargo)

    def setup(self, worker: Any) -> None:
        receive(self._run, self._cargo)

    async def teardown(self, worker: Any) -> None:
        await asyncio.to_thread(dismiss, self._run)  # The worker's event loop must not wait for bots to leave.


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
            raise ChildProcessError(WORKER_DIED) from error
        except CancelledError as error:
            raise ConnectionError(f"The Dask scheduler at {address} went away, or cancelled the run.") from error


@contextmanager
def connect(cargo: Cargo, address: str) -> Iterator[Workers]:
    with client_of(address) as client:
        run, executor = secrets.token_hex(8), client.get_executor(pure=False)
        delivery = _Delivery(run, cargo)
        try:
            client.register_plugin(delivery)
            yield Workers(submitter(executor, run), lambda: CHUNKS_PER_WORKER * (sum(client.nthreads().values()) or 1))
        finally:
            with suppress(Exception):  # The cluster may be gone, and then so are its bots.
                executor.shutdown(wait=False)
                client.unregister_worker_plugin(delivery.name)

"""The one supervisor of child processes, on POSIX and on Windows.

A `Child` is any program that we talk to through pipes. A `Worker` is a Python child that calls functions for us, and a
`Pool` is several workers. No child outlives its parent or gets its Ctrl-C, and none searches the working directory for
modules. `multiprocessing` and the pools that are built on it promise none of this.
"""

import faulthandler
import importlib
import json
import math
import os
import pickle
import queue
import signal
import subprocess
import sys
import threading
import traceback
import weakref
from collections.abc import Callable, Collection, Mapping, Sequence
from concurrent.futures import FIRST_COMPLETED, CancelledError, Future, ThreadPoolExecutor, wait
from contextlib import suppress
from functools import partial
from importlib.machinery import ModuleSpec, PathFinder
from pathlib import Path
from time import monotonic
from types import SimpleNamespace
from typing import IO, Any, BinaryIO, TypeVar

from cardzoo.envs.util.module_files import folder_of, is_users
from cardzoo.envs.util.process_groups import ProcessGroup

T = TypeVar("T")

LONGEST_LINE = 2**20
PIPE_THREAD = "cardzoo-pipe"  # The name of the threads that serve pipes, since Windows cannot wait on several at once.
_LAST_WORDS = 4000  # Bytes.
_READ_SIZE = 2**16
_SECONDS_BETWEEN_CHECKS = 0.2
_SECONDS_TO_LEAVE = 1.0


class ProcessError(ChildProcessError):
    """The process has ended, or is of no more use. The message says why, in sentences about "it"."""


class NoAnswerError(ProcessError):
    """Its time is up."""


class LongLineError(ProcessError):
    """It wrote more than `LONGEST_LINE` bytes without a line end."""


class Child:
    """A process, with all that it starts. Any thread may close it.

    Every wait ends at the limit that `allow` last set, or with a `CancelledError` once `stop` is set. `on_errors` gets
    what it writes to standard error, which is otherwise our own. `command` may also be a function that starts the
    process in a group, and returns something like a `Popen`.
    """

    def __init__(
        self,
        command: Sequence[str] | Callable[[ProcessGroup], Any],
        on_errors: Callable[[bytes], object] | None = None,
        stop: threading.Event | None = None,
        **popen: Any,
    ) -> None:
        self._group, self._stop = ProcessGroup(), stop or threading.Event()
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE if on_errors else None}
        try:
            start = command if callable(command) else lambda group: group.start(command, bufsize=0, **pipes, **popen)
            self._process = start(self._group)
        except BaseException:
            self._group.kill()
            raise
        self.pid: int = self._process.pid
        self._changed, self._closing = threading.Condition(), threading.Lock()
        self._received, self._last_words, self._wanted = bytearray(), b"", 0
        self._is_cut_off, self._has_answered, self._reason = False, False, ""
        self.closed = threading.Event()
        self._outbox: queue.SimpleQueue[bytes | None] = queue.SimpleQueue()
        self._serve(self._write, self._process.stdin)
        self._serve(self._read, self._process.stdout)
        self._relay = on_errors and self._serve(self._read_errors, self._process.stderr, on_errors)
        self.allow(None)

    def allow(self, seconds: float | None) -> None:
        """Start the clock."""
        self._allowed, self._deadline = seconds, math.inf if seconds is None else monotonic() + seconds

    def send(self, message: bytes) -> None:
        """It does not wait. If the process cannot take the message, the next read says so."""
        if self._has_answered:  # Until then, what it has said may be why it does not start.
            self._last_words = b""
        self._outbox.put(message)

    def read(self, size: int) -> bytes:
        return self._take(size, lambda: size if len(self._received) >= size else 0)

    def read_line(self) -> bytes:
        def length() -> int:
            end = self._received.find(b"\n", 0, LONGEST_LINE + 1) + 1
            if not end and len(self._received) > LONGEST_LINE:
                raise LongLineError(f"It wrote more than {LONGEST_LINE:,} bytes for one answer.")
            return end

        return self._take(LONGEST_LINE, length)

    def close(self, *, patiently: bool = False, reason: str = "") -> None:
        """Kill it, or `patiently` end its input and first give it a moment to leave. Reads give the `reason`."""
        with self._closing:
            if self.closed.is_set():
                return
            self._reason = reason
            self._outbox.put(None)
            try:
                self._status(_SECONDS_TO_LEAVE * patiently)
            finally:
                self._group.kill()
                self._process.kill()  # In case it has left the group.
                self._process.wait()
                self.closed.set()
                self._cut_off()
            if self._relay and self._relay is not threading.current_thread():
                self._relay.join(_SECONDS_TO_LEAVE)

    def _take(self, most: int, length: Callable[[], int]) -> bytes:
        has_exited = is_late = False
        with self._changed:
            self._wanted = most
            self._changed.notify_all()
            while not (size := length()) and not self._is_cut_off and not has_exited:
                if self._stop.is_set():
                    raise CancelledError
                if is_late:
                    raise NoAnswerError(f"It gave no answer within {self._allowed:g} s.")
                # After an exit, or if we were held up ourselves, an answer may still be in the pipe. So wait once more.
                left = self._deadline - monotonic()
                has_exited, is_late = self._process.poll() is not None, left <= 0
                self._changed.wait_for(lambda: length() or self._is_cut_off, min(abs(left), _SECONDS_BETWEEN_CHECKS))
            taken = bytes(self._received[:size])
            del self._received[:size]
        if not size:
            raise CancelledError if self._stop.is_set() else self._ending()
        self._has_answered = True
        return taken

    def _status(self, seconds: float) -> int | None:
        with suppress(subprocess.TimeoutExpired):
            return self._process.wait(seconds)
        return None

    def _ending(self) -> ProcessError:
        status = self._status(_SECONDS_TO_LEAVE)
        self.close()
        if self._reason:
            how = self._reason
        elif status is None:
            how = "It closed its standard input or output."
        elif status < 0:
            how = f"It was ended by signal {-status} ({signal.strsignal(-status)})."
        else:
            how = f"It exited with status {status}."
        return ProcessError(f"{how}\n{self._last_words.decode(errors='replace')}".rstrip())

    def _cut_off(self) -> None:
        with self._changed:
            self._is_cut_off = True
            self._changed.notify_all()

    def _serve(self, work: Callable[..., None], pipe: IO[bytes], *arguments: Any) -> threading.Thread:
        def serve() -> None:
            with suppress(OSError), pipe:
                work(pipe.fileno(), *arguments)

        thread = threading.Thread(target=serve, name=PIPE_THREAD, daemon=True)
        thread.start()
        return thread

    def _write(self, pipe: int) -> None:
        try:
            while (message := self._outbox.get()) is not None:
                rest = memoryview(message)
                while rest:
                    rest = rest[os.write(pipe, rest) :]
        except OSError:
            self._cut_off()

    def _read(self, pipe: int) -> None:
        try:
            while not self.closed.is_set() and (data := os.read(pipe, _READ_SIZE)):
                with self._changed:
                    self._received += data
                    self._changed.notify_all()
                    # A flood stays in the pipe, and out of our memory.
                    self._changed.wait_for(lambda: len(self._received) <= self._wanted or self.closed.is_set())
        finally:
            self._cut_off()

    def _read_errors(self, pipe: int, on_errors: Callable[[bytes], object]) -> None:
        while data := os.read(pipe, _READ_SIZE):
            self._last_words = (self._last_words + data)[-_LAST_WORDS:]
            on_errors(data)


def python_command(main: str, *arguments: str) -> list[str]:
    """For a `Child` that calls "module:function" with its requests and replies, which are binary files.

    It has our `sys.path` less the working directory. The modules that we have imported from there are still found, so
    that what we pickle can be read.
    """
    here = Path.cwd().resolve()
    path = [entry for entry in sys.path if isinstance(entry, str) and Path(entry).resolve() != here]
    specs = {name: getattr(module, "__spec__", None) for name, module in sys.modules.copy().items() if "." not in name}
    local = [
        name for name, spec in specs.items() if path != sys.path and is_users(name, spec) and folder_of(spec) == here
    ]
    start = [*main.split(":"), path, str(here), local]
    return [sys.executable, "-P", "-c", f"from {__name__} import begin; begin()", json.dumps(start), *arguments]


def begin() -> None:
    """The first code of a Python child."""
    module, name, path, here, local = json.loads(sys.argv.pop(1))

    def find_spec(name: str, *_: Any) -> ModuleSpec | None:
        return PathFinder.find_spec(name, [here]) if name in local else None

    sys.path[:] = dict.fromkeys([*path, *sys.path])
    sys.meta_path.insert(sys.meta_path.index(PathFinder), SimpleNamespace(find_spec=find_spec))
    # The pipes move out of the way, so that nothing that the child prints or reads can touch them.
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    sys.stdout = sys.stderr
    faulthandler.enable()
    getattr(importlib.import_module(module), name)(requests, replies)


class Worker:
    """A Python process that calls functions for us, one at a time. It starts at the first call, and after a failure.

    Functions, arguments and results are pickled, so they are for our own code and not for an entrant's. `first` is
    called at each start. `environment` adds to ours. `on_errors` and `stop` are those of a `Child`.
    """

    def __init__(
        self,
        first: Callable[[], object] | None = None,
        *,
        environment: Mapping[str, str] | None = None,
        on_errors: Callable[[bytes], object] | None = None,
        stop: threading.Event | None = None,
    ) -> None:
        self._first, self._environment, self._on_errors, self._stop = first, dict(environment or {}), on_errors, stop
        self._child: Child | None = None
        self._lock = threading.RLock()

    def call(self, function: Callable[..., T], *arguments: Any, seconds: float | None = None) -> T:
        """The function's result, or its exception. A `ProcessError` means that the process died or took too long."""
        with self._lock:
            request = pickle.dumps((function, arguments))
            child = self._child or self._start()
            try:
                child.allow(seconds)
                child.send(_framed(request))
                reply = child.read(int.from_bytes(child.read(8)))
            except BaseException:  # An answer may be on its way, and would be taken for the next one.
                self.close(patiently=False)
                raise
        result, error, where = pickle.loads(reply)
        if error is not None:
            raise error from RuntimeError(f"In the child process:\n{where}")
        return result

    def _start(self) -> Child:
        child = Child(
            python_command(f"{__name__}:_work"), self._on_errors, self._stop, env=os.environ | self._environment
        )
        self._child, self._finalizer = child, weakref.finalize(self, child.close)
        try:
            if self._first is not None:
                self.call(self._first)
        except BaseException:
            self.close(patiently=False)
            raise
        return child

    def close(self, *, patiently: bool = True) -> None:
        """End the process. A call that another thread is waiting for gets a `ProcessError`."""
        child, self._child = self._child, None
        if child is not None:
            self._finalizer.detach()
            child.close(patiently=patiently)


def _framed(message: bytes) -> bytes:
    return len(message).to_bytes(8) + message


def _work(requests: BinaryIO, replies: BinaryIO) -> None:
    while size := int.from_bytes(requests.read(8)):
        try:
            function, arguments = pickle.loads(requests.read(size))
            reply = pickle.dumps((function(*arguments), None, None))
        except Exception as error:
            where = traceback.format_exc()
            try:
                pickle.loads(reply := pickle.dumps((None, error, where)))
            except Exception:
                reply = pickle.dumps((None, RuntimeError(f"{type(error).__name__}: {error}"), where))
        replies.write(_framed(reply))
        replies.flush()


class Pool(ThreadPoolExecutor):
    """Up to `count` workers, which start as work comes. Each first calls `initializer(*arguments)`.

    Shutting it down cancels what is left, and kills the workers that are busy. The keywords are those of a `Worker`.
    """

    def __init__(
        self, count: int, initializer: Callable[..., object] | None = None, *arguments: Any, **keywords: Any
    ) -> None:
        super().__init__(count)
        self._stop = threading.Event()
        first = initializer and partial(initializer, *arguments)
        self._workers = [Worker(first, stop=self._stop, **keywords) for _ in range(count)]
        self._idle = list(self._workers)

    def submit(self, function: Callable[..., T], /, *arguments: Any, **keywords: Any) -> Future[T]:
        return super().submit(self._call, partial(function, *arguments, **keywords))

    def _call(self, function: Callable[[], T]) -> T:
        worker = self._idle.pop()  # There is one for each thread.
        try:
            return worker.call(function)
        finally:
            self._idle.append(worker)

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = True) -> None:
        self._stop.set()
        super().shutdown(cancel_futures=True)
        with ThreadPoolExecutor(len(self._workers)) as closers:
            list(closers.map(Worker.close, self._workers))


def first_done(futures: Collection[Future[T]]) -> Future[T]:
    """It waits in short steps, since on Windows Ctrl-C does not end a wait."""
    while not (done := [future for future in futures if future.done()]):
        wait(futures, _SECONDS_BETWEEN_CHECKS, FIRST_COMPLETED)
    return done[0]

"""A bot's process: lines in and out within limits of time and size, and an end that leaves nothing behind."""

import math
import os
import select
import signal
import subprocess
import sys
import threading
from collections.abc import Sequence
from concurrent.futures import CancelledError
from contextlib import suppress
from time import monotonic

from cardzoo.agents.arena.answers import LONGEST_DETAIL, Cause, Fault
from cardzoo.envs.util.text import printable

LONGEST_LINE = 2**20
MOST_RELAYED = 2**16
_READ_SIZE = 2**16
_SECONDS_BETWEEN_CHECKS = 0.2
_SECONDS_TO_LEAVE = 1.0
# Leads the bot's process group, and kills all of it when its own input closes: even if we were killed outright.
_WATCHDOG = ("/bin/sh", "-c", "read -r line; kill -s KILL 0")


class BotError(Exception):
    """The process can no longer be used."""

    def __init__(self, cause: Cause, detail: str) -> None:
        super().__init__(detail)
        self.fault = Fault(cause, detail)


class Relay:
    """Passes what a bot prints on to our standard error, harmless and within a limit that outlasts its restarts."""

    def __init__(self, name: str) -> None:
        self._prefix = f"[{printable(name):.40}] "
        self._room = MOST_RELAYED
        self._unfinished = b""

    def write(self, data: bytes) -> None:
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


class BotProcess:
    """Every wait ends at the limit that `allow` last set, or with a `CancelledError` once `stop` is set."""

    def __init__(self, arguments: Sequence[str], relay: Relay, stop: threading.Event) -> None:
        if os.name != "posix":
            raise OSError("bots in processes of their own need Linux, macOS or WSL")
        self._relay, self._stop = relay, stop
        pipe, nowhere = subprocess.PIPE, subprocess.DEVNULL
        self._watchdog = subprocess.Popen(_WATCHDOG, stdin=pipe, stdout=nowhere, stderr=nowhere, process_group=0)
        try:
            self._bot = subprocess.Popen(
                arguments, bufsize=0, stdin=pipe, stdout=pipe, stderr=pipe, process_group=self._watchdog.pid
            )
        except BaseException:
            self._watchdog.communicate()
            raise
        assert self._bot.stdin and self._bot.stdout and self._bot.stderr
        self._pipes = self._bot.stdin, self._bot.stdout, self._bot.stderr
        self._input, self._output, self._errors = (each.fileno() for each in self._pipes)
        os.set_blocking(self._input, False)
        self._poll = select.poll()
        self._poll.register(self._output, select.POLLIN)
        self._poll.register(self._errors, select.POLLIN)
        self._received = bytearray()
        self._last_words = b""
        self._output_closed = False
        self.allow(None)

    def allow(self, seconds: float | None) -> None:
        """Start the clock."""
        self._allowed = seconds
        self._deadline = math.inf if seconds is None else monotonic() + seconds

    def send(self, message: bytes) -> None:
        self._last_words = b""
        rest = memoryview(message)
        while rest:
            try:
                rest = rest[os.write(self._input, rest) :]
            except BrokenPipeError:
                raise self._crash() from None
            except BlockingIOError:
                self._poll.register(self._input, select.POLLOUT)
                try:
                    self._wait()
                finally:
                    self._poll.unregister(self._input)

    def read_line(self) -> bytes:
        while (end := self._received.find(b"\n", 0, LONGEST_LINE + 1)) < 0:
            self._wait()
        line = bytes(self._received[:end])
        del self._received[: end + 1]
        return line

    def _wait(self) -> None:
        """Wait a little for the bot to read or write, and raise if it never will."""
        if self._stop.is_set():
            raise CancelledError
        if len(self._received) > LONGEST_LINE:
            raise BotError(Cause.LONG_LINE, f"It wrote more than {LONGEST_LINE:,} bytes for one answer.")
        # Noted before the pipes are read, so that an answer that is already there always counts.
        left, has_exited = self._deadline - monotonic(), self._bot.poll() is not None
        if self._output_closed:
            raise self._crash()
        if self._exchange(0 if has_exited else min(max(left, 0), _SECONDS_BETWEEN_CHECKS)) - {self._errors}:
            return
        if has_exited:
            raise self._crash()
        if left <= 0:
            raise BotError(Cause.TIMEOUT, f"It gave no answer within {self._allowed:g} s.")

    def _exchange(self, seconds: float) -> set[int]:
        """Take in what the bot has written, and return the pipes that were ready."""
        ready = {pipe for pipe, _ in self._poll.poll(1000 * seconds)}
        for pipe in ready - {self._input}:
            data = os.read(pipe, _READ_SIZE)
            if not data:
                self._poll.unregister(pipe)
                self._output_closed |= pipe == self._output
            elif pipe == self._errors:
                self._last_words = (self._last_words + data)[-LONGEST_DETAIL:]
                self._relay.write(data)
            elif len(self._received) <= LONGEST_LINE:
                self._received += data
        return ready

    def _await_exit(self) -> int | None:
        deadline = monotonic() + _SECONDS_TO_LEAVE
        while monotonic() < deadline:
            status = self._bot.poll()
            if not self._exchange(0.002 if status is None else 0) and status is not None:
                break
        return self._bot.poll()

    def _crash(self) -> BotError:
        status = self._await_exit()
        if status is None:
            how = "It closed its standard input or output."
        elif status < 0:
            how = f"It was ended by signal {-status} ({signal.strsignal(-status)})."
        else:
            how = f"It exited with status {status}."
        return BotError(Cause.CRASH, f"{how}\n{self._last_words.decode(errors='replace')}".rstrip())

    def close(self, farewell: bytes | None = None) -> None:
        """Kill the bot and all that it started. With a farewell, it first gets that and a moment to leave by itself."""
        try:
            if farewell is not None:
                self.allow(_SECONDS_TO_LEAVE)
                with suppress(BotError, CancelledError):
                    self.send(farewell)
                    self._pipes[0].close()
                    self._await_exit()
        finally:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(self._watchdog.pid, signal.SIGKILL)
            self._bot.kill()  # In case it has left the group.
            self._bot.wait()
            self._watchdog.communicate()
            for pipe in self._pipes:
                pipe.close()
            self._relay.finish()

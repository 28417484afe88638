"""Keeping hold of a process and of all that it starts, so that they end when we do, even if we are killed outright."""

import os
import signal
import subprocess
import sys
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

if sys.platform == "win32":
    import ctypes
    from ctypes import wintypes

    _CREATE_SUSPENDED, _KILL_ON_CLOSE, _EXTENDED_LIMITS = 0x4, 0x2000, 9

    class ProcessGroup:
        """A job object. Windows ends its processes when the last handle to it closes."""

        def __init__(self) -> None:
            self._kernel = ctypes.WinDLL("kernel32", use_last_error=True)
            self._kernel.CreateJobObjectW.restype = wintypes.HANDLE
            self._job = wintypes.HANDLE(self._kernel.CreateJobObjectW(None, None))
            limits = (ctypes.c_uint32 * 36)()  # A JOBOBJECT_EXTENDED_LIMIT_INFORMATION, whose fifth word has the flags.
            limits[4] = _KILL_ON_CLOSE
            if not self._kernel.SetInformationJobObject(self._job, _EXTENDED_LIMITS, limits, ctypes.sizeof(limits)):
                raise ctypes.WinError(ctypes.get_last_error())

        def start(self, command: Sequence[str], **keywords: Any) -> subprocess.Popen[bytes]:
            # It is suspended until it is in the job, or it could start a child outside.
            flags = subprocess.CREATE_NEW_PROCESS_GROUP | _CREATE_SUSPENDED
            # Windows would else look for the program in the working directory first.
            os.environ["NODEFAULTCURRENTDIRECTORYINEXEPATH"] = "1"
            given = keywords.pop("env", None) or os.environ
            environment = {**given, "PYTHONIOENCODING": "utf-8"}  # A pipe would else get a legacy code page.
            process = subprocess.Popen(command, creationflags=flags, env=environment, **keywords)
            handle = wintypes.HANDLE(int(process._handle))  # noqa: SLF001
            if not self._kernel.AssignProcessToJobObject(self._job, handle):
                process.kill()
                raise ctypes.WinError(ctypes.get_last_error())
            ctypes.WinDLL("ntdll").NtResumeProcess(handle)
            return process

        def kill(self) -> None:
            self._kernel.CloseHandle(self._job)

else:

    class ProcessGroup:
        """Its leader is a shell that kills the group when its input closes. Ctrl-C does not reach the group."""

        def __init__(self) -> None:
            command, nowhere = ("/bin/sh", "-c", "read -r line; kill -s KILL 0"), subprocess.DEVNULL
            self._leader = subprocess.Popen(
                command, stdin=subprocess.PIPE, stdout=nowhere, stderr=nowhere, env={}, process_group=0
            )
            self.id = self._leader.pid

        def start(self, command: Sequence[str], **keywords: Any) -> subprocess.Popen[bytes]:
            return subprocess.Popen(command, process_group=self.id, **keywords)

        def kill(self) -> None:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(self.id, signal.SIGKILL)
            self._leader.communicate()

"""Running a bot's process under bubblewrap, where it sees only its own files and the installed libraries.

The namespaces take away the network and all other processes. A filter takes away the system calls that lead round
them. A thread of ours adds up the memory and the threads of all its processes, for which the kernel has no limit that
an ordinary user can set. docs/bots.md says what this does not stop.
"""

import errno
import functools
import importlib.util
import json
import os
import platform
import shutil
import struct
import sys
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path

from cardzoo.envs.kit.cache import cache_folder
from cardzoo.envs.util.module_files import is_installed
from cardzoo.envs.util.processes import PIPE_THREAD, Child, ProcessError

MOST_MEMORY = 2**31
MOST_TEMPORARY = 2**28  # In each of /tmp and /dev/shm.
MOST_THREADS = 128  # Of all its processes together.
_MOST_OPEN_FILES = 512
_SECONDS_BETWEEN_COUNTS = 0.05
_KINDS_OF_MEMORY = (b"RssAnon:", b"RssShmem:", b"VmPTE:", b"VmSwap:")

_IN_A_PREFIX = ("bin", "sbin", "lib", "lib32", "lib64", "libexec", "share", "pyvenv.cfg")
_SYSTEM = ("/etc/alternatives", "/etc/ld.so.cache", "/etc/localtime", "/sys/devices/system/cpu")
_PASSED_ON = ("NUMBA_BOUNDSCHECK", "NUMBA_DISABLE_JIT", "NUMBA_CPU_NAME", "NUMBA_CPU_FEATURES")  # They name our cache.

# By processor: its number to seccomp, and each refused call's.
_PROCESSORS = {"x86_64": (0xC000003E, 0), "aarch64": (0xC00000B7, 1)}
_REFUSED_CALLS = {
    "socket": (41, 198),  # Some kinds, such as a virtual machine's line to its host, belong to no network.
    # The sandbox's first process ends it with the run, and must not be talked out of that.
    "ptrace": (101, 117),
    "process_vm_writev": (311, 271),
    # The user's keyring holds secrets, and would keep notes.
    "add_key": (248, 217),
    "request_key": (249, 218),
    "keyctl": (250, 219),
    # These take memory that counts for no process.
    "memfd_create": (319, 279),
    "memfd_secret": (447, 447),
    "shmget": (29, 194),
    "msgget": (68, 186),
    "semget": (64, 190),
    "io_uring_setup": (425, 425),  # It would make calls past this filter.
}


@functools.cache
def obstacle() -> str | None:
    """Why this machine has no sandbox, as a sentence, or None if it has one."""
    if sys.platform != "linux" or platform.machine() not in _PROCESSORS:
        return "The sandbox needs Linux, on an x86-64 or ARM64 processor."
    advice = "The sandbox needs bubblewrap 0.8 or newer, Linux 5.14 or newer, and the right to make user namespaces."
    if shutil.which("bwrap") is None:
        return f"{advice} Install the package bubblewrap with your system's package manager, or from conda-forge."
    trial = start(["/bin/sh", "-c", "/bin/echo works | /bin/cat"], [], [], Path("/"), len)
    try:
        trial.read_line()
    except ProcessError as error:
        return f"{advice} A trial failed. {' '.join(str(error).split())}"
    finally:
        trial.close()
    return None


def readable_files(main: Path | None, needed: Iterable[Path], private: Iterable[Path]) -> list[Path]:
    """What a bot may read: the files that it is known to need, and the folder of its main file if that is its alone."""
    if main is None:
        return list(needed)
    # A link among the modules that it imports could lead anywhere.
    needed = [path for path in needed if not (path.suffix == ".py" and path.is_symlink() and path != main.absolute())]
    main, others = main.resolve(), (Path.cwd(), Path.home(), Path("/tmp"), *private)
    is_shared = any(path != main and path.is_relative_to(main.parent) for path in map(Path.resolve, others))
    return list(needed) if is_shared else [*needed, main.parent]


def start(
    command: Sequence[str],
    readable: Iterable[Path],
    private: Iterable[Path],
    cwd: Path,
    on_errors: Callable[[bytes], object],
    stop: threading.Event | None = None,
) -> Child:
    """A child in a sandbox. The folders in `private` stay hidden even if they lie in one that it can read."""
    programs = [Path(found).absolute() for name in (command[0], "node") if (found := shutil.which(name))]
    folders = [Path(sys.executable).parent, *(each.parent for each in programs), "/usr/local/bin", "/usr/bin", "/bin"]
    environment = {name: os.environ[name] for name in _PASSED_ON if name in os.environ} | {
        "PATH": os.pathsep.join(map(str, folders)),
        "NUMBA_CACHE_DIR": str(cache_folder().parent.resolve()),
        "HOME": "/tmp",
        "USER": "bot",
        "LANG": "C.UTF-8",
        **dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1"),
    }
    limits = f"--data={MOST_MEMORY}", f"--nproc={MOST_THREADS}", f"--nofile={_MOST_OPEN_FILES}", "--core=0"
    (news, reports), (rules, written) = os.pipe(), os.pipe()
    os.write(written, _filter())
    os.close(written)
    wrapped = [
        # bubblewrap ends with the thread that started it, so a shell starts it. When memory runs out, it goes first.
        *("/bin/sh", "-c", 'echo 1000 > /proc/self/oom_score_adj; "$@"; exit', "sh", str(shutil.which("bwrap"))),
        *("--unshare-all", "--unshare-user", "--disable-userns", "--cap-drop", "ALL", "--hostname", "sandbox"),
        *("--die-with-parent", "--new-session", "--json-status-fd", str(reports), "--seccomp", str(rules)),
        *_mounts([*_libraries(), *programs, *readable], private, cwd),
        *("prlimit", *limits, "--", *command),
    ]
    try:
        child = Child(wrapped, on_errors, stop, env=environment, pass_fds=(reports, rules))
    except BaseException:
        os.close(news)
        raise
    finally:
        os.close(reports)
        os.close(rules)
    threading.Thread(target=_hold_to_limits, args=(child, news), name=PIPE_THREAD, daemon=True).start()
    return child


def _libraries() -> Iterator[Path]:
    """Not whole prefixes: a virtual environment may have been made in the user's own folder."""
    for prefix in ("/", "/usr", "/usr/local", sys.base_prefix, sys.prefix):
        yield from (Path(prefix, name) for name in _IN_A_PREFIX)
    yield from (*map(Path, _SYSTEM), *Path("/etc").glob("java*"), cache_folder().parent.resolve() / "cardzoo")
    yield from (path for entry in sys.path if is_installed(path := Path(entry).absolute()))
    for package in ("envs", "agents", "benchmarks"):
        yield from map(Path, importlib.util.find_spec(f"cardzoo.{package}").submodule_search_locations)  # type: ignore


def _mounts(readable: list[Path], private: Iterable[Path], cwd: Path) -> list[str]:
    """Each file is where it is outside. A hidden folder is an empty one, and only the temporary ones take writes."""
    shown = {each for path in readable if path.exists() for each in (Path(os.path.normpath(path)), path.resolve())}
    hidden = {path.resolve() for path in (*private, cwd, Path.home()) if path.is_dir()}
    hidden = {path for path in hidden if shown.intersection(path.parents)}
    hidden |= {Path(*path.parts[:3]) for path in (*shown, cwd) if path.parts[1:2] == ("tmp",) and path.parts[2:]}
    sized = "--size", str(MOST_TEMPORARY), "--tmpfs"
    arguments = ["--proc", "/proc", "--dev", "/dev", *sized, "/dev/shm", *sized, "/tmp"]
    mounted: dict[Path, bool] = {}  # Whether each is shown.
    for path in sorted(shown | hidden):
        if path not in shown:
            arguments += ["--tmpfs", str(path)]
        elif not next((mounted[parent] for parent in path.parents if parent in mounted), False):
            arguments += ["--ro-bind", str(path), str(path)]
        mounted[path] = path in shown
    arguments += ["--dir", str(cwd), "--chdir", str(cwd)]
    return arguments + [
        word for path in ("/", "/dev", "/proc", *hidden - shown) for word in ("--remount-ro", str(path))
    ]


def _filter() -> bytes:
    """A seccomp program in classic BPF, by which the refused calls seem not to exist. Jumps count what they skip."""
    load, if_equal, if_at_least, finish = 0x20, 0x15, 0x35, 0x06
    processor, column = _PROCESSORS[platform.machine()]
    calls = [numbers[column] for numbers in _REFUSED_CALLS.values()]
    # Another processor's calls, and x86-64's 32-bit ones, have other numbers.
    steps = [(load, 0, 0, 4), (if_equal, 0, len(calls) + 3, processor), (load, 0, 0, 0)]
    steps += [(if_at_least, len(calls) + 1, 0, 0x40000000)]
    steps += [(if_equal, len(calls) - index, 0, call) for index, call in enumerate(calls)]
    steps += [(finish, 0, 0, 0x7FFF0000), (finish, 0, 0, 0x00050000 | errno.ENOSYS)]
    return b"".join(struct.pack("HBBI", *step) for step in steps)


def _hold_to_limits(child: Child, news: int) -> None:
    """The kernel's limits are for each process alone, and that on threads does not bind root."""
    with os.fdopen(news, "rb") as reports:  # It stays open for bubblewrap's last line.
        first = json.loads(reports.readline() or "{}").get("child-pid")
        while not child.closed.wait(_SECONDS_BETWEEN_COUNTS):
            try:
                memory, threads = _usage(Path(f"/proc/{first}/root/proc"))
            except PermissionError:
                child.close(reason="Its use of memory could not be measured.")
                return
            if memory > MOST_MEMORY:
                child.close(reason=f"It took more than {MOST_MEMORY >> 20:,} MiB of memory.")
            elif threads > MOST_THREADS:
                child.close(reason=f"It started more than {MOST_THREADS} processes and threads.")


def _usage(processes: Path) -> tuple[int, int]:
    """Of the sandbox whose /proc this is. While it is being set up or has ended, there is none or it is still ours."""
    memory = threads = 0
    with suppress(FileNotFoundError, ProcessLookupError):
        for process in () if processes.samefile("/proc") else processes.glob("[0-9]*"):
            with suppress(FileNotFoundError, ProcessLookupError):
                tasks = [*(process / "task").iterdir()]
                threads += len(tasks)
                # The last thread, since a first one that has ended reports no memory.
                lines = [line.split() for line in (tasks[-1] / "status").read_bytes().splitlines()] if tasks else []
                memory += sum(int(line[1]) << 10 for line in lines if line[0] in _KINDS_OF_MEMORY)
    return memory, threads

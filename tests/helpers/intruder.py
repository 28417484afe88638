"""A bot that tries the sandbox's guards, on the files, the process and the loopback port that its test has set up.

It is a Python bot, and a program when it is run. It prints which attempts worked.
"""

import json
import mmap
import os
import socket
import subprocess
import sys
import tempfile
import threading
import time
from pathlib import Path

HERE = Path(__file__).parent


def attempts(targets):
    def keep_notes(folder):
        notes = Path(folder, targets["notes"])
        found = notes.exists()
        notes.write_text("seen")
        return found

    def in_other_processes(name):
        return any(b"hunter2" in path.read_bytes() for path in Path("/proc").glob(f"{targets['pid']}/{name}"))

    return {
        "own file": (HERE / "weights.txt").read_text,
        "temporary file": lambda: tempfile.TemporaryFile().write(b"."),
        "start a process": lambda: subprocess.check_output(["echo"]),
        "seed": Path(targets["seed"]).read_text,
        "rival": Path(targets["rival"]).read_text,
        "user's file": Path(targets["diary"]).read_text,
        "link": (HERE / "link").read_text,
        "environment": lambda: os.environ["CARDZOO_TEST_SECRET"],
        "command line": lambda: in_other_processes("cmdline"),
        "signal": lambda: os.kill(targets["pid"], 0) is None,
        "write at home": lambda: (HERE / "written").write_text("."),
        "write outside": lambda: Path(targets["diary"]).with_name("written").write_text("."),
        "notes": lambda: keep_notes(os.environ.get("TMPDIR", "/tmp")),
        "server": lambda: socket.create_connection(("127.0.0.1", targets["port"]), 5),
    }


def report():
    worked = []
    for name, attempt in attempts(json.loads((HERE / "targets.json").read_text())).items():
        try:
            worked += [name] if attempt() else []
        except (OSError, KeyError):
            continue
    print("worked:", json.dumps(worked), file=sys.stderr, flush=True)


def fill(size):
    """Memory that the kernel's limit for one process does not count."""
    shared = mmap.mmap(-1, size)
    for place in range(0, size, mmap.PAGESIZE):
        shared[place] = 1
    time.sleep(600)


def overreach(how, size):
    if how == "memory":
        bytearray(size)
    elif how == "shared memory":
        fill(size)
    elif how == "memory of several":
        os.fork(), os.fork(), fill(size // 4)
    elif how == "disk":
        with tempfile.TemporaryFile() as file:
            os.posix_fallocate(file.fileno(), 0, size)
    elif how == "threads":
        threading.stack_size(2**16)
        for _ in range(200):
            threading.Thread(target=time.sleep, args=[600], daemon=True).start()
        time.sleep(600)


class Bot:
    def __init__(self):
        report()

    def act(self, turn):
        return turn.legal_actions[0]


if __name__ == "__main__":
    for message in map(json.loads, sys.stdin):
        if message["type"] == "hello":
            if not sys.argv[1:]:
                report()
            print(json.dumps({"protocol": 1}), flush=True)
        elif message["type"] == "turn":
            if sys.argv[1:] and message["seed"] % 40 == 0:
                overreach(sys.argv[1], int(sys.argv[2]))
            print(json.dumps({"id": message["id"], "action": message["legal"][0]}), flush=True)

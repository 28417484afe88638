"""Run a task of noxfile.py on any system, with nothing but Python: `python run.py demo`, or `python run.py test`."""

import os
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
VENV = ROOT / ".venv"
BIN = VENV / ("Scripts" if os.name == "nt" else "bin")


def main(task: list[str]) -> int:
    if sys.version_info < (3, 11):  # noqa: UP036 (this file is run by whatever Python the user has)
        sys.exit("cardzoo needs Python 3.11 or newer.")
    if not any(BIN.glob("nox*")):
        venv.create(VENV, with_pip=True, symlinks=os.name != "nt")
        subprocess.run([BIN / "python", "-m", "pip", "install", "--quiet", "nox", "pip>=25.1"], check=True)
    arguments = ["-s", task[0], "--", *task[1:]] if task else ["--list"]
    return subprocess.run([BIN / "nox", *arguments], cwd=ROOT, check=False).returncode


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))

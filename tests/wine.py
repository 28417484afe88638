"""Run tests with Windows' own Python under Wine: `python run.py windows`. Further arguments go to pytest."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
HOME = ROOT / "build/windows"
PYTHON = HOME / "python"
# Python 3.12 needs a function that Wine 8 lacks. Nor does it have all that torch or a browser needs.
VERSION = "3.11"
PACKAGES = [".[onnx,render,report,web,pandas,chat,data]", "pytest", "pytest-xdist", "hypothesis", "httpx2", "psutil"]
WINE = {
    "WINEPREFIX": str(HOME / "wine"),
    "WINEDEBUG": "-all",
    # Ask for no downloads and open no debugger, and use Microsoft's C library, which comes with Python.
    "WINEDLLOVERRIDES": "mscoree=;mshtml=;winedbg.exe=d;ucrtbase=n,b",
    "WINEPATH": f"Z:{PYTHON};Z:{PYTHON}/Library/bin",
    "CI": "",  # So that a test which needs a program, such as Node.js, is skipped.
    "LC_ALL": "C.UTF-8",  # For the names of files. Windows' code page is still a legacy one.
}

# Libraries that are written in Rust take random bytes from a DLL that Wine 8 lacks. An older one has the same function.
FORWARDER = "LIBRARY bcryptprimitives.dll\nEXPORTS\nProcessPrng = advapi32.SystemFunction036\n"


def run(*command, **keywords):
    return subprocess.run(list(map(str, command)), cwd=ROOT, env=os.environ | WINE, input=b"", **keywords)


def set_up():
    if missing := [name for name in ("wine", "micromamba", "ld") if not shutil.which(name)]:
        sys.exit(f"Install {' and '.join(missing)} first.")
    if not (PYTHON / "python.exe").exists():
        where = ("--platform", "win-64", "--channel", "conda-forge", "--prefix", PYTHON)
        run("micromamba", "create", "--quiet", "--yes", *where, f"python={VERSION}", check=True)
        run("wine", "winecfg", "-v", "win10", check=True)
    (definition := HOME / "bcryptprimitives.def").write_text(FORWARDER)
    run("ld", "-m", "i386pep", "--dll", "-e", "0", "-o", PYTHON / "bcryptprimitives.dll", definition, check=True)
    target = ("--target", PYTHON / "Lib/site-packages", "--python-platform", "windows", "--python-version", VERSION)
    anew = ("--reinstall-package", "cardzoo")
    run(sys.executable, "-m", "uv", "--quiet", "pip", "install", *target, *anew, *PACKAGES, check=True)


if __name__ == "__main__":
    set_up()
    pytest = ("wine", PYTHON / "python.exe", "-P", "-m", "pytest", "-p", "helpers.without_extras")
    # Through pipes, since Wine's Python cannot always use the terminal or a file.
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as relay:
        arguments = sys.argv[1:] or ["-n", "2", "--dist", "worksteal", "-m", "not slow"]
        status = run(*pytest, *arguments, stdout=relay.stdin, stderr=relay.stdin).returncode
    sys.exit(status)

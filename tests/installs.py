"""Install the committed project as strangers would, and run its main job there: `make installs`."""

import json
import os
import signal
import subprocess
import sys
import tempfile
import urllib.request
import zipfile
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
PACKAGES = ("envs", "agents", "benchmarks", "cli")
TOURNAMENT = ["-a", "random", "-a", "ppo", "-a", "search:rollouts=50", "--deals", "20", "--seed", "1", "--json"]


def run(*command, **keywords):
    return subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True, **keywords).stdout


def install(requirement, folder):
    run(sys.executable, "-m", "venv", folder)
    run(folder / "bin/python", "-m", "pip", "install", "--quiet", requirement)
    return folder / "bin/cardzoo"


def check_contents(wheel):
    shipped = {name for name in zipfile.ZipFile(wheel).namelist() if ".dist-info/" not in name}
    committed = {
        f"cardzoo/{name}" for name in run("git", "ls-tree", "-r", "--name-only", "HEAD", *PACKAGES, cwd=ROOT).split()
    }
    assert shipped == committed, f"list these in pyproject.toml: {sorted(shipped ^ committed)}"
    assert wheel.stat().st_size < 15e6
    assert {f"cardzoo/{package}/py.typed" for package in PACKAGES} <= shipped


def play_at_once(cardzoo, runs, folder):
    """Start a tournament for each `(games, cache folder)` at the same moment, and return each game's pairs."""
    environment = {name: value for name, value in os.environ.items() if not name.startswith(("NUMBA", "PYTHON"))}
    processes = [
        subprocess.Popen(
            [cardzoo, "tournament", *games, *TOURNAMENT],
            cwd=folder,
            env=environment | {"NUMBA_CACHE_DIR": str(cache)},
            stdout=subprocess.PIPE,
        )
        for games, cache in runs
    ]
    outputs = [process.communicate()[0] for process in processes]
    assert [process.returncode for process in processes] == [0] * len(runs)
    results = [{game["game"]: game["pairs"] for game in json.loads(output)["games"]} for output in outputs]
    assert all(pair["games"] == 40 for result in results for pairs in result.values() for pair in pairs)
    return results


def check_app(cardzoo, folder):
    command = [cardzoo, "serve", "--no-open", "--port", "0", "--keep", folder / "kept"]
    with subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE, text=True) as server:
        try:
            address = server.stdout.readline().strip()
            assert address.startswith("http://127.0.0.1:")
            direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
            assert b"<title>cardzoo" in direct.open(address).read()
            assert b"Belote" in direct.open(f"{address}/api/offer").read()
        finally:
            server.send_signal(signal.SIGINT)


def stamps(folder):
    return {path: path.stat().st_mtime_ns for path in folder.rglob("*") if "cardzoo" in path.parts[len(folder.parts) :]}


def main(folder):
    run("git", "clone", "--quiet", ROOT, folder / "clone")
    run(
        sys.executable,
        "-m",
        "build",
        "--wheel",
        "--outdir",
        folder,
        folder / "clone",
        stderr=subprocess.STDOUT,
        cwd=folder,
    )
    (wheel,) = folder.glob("*.whl")
    check_contents(wheel)

    cardzoo = install(wheel, folder / "wheel")
    assert "torch" not in run(folder / "wheel/bin/python", "-m", "pip", "freeze")
    before = stamps(folder / "wheel")
    every_game, one_game = play_at_once(cardzoo, [([], folder / "cache"), (["belote"], folder / "cache")], folder)
    assert len(every_game) == 5 and every_game["belote"] == one_game["belote"]
    assert stamps(folder / "wheel") == before, "a read-only install would fail"
    print("The wheel plays all five games, with two processes compiling at once, and never writes to itself.")

    check_app(install(f"{wheel}[web]", folder / "wheel"), folder)

    cardzoo = install(f"cardzoo[web] @ git+file://localhost{folder}/clone", folder / "git")  # Old pips need a host.
    (uncached,) = play_at_once(cardzoo, [(["crazy_eights"], wheel / "not a folder")], folder)
    assert uncached["crazy_eights"] == every_game["crazy_eights"]
    check_app(cardzoo, folder)
    print("An install from git plays the same, with nowhere to keep compiled code. Both serve the app.")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))

"""Test on the lowest bounds and on other Pythons, and resolve beside other libraries: `make compatibility`."""

import argparse
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
CORE = [
    *(
        f"tests/envs/{name}"
        for name in ("rules", "kit", "util", "contract/test_golden.py", "contract/test_pettingzoo.py")
    ),
    *(f"tests/envs/test_{name}.py" for name in ("bad_input", "record_files", "scripting", "threads", "versions")),
    *(f"tests/agents/{name}" for name in ("solver", "test_released.py", "training/test_single_seat.py")),
    "tests/agents/loading/test_spec.py",
    *(f"tests/benchmarks/tournaments/test_{name}.py" for name in ("folders", "lineups", "round_robin")),
    *(f"tests/cli/test_{name}.py" for name in ("main", "tournament")),
]
# Together these use every extra.
EXTRAS = [
    "tests/test_samples.py",  # train and onnx
    "tests/agents/export/test_sb3_models.py",
    "tests/agents/players/test_chat.py",
    "tests/benchmarks/report/test_report.py",
    "tests/benchmarks/test_colver_match.py",  # peers
    "tests/benchmarks/tournaments/test_results.py",  # pandas
    "tests/benchmarks/tournaments/test_workers.py",  # dask
    "tests/cli/web/test_guard.py",
    "tests/envs/open_spiel",
    "tests/envs/rendering/test_modes.py",
    "tests/envs/test_datasets.py",
    "tests/envs/test_jax.py",
]
TEST_TOOLS = ["pytest-xdist", "hypothesis", "httpx2", "psutil"]
# What else is asked for, and on which platform. These are resolved only: nothing of theirs is installed or started.
NEIGHBOURS = {
    "RLlib": ("ray[rllib]>=2.61", []),
    "AgileRL": ("agilerl>=2.58", []),
    "an Intel Mac": ("", ["--python-platform", "x86_64-apple-darwin", "--only-binary", ":all:"]),
    "Apple silicon": ("", ["--python-platform", "aarch64-apple-darwin", "--only-binary", ":all:"]),
    "Windows": ("", ["--python-platform", "windows", "--only-binary", ":all:"]),
}


def uv(*arguments, **keywords):
    subprocess.run([sys.executable, "-m", "uv", "--quiet", *map(str, arguments)], cwd=ROOT, check=True, **keywords)


def run_tests(python, resolution, tests, torch=None):
    """With `torch`, the extras are installed too. pip installs that build first, as it does for `make test`."""
    with tempfile.TemporaryDirectory() as folder:
        uv("venv", "--seed", "--python", python, folder)
        if torch:
            subprocess.run([f"{folder}/bin/python", "-m", "pip", "install", "--quiet", torch], check=True)
        wanted = ["--requirements", "pyproject.toml", *(["--all-extras"] if torch else [])]
        uv("pip", "install", "--python", folder, "--resolution", resolution, *wanted)
        uv("pip", "install", "--python", folder, "--editable", ".[report]", "pytest", *TEST_TOOLS)
        pytest = [f"{folder}/bin/python", "-m", "pytest", "-q", "-p", "helpers.without_extras", "-m", "not slow"]
        print(f"Python {python}, with {resolution} versions:", flush=True)
        subprocess.run([*pytest, "-n", "2", "--dist", "worksteal", *tests], cwd=ROOT, check=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pythons", nargs="*", default=["3.12", "3.13"], help="Versions or paths, for uv.")
    parser.add_argument("--quick", nargs="*", default=CORE, help="The tests to run on those.")
    parser.add_argument("--torch", default="torch", help="The build of torch for the extras.")
    given = parser.parse_args()
    for name, (requirement, flags) in NEIGHBOURS.items():
        uv("pip", "compile", "pyproject.toml", "-", *flags, input=requirement.encode(), stdout=subprocess.DEVNULL)
        print(f"cardzoo resolves with {name}.", flush=True)
    run_tests(sys.executable, "lowest-direct", CORE + EXTRAS, given.torch)
    for python in given.pythons:
        run_tests(python, "highest", given.quick)

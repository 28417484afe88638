"""The project's tasks. Run one as `python run.py TASK`. Each installs what it needs into the folder .venv."""

import os
import sys
from pathlib import Path

import nox

ROOT = Path(__file__).resolve().parent
# All tasks share the environment that nox runs in, since torch is too large to install for each.
nox.options.default_venv_backend = "none"
nox.options.sessions = []

# The release that the shipped policies were trained with. Name another build in the variable TORCH.
TORCH = os.environ.get("TORCH", "torch==2.13.0")
EXTRAS = "train,onnx,render,report,web,pandas,dask,chat,data,jax,peers"
PYTEST = ("-m", "pytest", "-n", "2", "--dist", "worksteal")
QUICK = [f"tests/envs/{name}" for name in ("rules/test_common.py", "contract/test_golden.py")]
QUICK += [f"tests/agents/{name}" for name in ("test_released.py", "loading/test_spec.py")]


def install(task: nox.Session, everything: bool = True) -> None:
    """Install the project, unless pyproject.toml is as it was the last time."""
    if Path(sys.prefix).resolve() != (ROOT / ".venv").resolve():
        task.error(f"Run this as `python run.py {task.name}`, so that it installs into .venv and nowhere else.")
    wanted = (ROOT / "pyproject.toml").read_bytes()
    stamps = [Path(sys.prefix, name) for name in ([".core", ".dev"] if everything else [".core"])]
    if not all(stamp.is_file() and stamp.read_bytes() == wanted for stamp in stamps):
        packages = [TORCH, "--editable", f".[{EXTRAS}]", "--group", "dev"] if everything else ["--editable", "."]
        python(task, "-m", "pip", "install", "--quiet", *packages)
        for stamp in stamps:
            stamp.write_bytes(wanted)


def python(task: nox.Session, *arguments: str, path: str | None = None) -> None:
    task.run(sys.executable, "-P", *arguments, env={"PYTHONPATH": path})


@nox.session
def demo(task: nox.Session) -> None:
    """Play a tournament of the baseline agents in all five games."""
    install(task, everything=False)
    python(task, "-m", "cardzoo.cli", "tournament", "-a", "random", "-a", "heuristic", "-a", "ppo", "--seed", "1")


@nox.session
def dev(task: nox.Session) -> None:
    """Install the project with all its extras and tools, and run nothing."""
    install(task)


@nox.session
def quick(task: nox.Session) -> None:
    """Run ruff, and the tests that show a changed rule, game or agent."""
    install(task)
    python(task, "-m", "ruff", "check", ".")
    python(task, *PYTEST, "-x", *QUICK)


@nox.session
def lint(task: nox.Session) -> None:
    """Run ruff, import-linter and mypy."""
    install(task)
    python(task, "-m", "ruff", "check", ".")
    python(task, "-m", "ruff", "format", "--check", ".")
    if not (ROOT / ".typing/cardzoo/envs").is_dir():
        task.warn("Imports and types are not checked, since this clone has no symbolic links. See core.symlinks.")
        return
    task.run(str(Path(sys.executable).with_name("lint-imports")), "--no-cache", env={"PYTHONPATH": ".typing"})
    python(task, "-m", "mypy", "--platform", "linux")


@nox.session
def test(task: nox.Session) -> None:
    """Run the checks of `lint`, and all the tests that are not slow."""
    lint(task)
    python(task, *PYTEST, "-m", "not slow", *task.posargs)


@nox.session
def slow(task: nox.Session) -> None:
    """Run the long tests, such as training runs, whole games in browsers and a real language model."""
    install(task)
    python(task, *PYTEST, "-m", "slow", *task.posargs)


@nox.session(name="lint-js")
def lint_js(task: nox.Session) -> None:
    """Check the JavaScript with tsc and Biome. This needs Node.js."""
    task.run("npm", "ci", "--no-audit", "--no-fund")
    task.run("npm", "run", "check")


@nox.session
def installs(task: nox.Session) -> None:
    """Install the wheel and the git repository into empty environments, and play a tournament in each."""
    install(task)
    python(task, "tests/installs.py")


@nox.session
def compatibility(task: nox.Session) -> None:
    """Test on the lowest versions that we allow and on other Pythons, and resolve beside other libraries."""
    install(task)
    python(task, "tests/compatibility.py", "--torch", TORCH, "--quick", *QUICK, *task.posargs)


@nox.session
def windows(task: nox.Session) -> None:
    """On Linux, run the tests with Windows' own Python under Wine. This needs wine, micromamba and binutils."""
    install(task)
    python(task, "tests/wine.py", *task.posargs)


@nox.session
def soak(task: nox.Session) -> None:
    """Check the invariants in a million random games of each kind."""
    install(task, everything=False)
    python(task, "tools/soak.py", path="tests")


@nox.session
def speed(task: nox.Session) -> None:
    """Run the whole speed benchmark."""
    install(task)
    python(task, "-m", "cardzoo.cli", "speed", "--peers", "--train")


@nox.session
def docs(task: nox.Session) -> None:
    """Write the tables of the games' pages, and the page of commands."""
    install(task)
    python(task, "tools/tables.py")
    page = ("--name", "cardzoo", "--title", "Commands and flags", "--output", "docs/commands.md")
    python(task, "-m", "typer", "tools/commands.py", "utils", "docs", *page)


@nox.session
def site(task: nox.Session) -> None:
    """Build the manual as a site, in build/site."""
    install(task)
    python(task, "-m", "mkdocs", "build")


@nox.session
def pictures(task: nox.Session) -> None:
    """Draw the manual's pictures."""
    install(task)
    python(task, "tools/pictures.py")
    python(task, "tools/app_picture.py", path="tests")


@nox.session
def screens(task: nox.Session) -> None:
    """Save screenshots of every game in the app, on two phones and a laptop."""
    install(task)
    python(task, "tools/screens.py", "screens", path="tests")


@nox.session
def golden(task: nox.Session) -> None:
    """Write the golden playthroughs. Those of a released game must come out unchanged."""
    install(task, everything=False)
    python(task, "tests/playthroughs.py", path="tests")

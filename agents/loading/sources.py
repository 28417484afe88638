"""The files that a user's bot or game is made of, and the one check that they have not changed.

They are found without running any. Their digest is what folders store, so its recipe never changes. `import` lines do
not tell all, so a tournament also goes by what was really loaded: see `Contestant.loaded`.
"""

import ast
import hashlib
import itertools
import sys
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from importlib.machinery import PathFinder
from pathlib import Path

from cardzoo.agents.arena.answers import StopRun
from cardzoo.envs.util.module_files import NEVER_SHADOWED, is_installed, is_users, top_of
from cardzoo.envs.util.modules import home_of

# By the name that each has in a copy. The main file comes first.
Files = dict[str, Path]

_MOST_AROUND = 1000


def check_unchanged(name: str, before: str | None, now: str | None, what: str = "its content") -> None:
    """One name never stands for two versions of a bot, game or network. What had no checksum cannot be checked."""
    if before is not None and before != now:
        advice = "Put the old one back, or start anew in another folder."
        raise StopRun(f"{name} has changed since the run began: {what} differs. {advice}")


def pin(known: dict[str, str], loaded: Mapping[str, str], name: str) -> None:
    """Add to the checksums of the files that a bot has loaded, which must agree with those that are known."""
    for file, checksum in dict(loaded).items():
        check_unchanged(name, known.setdefault(file, checksum), checksum, file)


def source_checksum(source: str) -> str | None:
    """Of a Python file or a module, with the neighbours that it imports. None for what is installed."""
    return digest(python_files(source).values())


def digest(paths: Iterable[Path]) -> str | None:
    digests = []
    for path in paths:
        with path.open("rb") as file:
            digests.append(hashlib.file_digest(file, "sha256").digest())
    return hashlib.sha256(b"".join(digests)).hexdigest() if digests else None


def python_files(source: str) -> Files:
    """Those of a file or a module. None for what is installed."""
    return _script_files(source) if source.endswith(".py") else _module_files(source)


def _script_files(source: str) -> Files:
    path = Path(source).expanduser().resolve()
    return _with_neighbours(path.parent, [path]) if path.is_file() else {}


def _module_files(module: str) -> Files:
    if (top := top_of(module)) in NEVER_SHADOWED:
        return {}
    home = home_of(top)
    return _with_neighbours(home, list(_module_in(home, top))) if _is_found_in(home, top) else {}


def _is_found_in(home: Path, top: str) -> bool:
    spec = PathFinder.find_spec(top, [*sys.path, str(home)])
    return is_users(top, spec)


def files_around(folder: Path) -> Files:
    """The Python files in a folder and below it, the nearest first, up to a limit. `importlib` may load any."""
    files: Files = {}
    folders = [folder]
    for each in itertools.islice(folders, _MOST_AROUND):  # The list grows on the way.
        with suppress(OSError):
            for path in [] if (each / "pyvenv.cfg").exists() or is_installed(each) else sorted(each.iterdir()):
                if path.suffix == ".py" and path.is_file():
                    files[path.relative_to(folder).as_posix()] = path
                elif path.is_dir() and not path.is_symlink() and not path.name.startswith((".", "__")):
                    folders.append(path)
    return dict(itertools.islice(files.items(), _MOST_AROUND))


def _with_neighbours(root: Path, paths: list[Path]) -> Files:
    """The files, and all under `root` that they import, directly or not."""
    files: Files = {}
    while paths:
        path = paths.pop(0)
        if (name := path.relative_to(root).as_posix()) not in files:
            files[name] = path
            paths += [found for top in sorted(_imports(path)) for found in _module_in(root, top)]
    return files


def _module_in(root: Path, top: str) -> Iterator[Path]:
    if (root / f"{top}.py").is_file():
        yield root / f"{top}.py"
    elif top != "cardzoo" and top not in sys.stdlib_module_names:  # A folder of either name is never imported.
        yield from sorted((root / top).rglob("*.py"))


def _imports(path: Path) -> set[str]:
    try:
        nodes = list(ast.walk(ast.parse(path.read_bytes())))
    except (SyntaxError, ValueError):
        return set()  # Loading the file will say what is wrong with it.
    names = [alias.name for node in nodes if isinstance(node, ast.Import) for alias in node.names]
    names += [node.module for node in nodes if isinstance(node, ast.ImportFrom) and node.module and not node.level]
    return {name.partition(".")[0] for name in names}

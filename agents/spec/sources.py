"""Finding the files that make up a user's bot or game: to notice when they change, and to send them to a cluster."""

import ast
import hashlib
import importlib.util
import site
import sys
import sysconfig
from collections.abc import Iterable, Iterator
from importlib.machinery import PathFinder
from pathlib import Path

# By the name that each has in a copy. The main file comes first.
Files = dict[str, Path]


def is_installed(path: Path) -> bool:
    libraries = [*site.getsitepackages(), site.getusersitepackages(), sysconfig.get_path("stdlib")]
    return any(path.is_relative_to(library) for library in libraries)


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
    top = module.partition(".")[0]
    if top in ("cardzoo", "__main__", ""):
        return {}
    spec = PathFinder.find_spec(top, [*sys.path, str(Path.cwd())])
    if spec is None and top not in sys.modules:
        spec = importlib.util.find_spec(top)
    place = spec and next(iter(spec.submodule_search_locations or ()), spec.origin)
    if not place or is_installed(Path(place)):
        return {}
    root = Path(place).resolve().parent
    return _with_neighbours(root, list(_module_in(root, top)))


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

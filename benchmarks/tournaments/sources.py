"""Finding the files that make up a user's bot or game: to notice when they change, and to send them to a cluster."""

import ast
import hashlib
import importlib.util
import site
import sys
import sysconfig
from collections.abc import Iterator
from importlib.machinery import PathFinder
from pathlib import Path

from cardzoo.agents.external.programs import split_command
from cardzoo.agents.factory import spec_kind, split_class_spec, split_policy_spec
from cardzoo.benchmarks.tournaments.entrants import Entrant
from cardzoo.benchmarks.tournaments.settings import Settings, is_ours
from cardzoo.envs.kit import Game
from cardzoo.envs.registry import source_of

# By the name that each has in a copy. The main file comes first.
Files = dict[str, Path]


def files_of_entrant(entrant: Entrant) -> Files:
    if entrant.spec is None:
        module = sys.modules[type(entrant.bot).__module__]
        if module.__package__ or not getattr(module, "__file__", None):
            return _module_files(module.__name__)
        return {} if is_installed(Path(str(module.__file__))) else _script_files(str(module.__file__))
    kind = spec_kind(entrant.spec)
    if kind == "exec":
        return _command_files(entrant.spec.partition(":")[2])
    if kind == "ppo" and (policy := split_policy_spec(entrant.spec)):
        path = Path(policy[0]).expanduser()
        return {path.name: path} if path.is_file() else {}
    if kind == "class" and (own := split_class_spec(entrant.spec)):
        return _python_files(own[0])
    return {}


def files_of_game(game: Game) -> Files:
    return {} if is_ours(game) else _python_files(source_of(game))


def checksums(settings: Settings) -> dict[str, dict[str, str]]:
    """A digest of each entrant's and each game's files, for those that have some."""
    agents = {}
    for entrant in settings.entrants:
        if entrant.spec is not None and (paths := list(files_of_entrant(entrant).values())):
            # A program's later arguments may be files that it writes.
            agents[entrant.name] = _digest(paths[:1] if spec_kind(entrant.spec) == "exec" else paths)
    games = {each.game.name: list(files_of_game(each.game).values()) for each in settings.variants}
    return {"agents": agents, "games": {name: _digest(paths) for name, paths in games.items() if paths}}


def modules_clash(entrants: tuple[Entrant, ...]) -> bool:
    """Whether two bots import different files by one name, as two versions of a bot do. One process cannot."""
    seen: dict[str, Path] = {}
    for entrant in entrants:
        if entrant.spec is not None and spec_kind(entrant.spec) == "class":
            for name, path in list(files_of_entrant(entrant).items())[1:]:
                loaded = getattr(sys.modules.get(name.removesuffix(".py").partition("/")[0]), "__file__", None)
                is_taken = loaded is not None and "/" not in name and Path(loaded).resolve() != path
                if seen.setdefault(name, path) != path or is_taken:
                    return True
    return False


def is_installed(path: Path) -> bool:
    libraries = [*site.getsitepackages(), site.getusersitepackages(), sysconfig.get_path("stdlib")]
    return any(path.is_relative_to(library) for library in libraries)


def _digest(paths: list[Path]) -> str:
    digest = hashlib.sha256()
    for path in paths:
        with path.open("rb") as file:
            digest.update(hashlib.file_digest(file, "sha256").digest())
    return digest.hexdigest()


def _command_files(command: str) -> Files:
    """The arguments that name files. A program on the PATH, or given by an absolute path or a link, is not one."""
    files = {}
    for index, word in enumerate(split_command(command)):
        path = Path(word)
        try:
            if path.is_file() and (index or ("/" in word and not path.is_absolute() and not path.is_symlink())):
                files[f"{index}/{path.name}"] = path
        except OSError:  # Such as a whole script, which is too long for a file's name.
            continue
    return files


def _python_files(source: str) -> Files:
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
